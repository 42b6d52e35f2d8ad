//! The features of a link, tab or menu as the way to a step's control.

use pilothouse_core::Role;
use pilothouse_text::WordClass;
use pilothouse_text::goal::{Reference, ReferenceKind};
use pilothouse_text::lexicon::Verb;
use pilothouse_text::similarity::{AnalyzedText, Term, get_best_similarity, get_weighted_mean};

use super::query::{SearchQuery, is_setting};
use super::{Exploration, get_hover_attempt};
use crate::features::{Feature, Features};
use crate::grounding::Matcher;
use crate::page::IndexedControl;
use crate::scorer::{MIN_FOUND_SCORE, MIN_LABEL_SCORE, is_sibling};

/// The fraction of a label that the step must contain, unless the label completes one of its phrases.
const MIN_MENTION_COVERAGE: f32 = 0.7;
const MAX_MENTION_LENGTH: usize = 3;
/// A longer label that starts with a verb is a title, and not a command.
const MAX_COMMAND_TERM_COUNT: usize = 3;
/// The number of consecutive guesses after which only the site's navigation is tried.
const MAX_GUESS_DEPTH: usize = 2;

/// A link that also has a menu is followed if it has one of these features, and otherwise only hovered.
const DESTINATION_FEATURES: [Feature; 6] = [
    Feature::NamesContainer,
    Feature::NamesRecord,
    Feature::Mentioned,
    Feature::SettingsLink,
    Feature::UserList,
    Feature::PluralLink,
];
/// A page with this many controls in navigation landmarks has its site's menus there.
const MIN_NAVIGATION_CONTROL_COUNT: usize = 4;

pub fn score_controls<'a>(query: &SearchQuery<'_, 'a>) -> Vec<Exploration<'a>> {
    let ctx = query.ctx;
    let controls = ctx.page.explorable().filter(|control| ctx.is_untried(control) && control.expanded != Some(true));
    let controls = Vec::from_iter(controls.filter(|control| ctx.input.may_click(control)));
    let words = query.words.iter().copied().filter(|index| ctx.token(*index).is_content_word());
    let common_words = Vec::from_iter(words.clone().filter(|index| !ctx.token(*index).is_verbatim()));
    // Without a category, the attribute says most about the kind of record.
    let words = [common_words, query.attribute.clone(), words.collect()].into_iter().find(|it| !it.is_empty());
    let words = words.unwrap_or_default();
    let empty_text = AnalyzedText::default();
    let labels = controls.iter().map(|control| if may_guess(query, control) { &control.label } else { &empty_text });
    let similarities = ctx.score_embeddings(&words, &Vec::from_iter(labels));
    let score_control = |(control, similarity): (&'a IndexedControl<'a>, f32)| {
        let (features, matched_tokens) = match_row(query, control)
            .or_else(|| match_name(query, control))
            .or_else(|| match_editor(query, control))
            .or_else(|| match_mention(query, control))
            .or_else(|| Some((guess_features(query, control, similarity)?, Vec::new())))?;
        let has_arrived = query.pending.is_empty()
            && query.references.iter().any(|it| it.kind != ReferenceKind::Object || ctx.clause.verb.is_command());
        let is_subpath = ctx.page.links_to_subpath(control);
        let features = features
            .with(Feature::Subpath, is_subpath)
            .with(Feature::SiteWide, control.is_site_wide())
            .with(Feature::LeavesRecord, has_arrived && control.is_site_wide() && !is_subpath)
            .with(Feature::Occluded, control.covered_by.is_some());
        let is_destination = control.leaves_page() && DESTINATION_FEATURES.iter().any(|it| features.contains(*it));
        Some(if control.opens_on_hover() && !is_destination {
            Exploration::hover(control, features)
        } else {
            Exploration { matched_tokens, ..Exploration::click(control, features) }
        })
    };
    controls.into_iter().zip(similarities).filter_map(score_control).collect()
}

