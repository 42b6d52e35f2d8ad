//! Executes steps that name no control: pressing a key, opening a URL, scrolling, waiting and going back.

use pilothouse_core::{Action, ControlId, Direction, Key, is_same_name};
use pilothouse_text::lexicon::Verb;

use crate::context::{RuleContext, RuleResult};
use crate::features::Feature;
use crate::state::PlanState;

const MAX_WAIT_SECONDS: f64 = 30.0;

pub fn execute_direct_action(ctx: &RuleContext, state: &mut PlanState) -> Option<RuleResult> {
    if ctx.state.step.done {
        return None;
    }
    let tokens = &ctx.clause.tokens;
    let contains_any = |words: &[&str]| tokens.iter().any(|token| words.contains(&token.normalized.as_str()));
    let action = match ctx.clause.verb {
        Verb::Back => Action::Back,
        Verb::Scroll => {
            let direction = if contains_any(&["up", "top"]) { Direction::Up } else { Direction::Down };
            let remaining_distance =
                if direction == Direction::Up { ctx.page.observation.above } else { ctx.page.observation.below };
            if contains_any(&["top", "bottom", "end"]) && remaining_distance > 0 {
                return Some(RuleResult::act(Action::Scroll { direction, target: None }, Feature::LiteralAction));
            }
            Action::Scroll { direction, target: None }
        }
        Verb::Wait => {
            let seconds = tokens.iter().find_map(|token| token.as_number()).unwrap_or(1.0);
            Action::Wait { ms: (seconds.min(MAX_WAIT_SECONDS) * 1000.0) as u32 }
        }
        Verb::Click => build_key_press(ctx)?,
        Verb::Open => build_navigation(ctx)?,
        _ => return None,
    };
    state.step.done = true;
    state.step.consumed_tokens.extend(0..tokens.len());
    Some(RuleResult::act(action, Feature::LiteralAction))
}

fn build_key_press(ctx: &RuleContext) -> Option<Action<ControlId>> {
    let object = ctx.clause.phrases.first()?.range.clone();
    let words = object.map(|index| ctx.token(index)).filter(|token| !token.is_determiner() && !token.is_word("key"));
    let words: Vec<&str> = words.map(|token| token.text.as_str()).collect();
    let [word] = words[..] else { return None };
    let key = word.get(..1)?.to_uppercase() + &word[1..];
    let names_control = ctx.page.clickable().any(|control| is_same_name(&control.name, word));
    let has_press_verb = ctx.clause.verb_token().is_some_and(|verb| verb.is_word("press") || verb.is_word("hit"));
    let could_be_button = ["Delete", "Home", "End"].contains(&key.as_str()) && !ctx.clause.text.contains("key");
    (has_press_verb && !names_control && !could_be_button && key.len() > 1 && Key::parse(&key).is_ok())
        .then_some(Action::Press { key })
}

fn build_navigation(ctx: &RuleContext) -> Option<Action<ControlId>> {
    let strip_scheme = |url: &str| url.rsplit("://").next().unwrap_or(url).trim_end_matches('/').to_owned();
    let mentioned_urls: Vec<String> =
        ctx.remaining_tokens().map(|index| strip_scheme(&ctx.token(index).text)).collect();
    let url = ctx.input.urls.iter().find(|url| mentioned_urls.contains(&strip_scheme(url)))?;
    Some(Action::Navigate { url: url.clone() })
}
