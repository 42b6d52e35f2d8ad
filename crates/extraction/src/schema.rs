//! Builds data for a JSON Schema from findings, and validates it.

use std::fmt;
use std::sync::Arc;

use pilothouse_text::{Token, WordClass, split_words};
use serde_json::{Map, Value};

use super::finding::Finding;
use super::lists::{Record, get_field};

const SCHEMA_URI: &str = "urn:pilothouse:schema";
/// Limits the recursion for a self-referential schema.
const MAX_DEPTH: usize = 6;

#[derive(Clone)]
pub struct Schema(Arc<CompiledSchema>);

struct CompiledSchema {
    json: Value,
    schemas: boon::Schemas,
    root: boon::SchemaIndex,
}

impl fmt::Debug for Schema {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Schema({})", self.0.json)
    }
}

impl Schema {
    /// Compiles the JSON Schema in `text`. An external `$ref` is an error.
    pub fn parse(text: &str) -> Result<Self, String> {
        let json: Value = serde_json::from_str(text).map_err(|error| format!("The schema is not JSON: {error}."))?;
        let (mut compiler, mut schemas) = (boon::Compiler::new(), boon::Schemas::new());
        compiler.use_loader(Box::new(boon::SchemeUrlLoader::new()));
        let format_error = |error| format!("The schema is not valid JSON Schema: {error:#}");
        compiler.add_resource(SCHEMA_URI, json.clone()).map_err(format_error)?;
        let root = compiler.compile(SCHEMA_URI, &mut schemas).map_err(format_error)?;
        Ok(Self(Arc::new(CompiledSchema { json, schemas, root })))
    }

    pub(super) fn json(&self) -> &Value {
        &self.0.json
    }

    pub(super) fn validate(&self, data: Value) -> Result<Value, String> {
        let error = self.0.schemas.validate(&data, self.0.root).err().map(|error| {
            let root_cause = std::iter::successors(Some(&error), |error| error.causes.first()).last();
            root_cause.unwrap_or(&error).to_string()
        });
        error.map_or(Ok(data), Err)
    }

    /// Fills each property from a record's column, from `find_fact`, or with the answer itself.
    pub(super) fn build_data(
        &self,
        findings: &[&Finding],
        find_fact: &mut dyn FnMut(&str) -> Option<Finding>,
    ) -> Value {
        DataBuilder { root: &self.0.json, findings, find_fact, unused_findings: findings.iter() }
            .build_value(&self.0.json, "", None, MAX_DEPTH)
            .unwrap_or_default()
    }
}

struct DataBuilder<'a> {
    root: &'a Value,
    findings: &'a [&'a Finding],
    find_fact: &'a mut dyn FnMut(&str) -> Option<Finding>,
    /// The findings that are not assigned to a property yet.
    unused_findings: std::slice::Iter<'a, &'a Finding>,
}

impl<'a> DataBuilder<'a> {
    fn build_value(
        &mut self,
        schema: &'a Value,
        name: &str,
        record: Option<&'a Record>,
        depth: usize,
    ) -> Option<Value> {
        let depth = depth.checked_sub(1)?;
        let referenced = schema["$ref"].as_str().and_then(|pointer| self.root.pointer(pointer.strip_prefix('#')?));
        if let Some(inner) = referenced.or(schema["anyOf"].get(0)) {
            return self.build_value(inner, name, record, depth);
        }
        let allows_type = |kind: &str| {
            schema["type"] == kind || schema["type"].as_array().is_some_and(|kinds| kinds.contains(&kind.into()))
        };
        let mut records = self.findings.iter().flat_map(|finding| &finding.records);
        if allows_type("array") && record.is_none() {
            return Some(
                records.filter_map(|record| self.build_value(&schema["items"], "", Some(record), depth)).collect(),
            );
        }
        if let Some(properties) = schema["properties"].as_object() {
            let filled = properties
                .iter()
                .filter_map(|(name, schema)| Some((name.clone(), self.build_value(schema, name, record, depth)?)));
            return Some(Map::from_iter(filled).into());
        }
        let phrase = split_identifier(name);
        let name = split_words(&phrase);
        let is_numeric = allows_type("number") || allows_type("integer");
        let only_record = records.next().filter(|_| records.next().is_none());
        let is_result_property = record.is_none() && is_result_name(&name);
        let in_record = record
            .or(only_record)
            .filter(|_| !is_result_property)
            .and_then(|record| get_field(record, &name, is_numeric, allows_type("boolean")));
        let value = in_record.or_else(|| {
            let finding = record.is_none().then(|| self.get_finding(&phrase, is_result_property))??;
            let text = split_words(&finding.text());
            let boolean_word = text
                .first()
                .filter(|word| WordClass::TrueValue.matches_word(word) || WordClass::FalseValue.matches_word(word));
            match (is_numeric, allows_type("boolean")) {
                (true, _) => finding.number.map(Value::from),
                (_, true) => boolean_word.map(|word| WordClass::TrueValue.matches_word(word).into()),
                _ => Some(finding.text().into()),
            }
        });
        // Within a record, an array is one cell that lists several things.
        let value = match value {
            Some(Value::String(cell)) if allows_type("array") => Some(cell.split([',', ';']).map(str::trim).collect()),
            other => other,
        };
        let integer =
            value.as_ref().and_then(Value::as_f64).filter(|number| number.fract() == 0.0 && number.abs() < 1e15);
        integer.map(|number| Value::from(number as i64)).or(value).or(allows_type("null").then_some(Value::Null))
    }

    /// The answer for a result property, or else the fact called `name`. As a fallback, findings are assigned to
    /// properties in order.
    fn get_finding(&mut self, name: &str, is_result_property: bool) -> Option<Finding> {
        let clone_finding = |finding: &&Finding| (*finding).clone();
        if is_result_property && !self.findings.is_empty() {
            return self.unused_findings.next().or(self.findings.first()).map(clone_finding);
        }
        let is_in_order = self.root["properties"].as_object().is_none_or(|all| all.len() == self.findings.len());
        let next = if is_in_order { self.unused_findings.next() } else { None };
        (self.find_fact)(name).or(next.map(clone_finding))
    }
}

fn is_result_name(name: &[Token]) -> bool {
    name.is_empty()
        || [WordClass::ResultNoun, WordClass::CountCue, WordClass::TotalCue, WordClass::AverageCue]
            .iter()
            .any(|class| class.occurs_in(name))
}

/// Converts `unitPrice` and `unit_price` to "unit price".
fn split_identifier(name: &str) -> String {
    let mut phrase = String::new();
    for character in name.chars() {
        if character.is_uppercase() && phrase.ends_with(char::is_lowercase) {
            phrase.push(' ');
        }
        phrase.extend(if character == '_' { ' ' } else { character }.to_lowercase());
    }
    phrase
}