/// The features of a control, and the step's tokens that it matches.
type Match = Option<(Features, Vec<usize>)>;

/// Whether a click could execute a command, so that it is never used to explore.
fn may_write(query: &SearchQuery, control: &IndexedControl) -> bool {
    let (ctx, label) = (query.ctx, &control.label);
    let is_noun = control.role == Role::Link
        && control.verb() != Some(Verb::Create)
        && WordClass::NounOrVerb.contains(label.normalized.split(' ').next().unwrap_or_default());
    let has_command_verb = control.verb().is_some_and(|verb| {
        (verb.is_command() || verb.sets_value()) && !matches!(verb, Verb::Search | Verb::Edit | Verb::Choose)
    });
    let is_command = (has_command_verb && !is_noun
        || ctx.clause.verb.is_command()
            && ctx.names_verb(control)
            && ctx.clause.verb != Verb::Search
            && !control.is_editor())
        && (label.terms.len() <= MAX_COMMAND_TERM_COUNT || control.role != Role::Link)
        || label.contains(WordClass::SaveLabel) && control.role == Role::Button;
    // A button that only expands a section may still act, as "Set New Password" does.
    let is_menu = control.is_menu() && (control.popup || !has_command_verb || ctx.names_verb(control));
    !control.is_list_link() && (control.is_risky() || is_command && !is_menu && control.role != Role::Tab)
}

fn get_matched_tokens(reference: &Reference) -> Vec<usize> {
    reference.range.clone().collect()
}

/// A control in the record's row that reveals the record's commands.
fn match_row(query: &SearchQuery, control: &IndexedControl) -> Match {
    let ctx = query.ctx;
    let is_row_control =
        (control.is_toggle() || control.is_menu() || control.is_editor()) && ctx.clause.verb != Verb::Open;
    let record = query.find_record_in_row(control).filter(|_| is_row_control && !control.is_site_wide())?;
    let changes_record = is_setting(ctx) || ctx.clause.verb.sets_value();
    let features = if control.is_toggle() {
        let mut buttons = ctx
            .page
            .controls
            .iter()
            .filter(|it| ctx.clause.verb.is_command() && !it.repeated && !it.is_toggle() && ctx.names_verb(it));
        let can_select = control.role == Role::Checkbox && !control.is_on() && buttons.clone().next().is_some();
        let has_own_button = buttons.any(|it| it.submits && it.form == control.form);
        // The checkbox of a task completes it.
        let is_selector = control.selects_row()
            || control.has_label_or_hint(WordClass::SelectionHint)
            || has_own_button
            || buttons.any(|it| it.disabled)
            || !ctx.page.is_link_heavy();
        (can_select && is_selector)
            .then(|| Features::from(Feature::RowCheckbox).with(Feature::BulkButton, has_own_button))?
    } else if !control.repeated && !query.pending.contains(record) || may_write(query, control) {
        return None;
    } else if control.is_editor() {
        changes_record.then_some(Feature::RowEditor)?.into()
    } else {
        (control.repeated || control.has_label_or_hint(WordClass::ExpandLabel)).then_some(Feature::RowMenu)?.into()
    };
    Some((features.with(Feature::ExactName, ctx.has_verbatim_name_in_row(control)), get_matched_tokens(record)))
}

