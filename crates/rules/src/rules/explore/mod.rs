//! Searches for a control that is not visible. Every link, menu, pager and search box that cannot write is a candidate.

mod controls;
mod query;
mod site_search;

use pilothouse_core::{Action, ChangeKind, ControlId, Direction, Role};
use pilothouse_text::WordClass;
use pilothouse_text::goal::ReferenceKind;
use pilothouse_text::lexicon::Verb;
use pilothouse_text::similarity::AnalyzedText;

use self::query::SearchQuery;
pub use self::query::is_setting;
pub use self::site_search::{has_redirected_to_result, submit_query};
use crate::context::{RuleContext, RuleResult};
use crate::features::{Feature, Features, STOP_LOGIT};
use crate::page::IndexedControl;
use crate::state::{Attempt, PlanState, StepState};

const MAX_EXPLORATION_COUNT: usize = 24;
const MAX_SCROLL_COUNT: u32 = 25;
const MAX_WAIT_COUNT: u32 = 5;
const WAIT_MS: u32 = 700;
/// A longer line that mentions loading is content.
const MAX_BUSY_MESSAGE_BYTES: usize = 40;

/// An action that may reveal the step's control.
struct Exploration<'a> {
    action: Action<ControlId>,
    features: Features,
    /// Recorded, so that the action is not repeated.
    attempt: Attempt,
    /// The control that the action clicks.
    control: Option<&'a IndexedControl<'a>>,
    /// The tokens of the step that the control matches.
    matched_tokens: Vec<usize>,
}

impl<'a> Exploration<'a> {
    fn new(action: Action<ControlId>, attempt: Attempt, features: impl Into<Features>) -> Self {
        let features = features.into().with(Feature::Explore, true);
        Self { action, features, attempt, control: None, matched_tokens: Vec::new() }
    }

    fn click(control: &'a IndexedControl<'a>, features: impl Into<Features>) -> Self {
        Self { control: Some(control), ..Self::new(Action::Click { target: control.id }, control.key(), features) }
    }

    /// Opens the menu of `control` without following its link, which can still be clicked later.
    fn hover(control: &'a IndexedControl<'a>, features: impl Into<Features>) -> Self {
        Self::new(Action::Hover { target: control.id }, get_hover_attempt(control), features)
    }

    fn has_any(&self, features: &[Feature]) -> bool {
        features.iter().any(|feature| self.features.contains(*feature))
    }
}

fn get_hover_attempt(control: &IndexedControl) -> Attempt {
    Attempt::Control(format!("hover {} {}", control.name, control.href.as_ref().unwrap_or(&control.context)))
}

pub fn explore(ctx: &RuleContext, state: &mut PlanState) -> Option<RuleResult> {
    if ctx.state.step.exploration_count >= MAX_EXPLORATION_COUNT {
        return None;
    }
    let query = SearchQuery::new(ctx);
    let mut explorations = controls::score_controls(&query);
    explorations.extend(site_search::type_query(&query));
    explorations.extend(
        [wait_for_content, dismiss_notice, hover_row, turn_page, scroll_down, go_back]
            .iter()
            .filter_map(|it| it(&query)),
    );
    explorations.retain(|exploration| !ctx.state.step.attempts.contains(&exploration.attempt));
    explorations.sort_by(|a, b| ctx.get_logit(&b.features).total_cmp(&ctx.get_logit(&a.features)));
    let best = explorations.first()?;
    record_exploration(&query, &mut state.step, best);
    let is_current = |control: &IndexedControl| {
        control.leaves_page() && control.href.as_ref() == Some(&ctx.page.observation.url)
            || control.role == Role::Tab && control.selected
    };
    if best.control.is_some_and(is_current) && ctx.get_logit(&best.features) > STOP_LOGIT {
        return Some(RuleResult::Reevaluate);
    }
    let mut candidates = explorations.into_iter().map(|exploration| (exploration.action, exploration.features));
    candidates.next().map(|(action, features)| RuleResult::act(action, features).with_alternatives(candidates))
}

