//! Builds a step's questions: the operations that apply to the page, and the targets of each.

use pilothouse_core::{
    Action, Control, ControlId, DecisionInput, DialogKind, Direction, InputKind, Key, Role, TabSelector, truncate,
};

use super::field_questions::{self, FieldQuestionBuilder};
use super::operation::{self, Operation};
use super::relevance::{Relevance, partition_top};
use crate::question::{OptionValue, Question, QuestionOption, Topic, group_options};

/// The maximum number of ungrouped options, and of the off-screen controls among them.
const MAX_DIRECT_OPTION_COUNT: usize = 140;
const MAX_OFF_SCREEN_OPTION_COUNT: usize = 20;
/// The option limit for rarely used operations.
const SHORT_LIST_LENGTH: usize = 24;
const DOUBLE_CLICK_CUES: [&str; 2] = ["doubleclick", "dblclick"];
const RIGHT_CLICK_CUES: [&str; 2] = ["rightclick", "contextmenu"];
const SCROLLABLE_ROLES: [Role; 6] = [Role::Listbox, Role::Menu, Role::Dialog, Role::Grid, Role::Tree, Role::TabPanel];

pub(super) struct QuestionBuilder<'a> {
    input: &'a DecisionInput,
    /// The controls that are enabled and not covered.
    controls: Vec<&'a Control>,
    relevance: Relevance,
    max_option_count: usize,
    /// Excess options are grouped for a follow-up request up to this size, and the rest are dropped.
    max_grouped_bytes: usize,
}

impl<'a> QuestionBuilder<'a> {
    pub fn new(input: &'a DecisionInput, max_option_count: usize, max_grouped_bytes: usize) -> Self {
        let is_interactable = |control: &&Control| !control.disabled && control.covered_by.is_none();
        let controls = input.observation.controls.iter().filter(is_interactable).collect();
        Self { input, controls, relevance: Relevance::new(input), max_option_count, max_grouped_bytes }
    }

    pub fn build_questions(&self, field_builder: &FieldQuestionBuilder) -> Vec<Question> {
        let observation = &self.input.observation;
        let mut operations = Vec::new();
        let mut questions = Vec::new();
        if let Some(dialog) = &observation.dialog {
            operations.extend([Operation::AcceptDialog, Operation::DismissDialog]);
            if dialog.kind == DialogKind::Prompt {
                questions.push(operation::build_question(
                    Topic::Target(Operation::AcceptDialog),
                    field_builder.build_prompt_options(),
                ));
            }
        } else {
            for (operation, options) in self.build_target_options() {
                if options.iter().any(|option| option.value != OptionValue::NoAction) {
                    operations.push(operation);
                    questions.push(operation::build_question(Topic::Target(operation), options));
                }
            }
            if operations.contains(&Operation::Drag) {
                questions.push(operation::build_question(
                    Topic::DropTarget,
                    self.build_short_list(|_| true, OptionValue::Control),
                ));
            }
            let scroll_question = self.build_scroll_question();
            for (direction, scroll_distance) in
                [(Direction::Down, observation.below), (Direction::Up, observation.above)]
            {
                operations
                    .extend((scroll_distance > 0 || scroll_question.is_some()).then_some(Operation::Scroll(direction)));
            }
            questions.extend(scroll_question);
            operations
                .extend(self.input.history.iter().any(|entry| entry.url != observation.url).then_some(Operation::Back));
            let is_in_popup = self.input.tabs.iter().any(|tab| tab.active && tab.index > 0);
            operations.extend(is_in_popup.then_some(Operation::CloseTab));
            operations.extend([Operation::Wait, Operation::Done]);
            questions.extend(field_builder.build_questions(&self.controls, &self.relevance));
        }
        operations.push(Operation::Blocked);
        let operations = operations.into_iter().map(Operation::to_option).collect();
        questions.insert(0, operation::build_question(Topic::Operation, operations));
        questions.extend(operation::build_risk_questions());
        questions
    }

    fn build_target_options(&self) -> [(Operation, Vec<QuestionOption>); 11] {
        let is_clickable = |control: &Control| {
            let is_value_only = field_questions::accepts_text(control) && !control.popup || !control.options.is_empty();
            !is_value_only && !is_file_field(control) && self.input.may_click(control)
        };
        // A hover menu often has no popup attribute, so any feedback enables hovering on all controls.
        let can_hover_any = self.relevance.score_text("hover mouse tooltip") > 0 || !self.input.feedback.is_empty();
        let is_hoverable = |control: &Control| !control.editable && (can_hover_any || control.popup);
        // No attribute shows that a control takes these clicks, so the goal or any feedback enables them.
        let build_click_list = |cues: &[&str], to_action: fn(ControlId) -> Action<ControlId>| {
            let is_offered = self.is_mentioned(cues) || !self.input.feedback.is_empty();
            let is_target = |control: &Control| is_offered && !is_file_field(control) && self.input.may_click(control);
            self.build_short_list(is_target, |target| OptionValue::Act(to_action(target)))
        };
        [
            (Operation::Click, self.build_full_list(is_clickable, |target| OptionValue::Act(Action::Click { target }))),
            (Operation::DoubleClick, build_click_list(&DOUBLE_CLICK_CUES, |target| Action::DoubleClick { target })),
            (Operation::RightClick, build_click_list(&RIGHT_CLICK_CUES, |target| Action::RightClick { target })),
            (Operation::TypeText, self.build_full_list(field_questions::accepts_text, OptionValue::Control)),
            (Operation::Select, self.build_select_options()),
            (Operation::PressKey, self.build_key_options()),
            (
                Operation::Hover,
                self.build_short_list(is_hoverable, |target| OptionValue::Act(Action::Hover { target })),
            ),
            (Operation::Drag, self.build_short_list(|control| control.draggable, OptionValue::Control)),
            (Operation::Upload, self.build_upload_options()),
            (Operation::Navigate, self.build_url_options()),
            (Operation::SwitchTab, self.build_tab_options()),
        ]
    }