/// A link whose label or row is the name of a pending reference.
fn match_name(query: &SearchQuery, control: &IndexedControl) -> Match {
    let ctx = query.ctx;
    // A title may contain any word, but a button executes its label.
    let is_title = control.role != Role::Button
        && !control.is_toggle()
        && !control.submits
        && !(control.repeated && control.role != Role::Link);
    let is_named =
        |reference: &&Reference| !reference.name.is_empty() && Matcher::new(ctx, reference).matches_label(control);
    let coverage = ctx.get_label_coverage(control);
    // If the row's menu lacks the command, the record's own page may have it.
    let has_opened_menu =
        ctx.last_clicked().is_some_and(|it| it.popup) && control.leaves_page() && !ctx.is_new(control);
    let references = if has_opened_menu { &query.references } else { &query.pending };
    if let Some(reference) = references.iter().filter(is_named).find(|it| !Matcher::new(ctx, it).is_page_subject()) {
        if !query.pending.contains(reference) {
            let has_editor = ctx.page.controls.iter().any(|it| ctx.is_new(it) && it.is_editor());
            return (!has_editor && !may_write(query, control))
                .then(|| (Feature::RowLink.into(), get_matched_tokens(reference)));
        }
        let is_only_name = control.label.terms.first().is_some_and(|first| {
            get_best_similarity(&ctx.clause.collect_terms(reference.range.clone()), first) >= MIN_FOUND_SCORE
        });
        let is_safe =
            !may_write(query, control) && (is_title || control.is_menu() || is_only_name) || is_title && is_only_name;
        let feature = match reference.kind {
            _ if control.is_menu() && control.label.contains(WordClass::ExpandLabel) && query.is_record_pending() => {
                Feature::RowMenu
            }
            _ if control.is_editor() && !is_only_name => Feature::RowEditor,
            ReferenceKind::Container => Feature::NamesContainer,
            _ => Feature::NamesRecord,
        };
        return is_safe.then(|| {
            (Features::from(feature).with(Feature::MentionCoverage, coverage), get_matched_tokens(reference))
        });
    }
    // The page that it opens must identify the record by itself.
    let opens_row = control.role == Role::Link
        && !control.is_site_wide()
        && (!control.repeated || control.label.is(WordClass::OpenLabel));
    let is_pending =
        |record| query.pending.contains(record) && (query.is_record_pending() || ctx.clause.verb == Verb::Open);
    (opens_row && !may_write(query, control) && query.find_record_in_row(control).is_some_and(is_pending))
        .then(|| (Feature::RowLink.into(), Vec::new()))
}

/// An Edit button in front of the step's field.
fn match_editor(query: &SearchQuery, control: &IndexedControl) -> Match {
    let ctx = query.ctx;
    let changes_record = is_setting(ctx)
        || matches!(ctx.clause.verb, Verb::Other | Verb::Remove | Verb::Type | Verb::Create)
            && !query.references.is_empty();
    let attribute = ctx.clause.collect_terms(query.attribute.iter().copied());
    let coverage =
        [&control.label, &control.row, &control.group, &control.hint_text].map(|text| text.get_coverage(&attribute));
    let coverage = coverage.into_iter().fold(0.0, f32::max);
    let is_for_attribute = coverage >= MIN_FOUND_SCORE;
    // "Add description" stands in for an empty attribute's Edit button.
    let is_editor = control.is_editor()
        || matches!(control.verb(), Some(Verb::Create | Verb::Set))
            && control.label.get_coverage(&attribute) >= MIN_FOUND_SCORE;
    // "Change password" is not the editor of other attributes.
    let is_general = control.is_icon()
        || control.label.terms.len() == 1
        || control.label.terms.iter().skip(1).any(|it| get_best_similarity(&ctx.clause.terms, it) >= MIN_FOUND_SCORE)
        || control.label.normalized.rsplit(' ').next().is_some_and(|noun| {
            [WordClass::EntityNoun, WordClass::GenericNoun, WordClass::SettingsLabel].iter().any(|it| it.contains(noun))
        });
    let is_editor = is_editor && (is_for_attribute || is_general);
    let is_in_other_row =
        (control.repeated || control.has_record_row()) && !is_for_attribute && query.references.is_empty();
    let applies = is_editor && changes_record && !query.is_record_pending() && !is_in_other_row && !control.is_risky();
    (applies && (!control.is_site_wide() || !query.references.is_empty() || is_for_attribute) && !ctx.state.step.filled)
        .then(|| (Features::from(Feature::EditButton).with(Feature::AttributeSection, coverage), Vec::new()))
}

