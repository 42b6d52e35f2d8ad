//! Extracts a request's effective method, and the RPC, GraphQL and SQL operations that it names.

use std::fmt;

use apollo_parser::{Parser, cst};
use serde_json::Value;
use url::Url;

use super::RawRequest;

/// A larger body is an upload. It is not parsed, so its effect is judged by its method and its URL.
const MAX_BODY_BYTES: usize = 4 << 20;
const MAX_NAME_LENGTH: usize = 100;
const MAX_GRAPHQL_DEPTH: usize = 64;
/// An object with more keys is a whole record, which also has the values that did not change.
const MAX_SOLE_KEY_COUNT: usize = 2;
const OVERRIDE_HEADERS: [&str; 3] = ["x-http-method-override", "x-http-method", "x-method-override"];
const OPERATION_HEADERS: [&str; 2] = ["soapaction", "x-amz-target"];
const OPERATION_KEYS: [&str; 13] = [
    "method",
    "action",
    "op",
    "operation",
    "cmd",
    "command",
    "do",
    "task",
    "act",
    "intent",
    "procedure",
    "func",
    "verb",
];
const WRITING_STATEMENTS: [&str; 9] =
    ["delete from", "drop ", "truncate ", "alter ", "update ", "insert into", "replace into", "grant ", "revoke "];

pub(super) enum Operation {
    /// A top-level field of a GraphQL query or subscription.
    Query(String),
    /// A top-level field of a GraphQL mutation.
    Mutation(String),
    /// An RPC method.
    Call(String),
    /// A key such as `action`, and its value.
    Parameter(String, String),
    /// The verb of an SQL statement that writes.
    Statement(String),
}

impl fmt::Display for Operation {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Query(name) | Self::Mutation(name) | Self::Call(name) | Self::Statement(name) => name.fmt(formatter),
            Self::Parameter(key, value) => write!(formatter, "{key}={value}"),
        }
    }
}

pub(super) struct ParsedRequest {
    /// After any override.
    pub method: String,
    pub operations: Vec<Operation>,
    /// The keys of a JSON body that sets at most `MAX_SOLE_KEY_COUNT` values.
    pub sole_keys: Vec<String>,
    pub is_analytics_event: bool,
}

impl ParsedRequest {
    pub fn new(request: &RawRequest, url: &Url) -> Self {
        let method = request.method.to_uppercase();
        let mut parsed = Self { method, operations: Vec::new(), sole_keys: Vec::new(), is_analytics_event: false };
        let mut content_type = "";
        for (name, value) in request.headers.iter().map(|(name, value)| (name.to_lowercase(), *value)) {
            match name.as_str() {
                "content-type" => content_type = value,
                name if OVERRIDE_HEADERS.contains(&name) => parsed.override_method(value),
                name if OPERATION_HEADERS.contains(&name) => {
                    parsed.add_call(value.trim_matches('"').rsplit(['/', '#']).next().unwrap_or(value));
                }
                _ => {}
            }
        }
        url.query_pairs().for_each(|(key, value)| parsed.add_pair(&key, &value));
        if request.body.len() <= MAX_BODY_BYTES {
            parsed.add_body(request.body.trim_start_matches('\u{feff}').trim(), content_type);
        }
        parsed
    }

    pub fn is_safe_method(&self) -> bool {
        matches!(self.method.as_str(), "GET" | "HEAD" | "OPTIONS" | "QUERY" | "PROPFIND" | "REPORT")
    }

    /// An override never makes a request safer, since a server may ignore it.
    fn override_method(&mut self, method: &str) {
        let method = method.trim().to_uppercase();
        if self.method != "DELETE" && matches!(method.as_str(), "DELETE" | "PUT" | "PATCH") {
            self.method = method;
        }
    }

    /// A page often sends JSON as `text/plain`, so the body's syntax counts for more than `content_type`.
    fn add_body(&mut self, body: &str, content_type: &str) {
        // Socket.IO puts a packet type before its JSON.
        let json = serde_json::from_str::<Value>(body.trim_start_matches(|c: char| c.is_ascii_digit()));
        if let Ok(json) = json {
            self.add_json(&json);
        } else if let Some((_, boundary)) = content_type.split_once("boundary=") {
            for part in body.split(&format!("--{}", boundary.trim_matches('"'))) {
                let Some((headers, value)) = part.split_once("\r\n\r\n") else { continue };
                let name = headers.split_once(" name=\"").and_then(|(_, rest)| rest.split('"').next());
                self.add_pair(name.unwrap_or_default(), value.trim_end());
            }
        } else if let Some((_, rest)) = body.split_once("<methodName>") {
            self.add_call(rest.split('<').next().unwrap_or_default().trim());
        } else if content_type.contains("graphql") {
            self.add_pair("query", body);
        } else {
            form_urlencoded::parse(body.as_bytes()).for_each(|(key, value)| self.add_pair(&key, &value));
        }
    }

    fn add_json(&mut self, json: &Value) {
        match json {
            // A batch. An entry that names no operation is unknown, even if the others are queries.
            Value::Array(entries) if entries.iter().all(Value::is_object) => {
                let unnamed_count = entries.iter().filter(|entry| !self.add_object(entry)).count();
                if (1..entries.len()).contains(&unnamed_count) {
                    self.add_call("unnamed");
                }
            }
            Value::Array(entries) => entries[0].as_str().into_iter().for_each(|event| self.add_call(event)),
            Value::Object(object) => {
                self.add_object(json);
                let values = object.values().next().and_then(Value::as_object).filter(|_| object.len() == 1);
                let keys: Vec<_> = values.unwrap_or(object).keys().filter(|key| !is_identifier_key(key)).collect();
                if keys.len() <= MAX_SOLE_KEY_COUNT {
                    self.sole_keys = keys.into_iter().filter(|key| is_name(key)).cloned().collect();
                }
                self.is_analytics_event = matches!(json["type"].as_str(), Some("pageview" | "track"))
                    || (json["type"] == "event" && json["payload"]["website"].is_string());
            }
            _ => {}
        }
    }

