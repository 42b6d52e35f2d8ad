//! Splits the tokens of a goal into clauses, and resolves the references between them.

use super::clause::{Clause, find_verb_index, is_lead_in};
use crate::lexicon::Verb;
use crate::normalize::contains_phrase;
use crate::{Token, TokenKind, WordClass};

/// Rewrites each "and" that is inside `label` as "&", which does not separate clauses or phrases.
pub(super) fn protect_conjunctions(tokens: &mut [Token], label: &str) {
    for index in 1..tokens.len().saturating_sub(1) {
        let context = format!("{} and {}", tokens[index - 1].normalized, tokens[index + 1].normalized);
        if tokens[index].is_word("and") && contains_phrase(label, &context) {
            tokens[index].normalized = "&".to_owned();
        }
    }
}

/// The runs of `tokens` between clause separators. A run may be empty.
pub(super) fn split_clauses(tokens: &[Token]) -> Vec<&[Token]> {
    let mut clauses = Vec::new();
    let mut start = 0;
    for (index, token) in tokens.iter().enumerate() {
        let clause = &tokens[start..index];
        // "Under Settings > Privacy turn off tracking" starts with a path.
        let starts_path = is_path_separator(token)
            && clause.first().is_some_and(|first| first.is(WordClass::LocationPreposition))
            && find_verb_index(clause).is_none();
        let ends_path = start > 0
            && is_path_separator(&tokens[start - 1])
            && token.as_verb().is_some()
            && clause.last().is_some_and(Token::is_verbatim)
            && !token.is(WordClass::NounOrVerb)
            && index + 1 < tokens.len();
        if starts_path || ends_path || is_clause_separator(clause, token, &tokens[index + 1..]) {
            clauses.push(&clause[usize::from(starts_path)..]);
            start = index + usize::from(!ends_path);
        }
    }
    clauses.push(&tokens[start..]);
    clauses
}

fn is_path_separator(token: &Token) -> bool {
    token.kind == TokenKind::Punctuation && [">", "→", "->"].contains(&token.text.as_str())
}

fn is_clause_separator(clause: &[Token], token: &Token, rest: &[Token]) -> bool {
    if token.is_sentence_end() {
        // A sentence such as "The name is Ada" continues the preceding step.
        !rest.first().is_some_and(Token::is_determiner)
    } else if token.is_word(",") || token.is_word("and") {
        (find_verb_index(clause).is_some() || clause.first().is_some_and(|first| first.kind == TokenKind::Name))
            && (starts_step(rest) || is_navigation(clause) && starts_with_verb_and_value(rest))
    } else if is_path_separator(token) {
        // Each segment of a path such as "Settings > Privacy" is a step.
        let opens = |index: usize| matches!(clause[index].as_verb(), Some(Verb::Open | Verb::Click | Verb::Choose));
        clause.len() == 1 || clause.iter().all(Token::is_verbatim) || find_verb_index(clause).is_some_and(opens)
    } else if token.is_word("to") {
        starts_step(rest) && is_instrument_clause(clause)
    } else {
        token.is_word("then") || token.is_word("after that")
    }
}

fn starts_step(tokens: &[Token]) -> bool {
    let lead_in_count = tokens.iter().take_while(|token| is_lead_in(token) || token.is(WordClass::Negation)).count();
    let tokens = &tokens[lead_in_count..];
    let Some(first) = tokens.first() else { return false };
    let next = tokens.get(1);
    let has_object = next.is_some_and(|next| next.is_determiner() || next.is(WordClass::Pronoun));
    match first.as_verb() {
        Some(Verb::Type | Verb::Open) if next.is_some_and(|next| next.kind == TokenKind::Quoted) => true,
        Some(Verb::Type) if tokens.iter().take(6).any(|it| it.is_word("in") || it.is_word("into")) => true,
        Some(_) if first.is(WordClass::NounOrVerb) => has_object || next.is_none_or(|next| next.text == "."),
        Some(_) => !next.is_some_and(|next| next.is_word(":") || next.is_word("=") || next.is_word("is")),
        None if first.is(WordClass::LocationPreposition) => {
            let mut phrase = tokens.iter().take(6).take_while(|token| !token.is_word("and"));
            phrase.any(|token| token.as_verb().is_some_and(|verb| verb.sets_value() || verb == Verb::Click))
        }
        None if first.is(WordClass::Gesture) => true,
        None => first.kind == TokenKind::Word && first.is_content_word() && has_object,
    }
}

fn is_navigation(clause: &[Token]) -> bool {
    find_verb_index(clause).is_some_and(|index| matches!(clause[index].as_verb(), Some(Verb::Open | Verb::Find)))
}

/// Matches `comment "Thanks"`. After a command, the same words are a label and its value.
fn starts_with_verb_and_value(tokens: &[Token]) -> bool {
    matches!(tokens, [verb, value, ..]
        if verb.as_verb().is_some() && matches!(value.kind, TokenKind::Quoted | TokenKind::Literal))
}

/// Whether `clause` only says how to perform the next one, as in "use the search box to ...".
fn is_instrument_clause(clause: &[Token]) -> bool {
    find_verb_index(clause).is_some_and(|index| {
        clause[index].is_word("use")
            || clause[index].as_verb() != Some(Verb::Click) && is_unnamed_container(&clause[index + 1..])
    })
}

/// Whether `tokens` refer to several containers and name none of them, as "the tabs" does.
fn is_unnamed_container(tokens: &[Token]) -> bool {
    tokens.iter().any(|token| token.is(WordClass::ContainerNoun))
        && tokens.iter().all(|token| !token.is_content_word() && !token.is(WordClass::AllQuantifier))
}

/// Whether `clause` only introduces the next one: "use the menu", "fill in the form", "look through the tabs".
fn is_introductory(clause: &Clause) -> bool {
    let object = &clause.tokens[clause.verb_index.map_or(0, |index| index + 1)..];
    clause.verb_token().is_some_and(|verb| verb.is_word("use")) && !object.iter().any(Token::is_verbatim)
        || clause.verb == Verb::Type
            && object.last().is_some_and(|last| last.is_word("form"))
            && !object.iter().any(Token::is_content_word)
        || clause.verb == Verb::Find && object.is_empty()
        || !clause.verb.is_command() && is_unnamed_container(object)
}

/// Removes introductory clauses, and copies the referent of "find X" or "it" into the step that uses it.
pub(super) fn link_clauses(clauses: Vec<Clause>) -> Vec<Clause> {
    let mut steps: Vec<Clause> = Vec::new();
    let last_index = clauses.len().saturating_sub(1);
    for (index, mut clause) in clauses.into_iter().enumerate() {
        if index < last_index && is_introductory(&clause) {
            continue;
        }
        let has_pronoun = clause.tokens.iter().any(|token| token.is(WordClass::Pronoun));
        let has_own_subject = !has_pronoun && (clause.verb == Verb::Open || clause.verb.sets_value());
        let supplies_subject =
            |step: &mut Clause| step.verb == Verb::Find && (!has_own_subject || step.phrases.is_empty());
        if let Some(find_step) = steps.pop_if(supplies_subject) {
            clause.inherit_subject(&find_step);
            clause.text = format!("{} and {}", find_step.text, clause.text);
        } else if let Some(previous) = steps.last().filter(|it| it.verb != Verb::Copy && clause.has_pronoun_object()) {
            clause.inherit_subject(previous);
        }
        steps.push(clause);
    }
    // A "find" whose subject no later step uses is a search.
    steps.iter_mut().filter(|step| step.verb == Verb::Find).for_each(|step| step.verb = Verb::Search);
    steps
}