/// A control whose label has words of the step, such as "Issues" for "the issue about the tray".
fn match_mention(query: &SearchQuery, control: &IndexedControl) -> Match {
    let ctx = query.ctx;
    let mut found = query.find_words_in(&control.label);
    // Part of a name does not lead to the record: "Login" is not "the ticket Login page slow".
    let is_name = |index: &usize| {
        query.pending.iter().any(|it| {
            it.name.contains(index)
                && (it.kind != ReferenceKind::Object || ctx.token(*index).is_verbatim() && ctx.clause.verb.is_command())
        })
    };
    found.retain(|index| !is_name(index));
    let is_row_command = control.repeated && control.role != Role::Link && !control.is_site_wide();
    if found.is_empty() || is_row_command || is_other_numbered_record(query, control) || may_write(query, control) {
        return None;
    }
    let is_sibling_name =
        |name: &std::ops::Range<usize>| is_sibling(&control.label, &ctx.clause.collect_terms(name.clone()));
    let coverage = get_significant_coverage(query, control);
    let completes_phrase = query.names.iter().any(|name| {
        let mut words = name.clone().filter(|index| ctx.token(*index).is_content_word());
        let is_implied = |index: usize| {
            ctx.token(index).is_entity_noun()
                || !query.words.contains(&index)
                || ctx.page.topic.get_coverage(ctx.token(index).terms()) >= MIN_FOUND_SCORE
        };
        words.clone().any(|index| found.contains(&index))
            && words.all(|index| found.contains(&index) || is_implied(index))
    });
    let is_button = control.role == Role::Button && !control.is_menu();
    let is_title =
        !control.is_site_wide() && control.label.terms.len() > MAX_COMMAND_TERM_COUNT && !query.references.is_empty();
    if coverage < MIN_MENTION_COVERAGE && (!completes_phrase || is_button || is_title)
        || ctx.clause.verb == Verb::Open && query.names.iter().any(is_sibling_name)
    {
        return None;
    }
    let is_for_other_part =
        |it: &Reference| it.kind == ReferenceKind::Container && !found.iter().any(|index| it.range.contains(index));
    let features = Features::from(Feature::Mentioned)
        .with(Feature::MentionCoverage, coverage)
        .with(Feature::MentionLength, found.len().min(MAX_MENTION_LENGTH) as f32)
        .with(Feature::NewControl, ctx.is_new(control) && ctx.last_clicked().is_some_and(|it| it.popup))
        .with(Feature::ContainerPending, query.pending.iter().any(is_for_other_part));
    // A menu only contains the entry that has the words.
    Some((features, if control.popup { Vec::new() } else { found }))
}

/// The fraction of the label that the step contains, ignoring counts and words such as "Manage".
fn get_significant_coverage(query: &SearchQuery, control: &IndexedControl) -> f32 {
    let is_significant = |word: &&str| !WordClass::ListingLabel.contains(word) && word.parse::<u32>().is_err();
    let label =
        AnalyzedText::new(&Vec::from_iter(control.label.normalized.split(' ').filter(is_significant)).join(" "));
    let coverage = get_weighted_mean(&label.terms, |term| get_best_similarity(&query.ctx.clause.terms, term));
    let is_numbered_row = control.has_record_row() && control.name.contains(|c: char| c.is_ascii_digit());
    query.ctx.get_label_coverage(control).max(if is_numbered_row { 0.0 } else { coverage })
}

/// "Ticket 1000" is another record than "ticket 1090", whereas "Tickets 12" is their list.
fn is_other_numbered_record(query: &SearchQuery, control: &IndexedControl) -> bool {
    let is_numbered = |(noun, number): (&str, &str)| !noun.ends_with('s') && number.parse::<u64>().is_ok();
    control.label.normalized.split_once(' ').is_some_and(is_numbered)
        && !control.is_site_wide()
        && query.pending.iter().any(|reference| !reference.name.is_empty())
}