    /// Returns whether `json` names an operation.
    fn add_object(&mut self, json: &Value) -> bool {
        let count = self.operations.len();
        // Some JSON-RPC servers have one method, `call`, and name the operation in its parameters.
        let object = if json["method"] == "call" && json["params"].is_object() { &json["params"] } else { json };
        for (key, value) in object.as_object().into_iter().flatten() {
            value.as_str().into_iter().for_each(|value| self.add_pair(key, value));
        }
        // A persisted GraphQL operation has a name but no document.
        if let Some(name) = json["operationName"].as_str().filter(|_| self.operations.len() == count) {
            self.add_call(name);
        }
        self.operations.len() > count
    }

    fn add_pair(&mut self, key: &str, value: &str) {
        if key == "_method" {
            self.override_method(value);
        } else if matches!(key, "query" | "sql" | "statement") {
            self.operations.extend(parse_graphql(value).unwrap_or_else(|| find_writing_statements(value)));
        } else if key == "method" {
            self.add_call(value);
        } else if is_operation_key(key) && is_name(value) {
            self.operations.push(Operation::Parameter(key.to_owned(), value.to_owned()));
        }
    }

    fn add_call(&mut self, name: &str) {
        self.operations.extend(is_name(name).then(|| Operation::Call(name.to_owned())));
    }
}

/// Whether `key` is like `action`, `_action` or `@action`.
pub(super) fn is_operation_key(key: &str) -> bool {
    OPERATION_KEYS.iter().any(|known| key.trim_start_matches(['_', '@']).eq_ignore_ascii_case(known))
}

fn is_identifier_key(key: &str) -> bool {
    let lowercase = key.to_lowercase();
    lowercase == "id" || key.ends_with("Id") || lowercase.ends_with("_id") || lowercase.contains("csrf")
}

/// Whether `text` is an identifier, and not text that a user typed.
fn is_name(text: &str) -> bool {
    text.len() <= MAX_NAME_LENGTH
        && text.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && text.chars().all(|c| c.is_ascii_alphanumeric() || "_-.:/".contains(c))
}

/// The top-level fields of every operation in `document`. `None` if it is not GraphQL.
fn parse_graphql(document: &str) -> Option<Vec<Operation>> {
    if !document.contains('{') {
        return None;
    }
    let tree = Parser::new(document).recursion_limit(MAX_GRAPHQL_DEPTH).parse();
    let (mut operations, mut fragment_fields, mut has_mutation_spread) = (Vec::new(), Vec::new(), false);
    for definition in tree.document().definitions() {
        match definition {
            cst::Definition::OperationDefinition(operation) => {
                let is_mutation = operation.operation_type().is_some_and(|kind| kind.mutation_token().is_some());
                let (fields, has_spread) = list_fields(operation.selection_set());
                has_mutation_spread |= is_mutation && has_spread;
                let fields = if fields.is_empty() { vec!["unnamed".to_owned()] } else { fields };
                let build_operation = if is_mutation { Operation::Mutation } else { Operation::Query };
                operations.extend(fields.into_iter().map(build_operation));
            }
            cst::Definition::FragmentDefinition(fragment) => {
                fragment_fields.extend(list_fields(fragment.selection_set()).0)
            }
            _ => {}
        }
    }
    if has_mutation_spread {
        operations.extend(fragment_fields.into_iter().map(Operation::Mutation));
    }
    // What the parser could not read is not known to be a query.
    if tree.errors().len() > 0 {
        operations.retain(|operation| matches!(operation, Operation::Mutation(_)));
    }
    Some(operations).filter(|operations| !operations.is_empty())
}

/// The names of the fields in `selections`, and whether it also spreads a named fragment.
fn list_fields(selections: Option<cst::SelectionSet>) -> (Vec<String>, bool) {
    let (mut fields, mut has_spread) = (Vec::new(), false);
    for selection in selections.iter().flat_map(cst::SelectionSet::selections) {
        match selection {
            cst::Selection::Field(field) => fields.extend(field.name().map(|name| name.text().to_string())),
            cst::Selection::FragmentSpread(_) => has_spread = true,
            cst::Selection::InlineFragment(fragment) => {
                let (inner_fields, has_inner_spread) = list_fields(fragment.selection_set());
                fields.extend(inner_fields);
                has_spread |= has_inner_spread;
            }
        }
    }
    (fields, has_spread)
}

/// A search for "drop shipping" is not a statement, so one must also have a word that only SQL would put there.
fn find_writing_statements(text: &str) -> Vec<Operation> {
    const SQL_WORDS: [&str; 10] = ["from", "into", "table", "database", "schema", "set", "index", "view", "user", "on"];
    let find_verb = |statement: &str| {
        let words: Vec<String> = statement.split_whitespace().take(4).map(str::to_lowercase).collect();
        let is_write = WRITING_STATEMENTS.iter().any(|prefix| words.join(" ").starts_with(prefix))
            && words.iter().any(|word| SQL_WORDS.contains(&word.as_str()));
        is_write.then(|| Operation::Statement(words[0].to_uppercase()))
    };
    text.split([';', '\n']).filter_map(find_verb).collect()
}