    /// Whether the goal or an instruction contains one of `cues`, ignoring case, spaces and hyphens.
    fn is_mentioned(&self, cues: &[&str]) -> bool {
        let texts = std::iter::once(&self.input.goal).chain(&self.input.instructions);
        texts
            .map(|text| text.to_lowercase().replace([' ', '-'], ""))
            .any(|text| cues.iter().any(|cue| text.contains(cue)))
    }

    fn build_tab_options(&self) -> Vec<QuestionOption> {
        let other_tabs = self.input.tabs.iter().filter(|tab| !tab.active).take(self.max_option_count);
        other_tabs
            .map(|tab| {
                let action = Action::SwitchTab { tab: Some(TabSelector::Index(tab.index)) };
                let description = format!("Tab {} {}", tab.index, truncate(&tab.url, 200));
                QuestionOption::new(format!("tab{}", tab.index), description, OptionValue::Act(action))
            })
            .collect()
    }

    fn filter_controls(&self, predicate: impl Fn(&Control) -> bool) -> Vec<&'a Control> {
        self.controls.iter().copied().filter(|control| predicate(control)).collect()
    }

    fn build_full_list(
        &self,
        predicate: impl Fn(&Control) -> bool,
        to_value: impl Fn(ControlId) -> OptionValue,
    ) -> Vec<QuestionOption> {
        let controls = self.filter_controls(predicate);
        let visible_count = controls.iter().filter(|control| !control.off_screen).count();
        let options =
            controls.into_iter().map(|control| (control, build_control_option(control, to_value(control.id))));
        self.rank_and_group(options.collect(), visible_count + MAX_OFF_SCREEN_OPTION_COUNT, |control| {
            self.relevance.score_control(control)
        })
    }

    fn build_short_list(
        &self,
        predicate: impl Fn(&Control) -> bool,
        to_value: impl Fn(ControlId) -> OptionValue,
    ) -> Vec<QuestionOption> {
        let (best, _) = partition_top(
            self.filter_controls(predicate),
            SHORT_LIST_LENGTH.min(self.max_option_count - 1),
            |control| self.relevance.score_control(control),
        );
        best.into_iter()
            .map(|control| build_control_option(control, to_value(control.id)))
            .chain([QuestionOption::new_none()])
            .collect()
    }

    /// Keeps the `direct_count` options with the highest `score` ungrouped, and groups the next ones.
    fn rank_and_group<T>(
        &self,
        options: Vec<(T, QuestionOption)>,
        direct_count: usize,
        score: impl Fn(&T) -> usize,
    ) -> Vec<QuestionOption> {
        let direct_count = if options.len() < self.max_option_count {
            direct_count
        } else {
            direct_count.min(self.max_option_count * 2 / 3)
        };
        let (best, others) = partition_top(options, direct_count.min(MAX_DIRECT_OPTION_COUNT), |(item, _)| score(item));
        let byte_count: usize = others.iter().map(|(_, option)| option.short_description.len() + 2).sum();
        let grouped_count = others.len() * self.max_grouped_bytes / byte_count.max(1);
        let (others, _) = partition_top(others, grouped_count, |(item, _)| score(item));
        let into_options = |part: Vec<(T, QuestionOption)>| part.into_iter().map(|(_, option)| option).collect();
        group_options(into_options(best), into_options(others), self.max_option_count)
    }

    fn build_select_options(&self) -> Vec<QuestionOption> {
        let options = self.controls.iter().flat_map(|control| {
            let selectable =
                control.options.iter().enumerate().filter(|(_, option)| !option.disabled && !option.selected);
            selectable.map(|(index, option)| (option.label.as_str(), build_select_option(control, index)))
        });
        self.rank_and_group(options.collect(), 2 * SHORT_LIST_LENGTH, |label| self.relevance.score_text(label))
    }

    fn build_key_options(&self) -> Vec<QuestionOption> {
        let focused = self.controls.iter().find(|control| control.focused);
        let is_in_filled_field = focused.is_some_and(|control| control.editable && control.filled);
        let is_in_list = focused.is_some_and(|control| {
            control.popup || control.range.is_some() || matches!(control.region, Some(Role::Listbox | Role::Menu))
        });
        let has_open_popup = self.input.observation.modal.is_some()
            || self.controls.iter().any(|control| control.popup && control.expanded == Some(true));
        let default_keys = [
            (is_in_filled_field || is_in_list, "Enter", "Submit the focused field, or take the highlighted option"),
            (is_in_filled_field, "Tab", "Leave the focused field"),
            (has_open_popup, "Escape", "Close the open dialog, list or menu"),
            (is_in_list, "ArrowDown", "Move to the next option, or lower the value"),
            (is_in_list, "ArrowUp", "Move to the previous option, or raise the value"),
        ];
        let mut keys =
            Vec::from_iter(default_keys.into_iter().filter(|key| key.0).map(|(_, key, effect)| (key, effect)));
        for key in find_key_names(&self.input.goal) {
            if keys.iter().all(|(offered, _)| *offered != key) {
                keys.push((key, "The key that the goal names"));
            }
        }
        let build_press_option = |(key, effect): (&str, &str)| {
            QuestionOption::new(key, effect, OptionValue::Act(Action::Press { key: key.into() }))
        };
        keys.into_iter().take(self.max_option_count).map(build_press_option).collect()
    }

    /// A file is offered only for the field that its task input names.
    fn build_upload_options(&self) -> Vec<QuestionOption> {
        let build_upload_option = |control: &Control| {
            let file = self.input.find_input(control)?.text.clone()?.into();
            Some(build_control_option(control, OptionValue::Act(Action::Upload { target: control.id, file })))
        };
        self.filter_controls(is_file_field)
            .into_iter()
            .filter_map(build_upload_option)
            .take(self.max_option_count)
            .collect()
    }

    fn build_url_options(&self) -> Vec<QuestionOption> {
        let trim_slash = |url: &'a str| url.trim_end_matches('/');
        let current_url = trim_slash(&self.input.observation.url);
        let others = self.input.urls.iter().enumerate().filter(|(_, url)| trim_slash(url) != current_url);
        let build_option = |(index, url): (usize, &String)| {
            QuestionOption::new(format!("address{index}"), url, OptionValue::Act(Action::Navigate { url: url.clone() }))
        };
        others.take(self.max_option_count).map(build_option).collect()
    }

    /// Offers each region that has off-screen controls, identified by one of its visible controls.
    fn build_scroll_question(&self) -> Option<Question> {
        let build_region_option = |region: Role| {
            let members = self.filter_controls(|control| control.region.as_ref() == Some(&region));
            let visible_member = members.iter().find(|control| !control.off_screen)?;
            let description = format!("The {region} that holds {}", visible_member.label());
            let has_off_screen_member = members.iter().any(|control| control.off_screen);
            has_off_screen_member
                .then(|| QuestionOption::new(region.as_str(), description, OptionValue::Control(visible_member.id)))
        };
        let page_option = QuestionOption::new("page", "The page as a whole", OptionValue::NoAction);
        let options = Vec::from_iter(
            [page_option].into_iter().chain(SCROLLABLE_ROLES.into_iter().filter_map(build_region_option)),
        );
        (options.len() > 1).then(|| operation::build_question(Topic::ScrollContainer, options))
    }
}