/// Whether the control may be tried although it has none of the step's words.
fn may_guess(query: &SearchQuery, control: &IndexedControl) -> bool {
    let step = &query.ctx.state.step;
    let is_in_row = control.repeated
        && !control.context.is_empty()
        && !control.is_site_wide()
        && (!control.is_menu() || query.is_record_pending() || query.references.is_empty());
    // A guess never leaves a form that the step has opened or filled.
    let is_near = step.guess_depth < MAX_GUESS_DEPTH || control.is_site_wide() || is_settings_page(query, control);
    let may_leave = !step.done && !step.filled && is_near;
    let is_help = control.label.terms.len() <= 2 && control.label.contains(WordClass::HelpLabel);
    !is_in_row
        && !is_other_numbered_record(query, control)
        && (!is_help || query.ctx.clause.verb == Verb::Open)
        && control.covered_by.is_none()
        && (may_leave || !control.leaves_page())
        && !may_write(query, control)
}

/// Whether the step changes a setting, this page has settings, and `link` leads to another page of them: one whose URL
/// has more in common with this page's than the URL at which the search started.
fn is_settings_page(query: &SearchQuery, link: &IndexedControl) -> bool {
    let (ctx, url) = (query.ctx, &query.ctx.page.observation.url);
    let count_shared = |other: &str| url.bytes().zip(other.bytes()).take_while(|(a, b)| a == b).count();
    let entry = ctx.input.history.iter().rfind(|entry| {
        entry.action.target().is_some_and(|it| AnalyzedText::new(&it.name).contains(WordClass::SettingsLabel))
    });
    let start_length = entry.map(|entry| count_shared(&entry.url));
    is_setting(ctx)
        && !query.is_record_pending()
        && link.leaves_page()
        && link.href.as_deref().zip(start_length).is_some_and(|(href, length)| count_shared(href) > length + 2)
}

