//! The goal parser. It splits a goal into steps, each a verb with its phrases, and the questions that follow them.
//!
//! The grammar does not decide which words are a label and which are a value: it lists the candidates.

mod clause;
mod intent;
mod phrasing;
mod question;
mod question_phrases;
mod question_splitter;
mod step_splitter;
mod value_candidates;
mod value_spans;

use std::collections::BTreeSet;

pub use clause::{Clause, Phrase};
pub use intent::{Qualifier, Reference, ReferenceKind};
pub use question::{Comparison, Question, QuestionKind, QuestionTerm, StateFilter};
use question_splitter::{split_off_questions, trim_connectors};
use step_splitter::{link_clauses, protect_conjunctions, split_clauses};
pub use value_candidates::{LabelRelation, ValueCandidate, find_value_candidates};
pub use value_spans::{SpanRank, ValueSpan, find_value_spans};

use crate::normalize::{contains_phrase, normalize};
use crate::similarity::Term;
use crate::tokenizer::{merge_compounds, tokenize};
use crate::{Token, WordClass, split_words};

/// The maximum length of `Goal::actions`. The last action includes the rest of the text.
pub const MAX_ACTION_COUNT: usize = 8;

#[derive(Debug, Default)]
pub struct Goal {
    /// The text before the questions, or `None` if the goal is only questions.
    pub action_text: Option<String>,
    /// The clauses of `action_text` that request something.
    pub steps: Vec<Clause>,
    /// `action_text`, split before each clause that starts with an `ActionVerb`. Unlike `steps`, it omits no clause.
    pub actions: Vec<String>,
    pub questions: Vec<Question>,
    /// Whether `action_text` says not to submit or save.
    pub forbids_submit: bool,
}

impl Goal {
    /// Only the questions that end `text` become `questions`. A question that an instruction follows is a step.
    pub fn parse(text: &str) -> Self {
        let (action_text, questions) = split_off_questions(text);
        if action_text.is_empty() && !questions.is_empty() {
            return Self { questions, ..Self::default() };
        }
        Self { questions, ..Self::parse_instructions(action_text, &BTreeSet::new()) }
    }

    /// Parses all of `text` as steps, including any question. An "and" inside one of `labels`, which are normalized,
    /// does not end a step.
    pub fn parse_instructions(text: &str, labels: &BTreeSet<String>) -> Self {
        let mut tokens = merge_compounds(text, &tokenize(text));
        labels.iter().for_each(|label| protect_conjunctions(&mut tokens, label));
        let clauses = split_clauses(&tokens);
        Self {
            action_text: Some(text.to_owned()),
            actions: group_actions(text, &clauses),
            steps: link_clauses(clauses.iter().filter_map(|tokens| Clause::parse(text, tokens)).collect()),
            questions: Vec::new(),
            forbids_submit: tokens.windows(2).any(|pair| pair[0].is(WordClass::Negation) && is_submit_verb(&pair[1])),
        }
    }
}

/// Whether `label` contains "and" and occurs in `goal`, so that `Goal::parse_instructions` needs it in `labels`.
pub fn is_conjoined_label(goal: &str, label: &str) -> bool {
    label.contains(" and ") && contains_phrase(&normalize(goal), &normalize(label))
}

fn is_submit_verb(token: &Token) -> bool {
    let verbs = ["submit", "save"].map(Term::new);
    token.terms().iter().any(|term| verbs.iter().any(|verb| verb.get_similarity(term) > 0.8))
}

fn group_actions(text: &str, clauses: &[&[Token]]) -> Vec<String> {
    let first_words = clauses.iter().filter_map(|tokens| tokens.iter().find(|token| !clause::is_lead_in(token)));
    let is_action_verb =
        |token: &&Token| split_words(&token.text).first().is_some_and(|word| WordClass::ActionVerb.matches_word(word));
    let starts = first_words.skip(1).filter(is_action_verb).map(|verb| verb.span.start);
    // "Use the box to enter 5" is one action.
    let starts = starts.filter(|start| !text[..*start].ends_with(" to ")).take(MAX_ACTION_COUNT - 1);
    let offsets = Vec::from_iter([0].into_iter().chain(starts).chain([text.len()]));
    let actions = offsets.windows(2).map(|pair| trim_connectors(&text[pair[0]..pair[1]]));
    actions.filter(|action| !action.is_empty()).map(str::to_owned).collect()
}
