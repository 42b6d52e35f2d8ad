//! Searches for the record that a step names with a search box.

use pilothouse_text::WordClass;
use pilothouse_text::goal::{Reference, ReferenceKind};
use pilothouse_text::normalize::contains_phrase;
use pilothouse_text::similarity::AnalyzedText;

use super::Exploration;
use super::query::SearchQuery;
use crate::context::{RuleContext, RuleResult, type_text};
use crate::features::{Feature, Features};
use crate::grounding::Matcher;
use crate::page::IndexedControl;
use crate::rules::submit;
use crate::state::{Attempt, DirtyForm, PlanState, SubmitPolicy};

const MAX_QUERY_TOKEN_COUNT: usize = 8;
/// The score at which a heading or a link is the name that was searched for.
const MIN_RESULT_SCORE: f32 = 0.9;

pub fn type_query<'a>(query: &SearchQuery<'_, 'a>) -> Option<Exploration<'a>> {
    let ctx = query.ctx;
    let field = find_search_box(ctx).filter(|_| !ctx.state.step.done && !ctx.state.step.filled)?;
    let is_searchable =
        |it: &&Reference| it.kind != ReferenceKind::Object || !ctx.clause.verb.sets_value() || query.switches_record();
    let reference = query.get_next_reference().filter(is_searchable)?;
    // "Kettle" is part of the name in "the blue kettle".
    let is_named = reference.name.iter().any(|index| ctx.token(*index).is_verbatim());
    let is_in_name = |index: &usize| {
        let noun = ctx.token(*index);
        reference.name.is_empty()
            || !is_named && !query.is_on_record_list && noun.is_content_word() && !noun.is_entity_noun()
    };
    let words = Vec::from_iter(reference.name.iter().copied().chain(reference.category.filter(is_in_name)));
    let range = *words.iter().min()?..words.iter().max()? + 1;
    let text = ctx.clause.get_source_text(range.clone()).trim_end_matches("'s").to_owned();
    // A site's search box is one control on every page, but each list has its own filter.
    let scope = if field.is_site_wide() { Some(&*field.name) } else { ctx.page.observation.url.split('?').next() };
    let attempt = Attempt::Control(format!("{} {text}", scope.unwrap_or_default()));
    let features = Features::from(Feature::SearchBox)
        .with(Feature::OnRecordList, query.is_on_record_list && !field.is_site_wide())
        .with(Feature::OtherList, query.has_category() && !query.is_on_record_list && !field.is_site_wide())
        .with(Feature::DescriptiveQuery, words.len() > 1 && !words.iter().any(|it| ctx.token(*it).is_verbatim()));
    (range.len() <= MAX_QUERY_TOKEN_COUNT && field.value.as_ref() != Some(&text))
        .then(|| Exploration::new(type_text(field, text), attempt, features))
}

/// Submits the query that `type_query` typed, unless the list has been filtered by typing alone.
pub fn submit_query(ctx: &RuleContext, state: &mut PlanState) -> Option<RuleResult> {
    state.step.attempts.remove(&Attempt::UnsubmittedQuery).then_some(())?;
    let query = SearchQuery::new(ctx);
    let is_found = |control: &IndexedControl| {
        let mut references = query.pending.iter();
        !control.is_field()
            && references.any(|it| Matcher::new(ctx, it).matches_label(control))
            && !control.label.contains(WordClass::SearchField)
    };
    match find_search_box(ctx).filter(|field| field.filled && !ctx.page.controls.iter().any(is_found)) {
        Some(field) => submit::submit_form(ctx, state, &DirtyForm::new(field, SubmitPolicy::Required)),
        None => Some(RuleResult::Reevaluate),
    }
}

/// Whether the search redirected to the record's page, without a list of results.
pub fn has_redirected_to_result(ctx: &RuleContext) -> bool {
    let page = ctx.page;
    let name = ctx.clause.collect_terms(ctx.remaining_tokens().filter(|index| ctx.token(*index).is_content_word()));
    let is_name = |text: &AnalyzedText| text.score_as_label(&name) > MIN_RESULT_SCORE;
    ctx.state.step.attempts.contains(&Attempt::SiteSearch)
        && !page.is_search_results()
        && page.first_heading.as_ref().is_some_and(|heading| is_name(&AnalyzedText::new(heading)))
        && !page.controls.iter().any(|it| it.leaves_page() && !it.is_site_wide() && is_name(&it.label))
}

fn find_search_box<'a>(ctx: &RuleContext<'a>) -> Option<&'a IndexedControl<'a>> {
    // A list's filter form may have several fields, of which one takes the record's name.
    let is_name_filter = |field: &IndexedControl| {
        let is_name = ["name", "title"].iter().any(|word| contains_phrase(&field.label.normalized, word));
        field.accepts_text() && is_name && ctx.page.is_search_form(field.form)
    };
    let search_boxes =
        ctx.page.enabled().filter(|it| (it.is_search_box() || is_name_filter(it)) && it.covered_by.is_none());
    search_boxes.min_by_key(|control| control.is_site_wide())
}