fn guess_features(query: &SearchQuery, control: &IndexedControl, similarity: f32) -> Option<Features> {
    let (ctx, label) = (query.ctx, &control.label);
    let verb = ctx.clause.verb;
    if !may_guess(query, control) {
        return None;
    }
    let opens_command = control.is_menu() && ctx.names_verb(control)
        || ctx.has_verb_in(WordClass::MessageVerb) && label.is(WordClass::ComposeLabel)
        || verb == Verb::Search && label.is(WordClass::SearchField)
        || control.name == "+" && verb != Verb::Remove;
    let is_collapsed = opens_command
        || control.role == Role::Tab && !control.selected
        || control.is_menu() && (!control.is_dropdown() || control.form.is_none());
    let is_link =
        matches!(control.role, Role::Link | Role::MenuItem) || control.is_site_wide() && control.role != Role::Button;
    let is_short = label.terms.len() <= 2;
    let is_record_pending = query.is_record_pending();
    let is_settings = is_short
        && (label.contains(WordClass::SettingsLabel) && !label.contains(WordClass::ProfileLabel)
            || control.is_icon() && control.hint_text.get_coverage(&[Term::new("settings")]) >= MIN_FOUND_SCORE);
    let mentions = |class: WordClass| ctx.remaining_tokens().any(|index| ctx.token(index).is(class));
    let is_own = ctx.remaining_tokens().any(|index| ctx.token(index).is_word("my"))
        || ctx.clause.terms.iter().any(|it| it.get_similarity(&Term::new("sign out")) >= MIN_FOUND_SCORE);
    let is_profile = control.has_label_or_hint(WordClass::ProfileLabel)
        || control.href.as_deref().is_some_and(|href| {
            AnalyzedText::new(href.trim_end_matches('/').rsplit('/').next().unwrap_or_default())
                .contains(WordClass::ProfileLabel)
        });
    // A user may be named "admin".
    let is_settings = is_settings && !(is_profile && label.get_coverage(&[Term::new("settings")]) < MIN_FOUND_SCORE);
    if !is_collapsed && !is_link && !is_settings {
        return None;
    }
    let navigation_count = ctx.page.controls.iter().filter(|it| it.is_in_region(&[Role::Navigation])).count();
    let is_site_menu = is_collapsed
        && query.needs_other_page()
        && control.is_site_wide()
        && (query.has_category() || verb == Verb::Create);
    let is_page_section = is_collapsed
        && query.needs_other_page()
        && !control.is_site_wide()
        && !opens_command
        && control.role != Role::Tab
        && navigation_count >= MIN_NAVIGATION_CONTROL_COUNT;
    let is_hovered = control.opens_on_hover() && ctx.state.step.attempts.contains(&get_hover_attempt(control));
    let (is_collapsed, is_site_menu) = (is_collapsed && !is_hovered, is_site_menu && !is_hovered);
    let may_be_own = (is_setting(ctx) || matches!(verb, Verb::Create | Verb::Open)) && !query.is_record_pending();
    let has_owner =
        ctx.remaining_tokens().any(|index| ctx.token(index).is_possessive_noun()) || mentions(WordClass::AccountNoun);
    let buys_no_item = verb == Verb::Buy && ctx.clause.phrases.iter().all(|phrase| !phrase.preposition.is_empty());
    let needs_cart = buys_no_item || get_best_similarity(&ctx.clause.terms, &Term::new("checkout")) >= MIN_FOUND_SCORE;
    let may_list_record = (is_record_pending || verb == Verb::Open && query.has_pending(ReferenceKind::Object))
        && is_short
        && !control.has_record_row();
    let is_plural = label.normalized.ends_with('s') && (control.is_site_wide() || ctx.state.step.guess_depth == 0);
    let mut name_words = query.pending.iter().flat_map(|it| &it.name).flat_map(|index| ctx.token(*index).terms());
    let has_name_word =
        name_words.any(|term| term.is_content_word() && label.get_best_similarity(term) >= MIN_FOUND_SCORE);
    let is_other_record = is_record_pending && (control.has_record_row() || has_name_word && !control.is_site_wide());
    let is_in_menu =
        ctx.is_new(control) && ctx.input.history.last().is_some_and(|it| it.url == ctx.page.observation.url);
    let features = Features::default()
        .with(Feature::Collapsed, is_collapsed && !(is_settings && control.leaves_page()))
        .with(Feature::SiteMenu, is_site_menu && !is_settings)
        .with(Feature::PageSection, is_page_section)
        .with(Feature::SettingsPage, is_settings_page(query, control))
        .with(Feature::OpensCommand, opens_command)
        .with(
            Feature::SettingsLink,
            is_settings && !matches!(verb, Verb::Search | Verb::Buy | Verb::Type) && !query.is_on_record_list,
        )
        .with(Feature::ProfileLink, is_profile && is_own)
        .with(Feature::ProfileSettings, is_profile && !is_own && may_be_own)
        .with(Feature::UserList, has_owner && is_record_pending && is_short && label.contains(WordClass::UserListLabel))
        .with(Feature::RecordList, may_list_record && label.contains(WordClass::RecordListLabel))
        .with(
            Feature::PluralLink,
            may_list_record
                && is_plural
                && (!query.has_category() || control.is_site_wide() && ctx.state.step.exploration_count > 0)
                && !is_collapsed
                && !is_settings
                && !query.is_on_record_list,
        )
        .with(Feature::CartLink, needs_cart && label.contains(WordClass::CartLabel))
        .with(Feature::LinkSimilarity, if is_other_record { 0.0 } else { similarity });
    let has_evidence = features.iter().next().is_some();
    let may_be_list = features.contains(Feature::PluralLink) && !query.has_category();
    has_evidence.then(|| {
        features.with(
            Feature::NewControl,
            is_in_menu && (is_collapsed || is_settings || is_profile || may_be_list || similarity >= MIN_LABEL_SCORE),
        )
    })
}
