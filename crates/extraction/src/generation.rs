//! Text model requests for extraction. The model cites blocks by ID; this module copies the quotes and validates the
//! reply.

use std::collections::HashSet;

use pilothouse_core::truncate;
use pilothouse_decider::{CallLog, DecideError, TextModel};
use pilothouse_text::goal::{Question, QuestionKind};
use pilothouse_text::quantity::{DecimalSeparator, Quantity, parse_quantities};
use pilothouse_text::{Token, split_words};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::finding::{Claim, Finding, Quote};
use super::lists::{AggregationRow, Assessment, ListResult, reduce};
use super::page::Page;
use super::verifier::{Choice, LIST_INSTRUCTIONS};

/// The maximum size of the page text in one request.
const MAX_CHUNK_BYTES: usize = 24_000;
const MAX_BLOCK_LENGTH: usize = 4000;
const MAX_CLAIM_COUNT: usize = 12;

// The names and doc comments of these reply types are part of the prompt.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Claims {
    /// Empty when the blocks do not hold the answer.
    claims: Vec<CitedClaim>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct CitedClaim {
    /// One sentence, with names and numbers as the blocks write them.
    text: String,
    /// The ids of the blocks that state it.
    blocks: Vec<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Records {
    /// Whether the blocks hold the list that the question is about, even if no record of it qualifies.
    has_list: bool,
    records: Vec<CitedRecord>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct CitedRecord {
    block: String,
    /// The record's name, copied from the block.
    label: String,
    /// What is added or compared, copied from the block with its unit. Empty for a count or a list.
    value: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ChosenList {
    /// The index in `lists`, or null if none of them holds the records.
    index: Option<usize>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Data {
    /// JSON text that fits `schema`.
    json: String,
}

/// The blocks of one request. A block ID is valid only for that request.
struct PromptBlocks(Vec<Quote>);

impl PromptBlocks {
    fn to_json(&self) -> Value {
        Value::from_iter(
            self.0
                .iter()
                .enumerate()
                .map(|(index, quote)| (format!("b{index}"), truncate(&quote.text, MAX_BLOCK_LENGTH))),
        )
    }

    fn get(&self, id: &str) -> Option<&Quote> {
        self.0.get(id.strip_prefix('b')?.parse::<usize>().ok()?)
    }

    /// A claim may use the names and numbers of `allowed_text` without a quote.
    fn validate_claims(&self, cited: Vec<CitedClaim>, allowed_text: &str) -> Result<Vec<Claim>, &'static str> {
        let validate = |CitedClaim { text, blocks }| {
            let quotes: Option<Vec<Quote>> = blocks.iter().map(|id: &String| self.get(id).cloned()).collect();
            let quotes = quotes.ok_or("cites a block that was not in the request")?;
            match is_grounded(&text, &quotes, allowed_text) {
                _ if quotes.is_empty() => Err("makes a claim that cites nothing"),
                true => Ok(Claim { text: truncate(&text, 1000), quotes }),
                false => Err("returns a name or a number that is not in its quotes"),
            }
        };
        cited.into_iter().take(MAX_CLAIM_COUNT).map(validate).collect()
    }
}

/// Whether every number and name in `text` occurs in `quotes` or `allowed_text`.
fn is_grounded(text: &str, quotes: &[Quote], allowed_text: &str) -> bool {
    let source = Vec::from_iter(quotes.iter().map(|quote| quote.text.as_str()).chain([allowed_text])).join("\n");
    let decimal_separator = DecimalSeparator::detect([source.as_str()], "");
    let (source_words, source_quantities) = (split_words(&source), parse_quantities(&source, decimal_separator));
    let numbers = parse_quantities(text, decimal_separator);
    let is_in_source = |word: &Token| source_words.contains(word);
    let is_sourced = |word: &Token| match numbers.iter().find(|quantity| quantity.span.contains(&word.span.start)) {
        Some(quantity) => source_quantities.iter().any(|other| {
            other.written_value == quantity.written_value || quantity.is_year() && other.value.floor() == quantity.value
        }),
        None => {
            let starts_sentence = word.span.start == 0 || text[..word.span.start].ends_with(". ");
            is_in_source(word)
                || !word.normalized.contains(char::is_numeric) && (!word.is_capitalized() || starts_sentence)
        }
    };
    split_words(text).iter().all(is_sourced)
}

fn collect_quotes(page: &Page) -> impl Iterator<Item = Quote> {
    page.content.blocks.iter().map(|block| Quote::from_block(&page.content.url, block))
}

fn estimate_size(quote: &Quote) -> usize {
    quote.text.len().min(MAX_BLOCK_LENGTH) + 10
}

fn note_rejection<T>(result: Result<T, &str>, call_log: &mut CallLog) -> Option<T> {
    result.map_err(|error| call_log.notes.push(format!("The text model {error}, so its reply was rejected."))).ok()
}

/// The blocks of `page` in their order. A page over `max_bytes` is reduced to those that share the most terms with
/// `question`.
pub(super) fn select_relevant_blocks(question: &Question, page: &Page, max_bytes: usize) -> Vec<Quote> {
    let mut ranked = Vec::from_iter(collect_quotes(page).enumerate());
    ranked.sort_by_cached_key(|(_, quote)| {
        let words = split_words(&quote.text);
        question.terms.iter().filter(|term| !term.word.has_synonym_in(&words)).count()
    });
    let mut byte_count = 0;
    ranked.retain(|(_, quote)| {
        let fits = byte_count + estimate_size(quote) <= max_bytes;
        byte_count += if fits { estimate_size(quote) } else { 0 };
        fits
    });
    ranked.sort_by_key(|(index, _)| *index);
    ranked.into_iter().map(|(_, quote)| quote).collect()
}

/// Requests claims that answer `question`.
pub(super) async fn generate_claims(
    model: &TextModel,
    question: &Question,
    page: &Page,
    call_log: &mut CallLog,
) -> Result<Vec<Claim>, DecideError> {
    let prompt_blocks = PromptBlocks(select_relevant_blocks(question, page, model.size_limit().scale(MAX_CHUNK_BYTES)));
    let instructions =
        "Answer `question` from `blocks` alone, in as few claims as it takes. Do not count, add or guess.";
    let payload = json!({"question": question.text, "title": page.content.title, "blocks": prompt_blocks.to_json()});
    let Some(Claims { claims }) = model.generate(instructions, &payload, call_log).await? else {
        return Ok(Vec::new());
    };
    Ok(note_rejection(
        prompt_blocks.validate_claims(claims, &format!("{} {}", question.text, page.content.title)),
        call_log,
    )
    .unwrap_or_default())
}

/// Asks which of the list `descriptions` holds the records that `question` is about.
pub(super) async fn choose_list(
    model: &TextModel,
    question: &Question,
    page: &Page,
    descriptions: &[String],
    call_log: &mut CallLog,
) -> Result<Choice, DecideError> {
    let payload = json!({"question": question.text, "page": page.describe(), "lists": descriptions});
    Ok(match model.generate(LIST_INSTRUCTIONS, &payload, call_log).await? {
        Some(ChosenList { index: Some(index) }) if index < descriptions.len() => Choice::Chosen(index),
        Some(ChosenList { index: None }) => Choice::Absent,
        _ => Choice::Unsure,
    })
}

/// Asks the model for the matching records and aggregates them. One invalid record rejects the whole result.
pub(super) async fn evaluate_cited_records(
    model: &TextModel,
    question: &Question,
    pages: &[Page],
    call_log: &mut CallLog,
) -> Result<Option<ListResult>, DecideError> {
    let instructions = "List every record in `blocks` that `question` counts, adds, compares or lists, leaving \
        out those that fail its conditions. Do not work out the answer.";
    let mut found = Vec::new();
    let mut pages_with_list = 0;
    for page in pages {
        let mut byte_count = 0;
        let chunked_quotes = Vec::from_iter(collect_quotes(page).map(|quote| {
            byte_count += estimate_size(&quote);
            (byte_count / model.size_limit().scale(MAX_CHUNK_BYTES), quote)
        }));
        let mut page_has_list = false;
        for chunk in chunked_quotes.chunk_by(|a, b| a.0 == b.0) {
            let prompt_blocks = PromptBlocks(chunk.iter().map(|(_, quote)| quote.clone()).collect());
            let payload = json!({"question": question.text, "blocks": prompt_blocks.to_json()});
            let Some(Records { has_list, mut records }) = model.generate(instructions, &payload, call_log).await?
            else {
                return Ok(None);
            };
            page_has_list |= has_list;
            let mut seen = HashSet::new();
            records.retain(|record| seen.insert((record.block.clone(), record.label.clone())));
            let validated: Result<Vec<_>, _> = records
                .into_iter()
                .map(|record| validate_record(record, &prompt_blocks, page.decimal_separator, question.kind))
                .collect();
            let Some(validated) = note_rejection(validated, call_log) else { return Ok(None) };
            found.extend(validated);
        }
        pages_with_list += usize::from(page_has_list);
    }
    let rows = found.iter().map(|(label, quote, value)| AggregationRow {
        label: label.clone(),
        quote,
        record: None,
        value: value.as_ref().map(|value| (quote.text.as_str(), value)),
    });
    let finding = (!found.is_empty()).then(|| reduce(question.kind, question.ranks.clone(), rows.collect()));
    let get_max_list_length = |page: &Page| page.lists.iter().map(|list| list.records.len()).max().unwrap_or(0);
    let record_count = pages.iter().map(get_max_list_length).sum::<usize>().max(found.len());
    Ok(finding.map(|finding| ListResult {
        finding,
        assessment: Assessment::Identified,
        is_final: false,
        shape: None,
        record_count,
        page_count: pages_with_list,
    }))
}

/// Finds the label and value of `record` in the block that it cites, so that the value comes from the page.
fn validate_record(
    record: CitedRecord,
    prompt_blocks: &PromptBlocks,
    decimal_separator: DecimalSeparator,
    kind: QuestionKind,
) -> Result<(String, Quote, Option<Quantity>), &'static str> {
    let quote = prompt_blocks.get(&record.block).ok_or("cites a block that was not in the request")?;
    let mismatch_error = "returns a record that is not in the cited block";
    if record.label.is_empty() || !quote.text.contains(&record.label) {
        return Err(mismatch_error);
    }
    if matches!(kind, QuestionKind::Count | QuestionKind::List) {
        return Ok((record.label, quote.clone(), None));
    }
    let claimed = parse_quantities(&record.value, decimal_separator);
    let mut actual = parse_quantities(&quote.text, decimal_separator).into_iter();
    let value = actual
        .find(|actual| claimed.first().is_some_and(|claimed| claimed.written_value == actual.written_value))
        .ok_or(mismatch_error)?;
    Ok((record.label, quote.clone(), Some(value)))
}

/// Asks the model to combine `findings`. Each is sent as one block, and a claim inherits the quotes of those it cites.
pub(super) async fn compose_answer(
    model: &TextModel,
    goal: &str,
    findings: &[(&Question, &Finding)],
    call_log: &mut CallLog,
) -> Result<Option<Vec<Claim>>, DecideError> {
    let to_block = |(question, finding): &(&Question, &Finding)| {
        Quote::from_text("", &format!("{} {}", question.text, finding.text()))
    };
    let prompt_blocks = PromptBlocks(findings.iter().map(to_block).collect());
    let instructions = "Each of `blocks` is a question and its verified answer. Write the reply to `goal` from \
        them, using every block.";
    let Some(Claims { claims }) =
        model.generate(instructions, &json!({"goal": goal, "blocks": prompt_blocks.to_json()}), call_log).await?
    else {
        return Ok(None);
    };
    let is_cited = |claims: &[Claim], block: &Quote| claims.iter().any(|claim| claim.quotes.contains(block));
    let require_all_blocks = |claims: Vec<Claim>| {
        if prompt_blocks.0.iter().all(|block| is_cited(&claims, block)) {
            Ok(claims)
        } else {
            Err("omits part of the answer")
        }
    };
    let attach_page_quotes = |claim: Claim| {
        let used = findings.iter().zip(&prompt_blocks.0).filter(|(_, block)| claim.quotes.contains(block));
        Claim { quotes: used.flat_map(|((_, finding), _)| finding.quotes().cloned()).collect(), text: claim.text }
    };
    Ok(note_rejection(prompt_blocks.validate_claims(claims, goal).and_then(require_all_blocks), call_log)
        .map(|claims| claims.into_iter().map(attach_page_quotes).collect()))
}

/// Asks the model for data that matches `schema`. Every string and number must occur in `claims` or their quotes.
pub(super) async fn generate_data(
    model: &TextModel,
    schema: &Value,
    claims: &[Claim],
    call_log: &mut CallLog,
) -> Result<Option<Value>, DecideError> {
    let answer = Vec::from_iter(claims.iter().map(|claim| claim.text.as_str())).join("\n");
    let prompt_blocks = PromptBlocks(claims.iter().flat_map(|claim| claim.quotes.clone()).collect());
    let instructions = "Put `answer` and its `blocks` in the shape of `schema`. Copy every value from them.";
    let payload = json!({"schema": schema, "answer": answer, "blocks": prompt_blocks.to_json()});
    let Some(Data { json }) = model.generate(instructions, &payload, call_log).await? else { return Ok(None) };
    let source =
        format!("{answer}\n{}", Vec::from_iter(prompt_blocks.0.iter().map(|quote| quote.text.as_str())).join("\n"));
    let numbers = Vec::from_iter(
        parse_quantities(&source, DecimalSeparator::detect([source.as_str()], ""))
            .iter()
            .map(|quantity| quantity.written_value),
    );
    let data = serde_json::from_str(&json).map_err(|_| "returns data that is not JSON");
    let validated = data.and_then(|data| {
        if is_copied(&data, &source.to_lowercase(), &numbers) {
            Ok(data)
        } else {
            Err("returns a value that is not in the quotes")
        }
    });
    Ok(note_rejection(validated, call_log))
}

fn is_copied(value: &Value, source: &str, numbers: &[f64]) -> bool {
    match value {
        Value::String(text) => source.contains(&text.to_lowercase()),
        Value::Number(number) => number.as_f64().is_some_and(|number| numbers.contains(&number)),
        Value::Array(items) => items.iter().all(|item| is_copied(item, source, numbers)),
        Value::Object(fields) => fields.values().all(|field| is_copied(field, source, numbers)),
        Value::Bool(_) | Value::Null => true,
    }
}