fn is_file_field(control: &Control) -> bool {
    control.kind == Some(InputKind::File)
}

fn find_key_names(goal: &str) -> impl Iterator<Item = &str> {
    let split_goal = || {
        goal.split_whitespace()
            .map(|word| word.trim_matches(|character: char| !character.is_alphanumeric()))
            .filter(|word| *word != "the")
    };
    let word_pairs = split_goal().zip(split_goal().skip(1)).filter(|(verb, _)| verb.eq_ignore_ascii_case("press"));
    word_pairs.map(|(_, key)| key).filter(|key| Key::parse(key).is_ok())
}

/// The option's name is the control's ID in the page text. Its value and state are already there, so they are omitted.
pub(super) fn build_control_option(control: &Control, value: OptionValue) -> QuestionOption {
    let name = truncate(if control.name.is_empty() { &control.hints } else { &control.name }, 120);
    let context = if control.context.is_empty() { &control.section } else { &control.context };
    let context = match (control.repeated || control.name.is_empty()) && !context.is_empty() {
        true => format!(" ({})", truncate(context, 120)),
        false => String::new(),
    };
    QuestionOption {
        name: format!("[{}]", control.id),
        description: format!("{} \"{name}\"{context}", control.role),
        short_description: format!("{}{context}", truncate(&name, 60)),
        value,
    }
}

pub(super) fn build_select_option(control: &Control, index: usize) -> QuestionOption {
    let label = &control.options[index].label;
    let list =
        build_control_option(control, OptionValue::Act(Action::Select { target: control.id, option: label.clone() }));
    let label = truncate(label, 120);
    QuestionOption {
        name: format!("{}.{index}", list.name),
        description: format!("{}: {label}", list.short_description),
        short_description: label,
        value: list.value,
    }
}
