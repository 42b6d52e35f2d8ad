//! Executes a command that has no button by selecting its participle as the record's status: "cancel order 7" selects
//! "Cancelled".

use pilothouse_core::Action;
use pilothouse_text::WordClass;
use pilothouse_text::lexicon::Verb;
use pilothouse_text::normalize::{get_stem, normalize};

use crate::context::{RuleContext, RuleResult};
use crate::features::Feature;
use crate::grounding::{find_missing, find_open_references};
use crate::page::IndexedControl;
use crate::state::{DirtyForm, PendingWidget, PlanState, SubmitPolicy};

pub fn select_status(ctx: &RuleContext, state: &mut PlanState) -> Option<RuleResult> {
    let step = &ctx.state.step;
    let verb = ctx.clause.verb_token().filter(|_| ctx.clause.verb == Verb::Other && !step.done && !step.filled)?;
    let references = find_open_references(ctx);
    let is_referenced = |index: usize| references.iter().any(|reference| reference.range.contains(&index));
    let has_only_references = ctx
        .remaining_tokens()
        .all(|it| is_referenced(it) || !ctx.token(it).is_content_word() || ctx.token(it).is_entity_noun());
    if !has_only_references || references.iter().all(|reference| reference.name.is_empty()) {
        return None;
    }
    // The status field of a search form only filters.
    let saves = |field: &IndexedControl| field.form.is_some() && !ctx.page.is_search_form(field.form);
    let fields = ctx.page.enabled().filter(|it| it.has_label_or_hint(WordClass::StatusField) && saves(it));
    let find_option = |field: &IndexedControl| {
        let mut options = field.options.iter().filter(|option| !option.disabled);
        options.find(|option| get_stem(&normalize(&option.label)) == verb.stem).map(|option| option.label.clone())
    };
    let fields = fields.filter(|field| field.is_dropdown() || find_option(field).is_some());
    // An order's page also has a status field for its lines.
    let fields = fields.filter(|field| find_missing(ctx, &references, field).is_none());
    let field = fields.min_by(|a, b| ctx.get_label_coverage(b).total_cmp(&ctx.get_label_coverage(a)))?;
    state.step.filled = true;
    state.step.consumed_tokens.extend(0..ctx.clause.tokens.len());
    state.dirty_form = Some(DirtyForm::new(field, SubmitPolicy::Required));
    let Some(option) = find_option(field) else {
        state.pending = Some(PendingWidget::Option { field: field.id, target: verb.normalized.clone() });
        return Some(RuleResult::click(field, Feature::StatusOption));
    };
    Some(RuleResult::act(Action::Select { target: field.id, option }, Feature::StatusOption))
}