fn record_exploration(query: &SearchQuery, step: &mut StepState, exploration: &Exploration) {
    use Feature::*;
    let ctx = query.ctx;
    step.attempts.insert(exploration.attempt.clone());
    step.exploration_count += usize::from(!exploration.has_any(&[Scroll, Loading, Backtrack]));
    if exploration.has_any(&[SearchBox]) {
        step.attempts.extend([Attempt::SiteSearch, Attempt::UnsubmittedQuery]);
    }
    if let Some(pager) = exploration.control.filter(|_| exploration.has_any(&[NextPage])) {
        record_page_turn(step, pager);
    }
    let link = exploration.control.filter(|control| control.leaves_page());
    if link.is_some() || exploration.action == Action::Back {
        step.has_navigated_away |= step.done;
        let is_guess = !exploration.has_any(&[NamesContainer, NamesRecord, Mentioned, RowEditor, EditButton, NextPage]);
        step.guess_depth = match link {
            Some(_) if exploration.has_any(&[SettingsPage]) => step.guess_depth,
            Some(_) if is_guess => step.guess_depth + 1,
            Some(_) => 0,
            None => step.guess_depth.saturating_sub(1),
        };
        // A name identifies only the pages under the link that had it.
        let stays_on_record = exploration.has_any(&[Subpath]) && query.pending.is_empty()
            || exploration.has_any(&[EditButton, SettingsLink, Mentioned])
                && link.is_some_and(|link| !link.is_site_wide());
        let stays_in_container = link.is_some_and(|link| !link.is_site_wide());
        let left = query.references.iter().filter(|it| it.kind != ReferenceKind::Container || !stays_in_container);
        for reference in left.filter(|it| !stays_on_record && !it.name.is_empty()) {
            step.navigation_tokens.retain(|index| !reference.name.contains(index));
        }
        // The container has its own "Issues" link.
        if exploration.has_any(&[NamesContainer]) {
            step.navigation_tokens.clear();
        }
        // A menu can be opened again if its entry was the wrong one.
        let menu = ctx.last_clicked().filter(|it| it.popup).and_then(|menu| ctx.page.get_control(menu.id));
        menu.filter(|_| is_guess && link.is_some_and(|link| ctx.is_new(link)))
            .map(|it| step.attempts.remove(&it.key()));
    }
    step.is_editing &= link.is_none();
    step.is_editing |= exploration.has_any(&[EditButton, RowEditor]);
    step.navigation_tokens.extend(&exploration.matched_tokens);
}

fn record_page_turn(step: &mut StepState, pager: &IndexedControl) {
    step.page_count += 1;
    if pager.label.contains(WordClass::LoadMoreLabel) {
        step.skipped_count = 0;
    }
}

/// Opens the next page of the list in which a step counts positions.
pub fn open_next_page(ctx: &RuleContext, state: &mut PlanState) -> Option<RuleResult> {
    let pager = find_pager(ctx).filter(|_| state.step.page_count < MAX_EXPLORATION_COUNT)?;
    state.step.attempts.insert(pager.key());
    record_page_turn(&mut state.step, pager);
    Some(RuleResult::click(pager, Features::from(Feature::NextPage).with(Feature::OnRecordList, true)))
}

fn turn_page<'a>(query: &SearchQuery<'_, 'a>) -> Option<Exploration<'a>> {
    let pager = find_pager(query.ctx)?;
    let features = Features::from(Feature::NextPage)
        .with(Feature::OnRecordList, query.is_on_record_list)
        .with(Feature::OtherList, query.has_category() && !query.is_on_record_list);
    Some(Exploration { attempt: Attempt::Page(query.ctx.state.step.page_count), ..Exploration::click(pager, features) })
}

fn find_pager<'a>(ctx: &RuleContext<'a>) -> Option<&'a IndexedControl<'a>> {
    let is_pager = |control: &&IndexedControl| {
        let is_next = control.label.contains(WordClass::NextLabel)
            && (control.label.terms.len() <= 2 || control.label.normalized.ends_with("next page"))
            && control.verb() != Some(Verb::Other);
        (is_next || control.label.contains(WordClass::LoadMoreLabel))
            && !control.popup
            && !(control.submits && ctx.page.controls.iter().any(|it| it.form == control.form && it.is_field()))
    };
    let pagers = ctx
        .page
        .clickable()
        .filter(is_pager)
        .filter(|it| it.href.as_ref() != Some(&ctx.page.observation.url) || !it.leaves_page());
    let next_number = (ctx.state.step.page_count + 2).to_string();
    let is_numbered = |it: &&IndexedControl| it.role == Role::Link && it.name == next_number && !it.has_record_row();
    let find_numbered = || ctx.page.clickable().filter(is_numbered).last();
    let pager = pagers.min_by_key(|control| !control.name.contains(char::is_alphabetic)).or_else(find_numbered)?;
    let is_stuck = ctx.input.history.last().is_some_and(|entry| {
        entry.changes.is_empty()
            && entry.action.target().is_some_and(|it| it.id == pager.id)
            && entry.url == ctx.page.observation.url
    });
    (!is_stuck && ctx.clause.verb != Verb::Type).then_some(pager)
}

/// The first of `0..max_count` that has not been attempted.
fn find_round(ctx: &RuleContext, max_count: u32, build_attempt: fn(u32) -> Attempt) -> Option<Attempt> {
    (0..max_count).map(build_attempt).find(|attempt| !ctx.state.step.attempts.contains(attempt))
}

