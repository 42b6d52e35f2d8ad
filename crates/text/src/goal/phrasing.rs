//! Rewrites idioms into the form that the rest of the parser reads: a verb, its object, and prepositional phrases.

use crate::lexicon::Verb;
use crate::{Token, TokenKind, WordClass};

/// Rewrites `tokens`, which start with their verb, and returns the operation of the idiom that they are.
pub(super) fn rewrite_idiom(tokens: &mut Vec<Token>) -> Option<Verb> {
    let verb = tokens.first().filter(|verb| verb.kind == TokenKind::Word)?.normalized.clone();
    let to_index = tokens.iter().rposition(|token| token.is_word("to")).filter(|index| *index > 1);
    match verb.as_str() {
        "make" => insert_state_preposition(tokens, find_complement(tokens)?),
        // "Give ada the role Editor"
        "give"
            if !tokens.get(1)?.is(WordClass::Pronoun) && !tokens[1].is_indefinite_article() && to_index.is_none() =>
        {
            insert_state_preposition(tokens, (2..tokens.len() - 1).find(|index| tokens[*index].is_word("the"))?)
        }
        "promote" | "demote" => {
            tokens.remove(to_index?);
            insert_state_preposition(tokens, to_index?)
        }
        // "Move it to the trash" is "trash it".
        "move" => {
            let to_index = to_index?;
            let destination = tokens.last().filter(|it| WordClass::DisposalNoun.contains(&it.normalized))?;
            let verb = Token::new(&destination.normalized, TokenKind::Word, tokens[0].span.clone());
            tokens[to_index + 1..tokens.len() - 1].iter().all(Token::is_determiner).then_some(())?;
            tokens.truncate(to_index);
            tokens[0] = verb;
            tokens[0].as_verb()
        }
        // "Allow guests to comment" is a setting, and "Allow cookies" is a button.
        "allow" | "permit" | "require" => to_index.map(|_| Verb::Enable),
        _ => None,
    }
}

/// The index of the state in "make ada an editor" or "make issue 3 critical". "Make a list" has none.
fn find_complement(tokens: &[Token]) -> Option<usize> {
    let first = tokens.get(1).filter(|first| !first.is_indefinite_article() && !first.is_word("new"))?;
    if let Some(index) = (2..tokens.len() - 1).find(|index| tokens[*index].is_determiner()) {
        return (!tokens[index - 1].is(WordClass::Preposition) && !tokens[index - 1].is_word("of")).then_some(index);
    }
    let (last, object) = tokens[1..].split_last()?;
    let has_subject = object.iter().any(|token| !token.is_determiner() || token.is(WordClass::Pronoun));
    let is_state = last.kind == TokenKind::Word && !last.is_entity_noun() && !last.is_plural();
    let is_existing = first.is_determiner() || first.is_verbatim() || first.is_entity_noun() || object.len() == 1;
    (has_subject && is_state && is_existing && !object.iter().any(|token| token.is(WordClass::Preposition)))
        .then_some(tokens.len() - 1)
}

/// Puts "as" before the token at `index`, in place of any indefinite article.
fn insert_state_preposition(tokens: &mut Vec<Token>, index: usize) -> Option<Verb> {
    let start = tokens.get(index)?.span.start;
    let end = index + usize::from(tokens[index].is_indefinite_article());
    tokens.splice(index..end, [Token::new("as", TokenKind::Word, start..start)]);
    Some(Verb::Check)
}