fn wait_for_content<'a>(query: &SearchQuery<'_, 'a>) -> Option<Exploration<'a>> {
    let (ctx, page) = (query.ctx, query.ctx.page);
    let is_busy_message =
        |line: &String| line.len() < MAX_BUSY_MESSAGE_BYTES && AnalyzedText::new(line).contains(WordClass::BusyMessage);
    let is_busy =
        page.controls.is_empty() && page.observation.error_status.is_none() || page.lines.iter().any(is_busy_message);
    // Content that an earlier step opened may still be animating, and a filter may be debounced.
    let is_changing = ctx.input.history.last().is_some_and(|entry| match &entry.action {
        Action::Click { .. } => {
            ctx.state.step.attempts.is_empty()
                && !entry.changes.is_empty()
                && !page.controls.iter().any(|it| ctx.is_new(it))
        }
        Action::Press { .. } => ctx.state.step.attempts.contains(&Attempt::SiteSearch) && entry.changes.is_empty(),
        Action::Wait { .. } => !entry.changes.is_empty(),
        _ => false,
    });
    let attempt = find_round(ctx, MAX_WAIT_COUNT, Attempt::Wait).filter(|_| is_busy || is_changing)?;
    Some(Exploration::new(Action::Wait { ms: WAIT_MS }, attempt, Feature::Loading))
}

/// Closes a notice that appeared on page load or while fields were being filled.
fn dismiss_notice<'a>(query: &SearchQuery<'_, 'a>) -> Option<Exploration<'a>> {
    let (ctx, page) = (query.ctx, query.ctx.page);
    let mut dialog_controls = page.controls.iter().filter(|control| control.is_in_dialog()).peekable();
    let is_notice = dialog_controls.peek().is_some() && dialog_controls.all(|control| !control.is_field());
    let is_unrequested = ctx.input.history.last().is_none_or(|entry| {
        matches!(entry.action, Action::Type { .. }) || entry.url != page.observation.url && is_notice
    });
    // "Close" outside a dialog may close a record.
    let is_close_button = |control: &&IndexedControl| {
        control.label.is(WordClass::CloseLabel)
            && ctx.is_new(control)
            && !control.submits
            && !control.repeated
            && !page.is_link_heavy()
            || control.is_in_dialog() && control.label.contains(WordClass::CloseLabel)
    };
    let button = page.clickable().filter(is_close_button).find(|it| is_unrequested && ctx.is_untried(it))?;
    Some(Exploration::click(button, Feature::Notice))
}

fn hover_row<'a>(query: &SearchQuery<'_, 'a>) -> Option<Exploration<'a>> {
    let ctx = query.ctx;
    let acts_on_row = matches!(ctx.clause.verb, Verb::Edit | Verb::Remove | Verb::Other | Verb::Copy);
    let is_in_row = |control: &&IndexedControl| {
        !control.is_site_wide() && !control.accepts_text() && query.find_record_in_row(control).is_some()
    };
    let controls = ctx.page.controls.iter().filter(|_| acts_on_row && !ctx.state.step.done).filter(is_in_row);
    let target = controls.min_by_key(|control| control.context.len())?.id;
    Some(Exploration::new(Action::Hover { target }, Attempt::Hover, Feature::RowHover))
}

/// Scrolls for as long as scrolling renders new content.
fn scroll_down<'a>(query: &SearchQuery<'_, 'a>) -> Option<Exploration<'a>> {
    let ctx = query.ctx;
    let url = &ctx.page.observation.url;
    let mut scrolls =
        ctx.input.history.iter().filter(|it| matches!(it.action, Action::Scroll { .. }) && it.url == *url);
    let is_scrolling = ctx.input.history.last().is_some_and(|entry| matches!(entry.action, Action::Scroll { .. }));
    let has_revealed = scrolls.next_back().is_none_or(|entry| {
        let has_new_row = ctx.page.controls.iter().any(|control| ctx.is_new(control));
        let has_new_text = entry.changes.iter().any(|change| change.kind == ChangeKind::Added);
        is_scrolling && (has_new_row || has_new_text && !ctx.page.has_omission())
    });
    let attempt = find_round(ctx, MAX_SCROLL_COUNT, Attempt::Scroll)
        .filter(|_| ctx.page.observation.below > 0 && has_revealed)?;
    let features = Features::from(Feature::Scroll).with(Feature::OnRecordList, query.is_on_record_list || is_scrolling);
    Some(Exploration::new(Action::Scroll { direction: Direction::Down, target: None }, attempt, features))
}

fn go_back<'a>(query: &SearchQuery<'_, 'a>) -> Option<Exploration<'a>> {
    let (step, observation) = (&query.ctx.state.step, query.ctx.page.observation);
    let has_left_page = query.ctx.input.history.iter().any(|entry| entry.url != observation.url);
    let is_error = observation.error_status.is_some() && step.exploration_count > 0;
    let is_first_page = query.ctx.input.history.first().is_none_or(|entry| entry.url == observation.url);
    let attempt = find_round(query.ctx, MAX_EXPLORATION_COUNT as u32, Attempt::Back)?;
    let features = Features::from(Feature::Backtrack).with(Feature::ErrorPage, is_error && step.guess_depth > 0);
    (step.guess_depth > 0 && has_left_page && !is_first_page && !step.done)
        .then(|| Exploration::new(Action::Back, attempt, features))
}
