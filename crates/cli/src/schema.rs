//! The JSON Schema of task files.

use pilothouse_core::{StepKind, Task};
use schemars::{Schema, generate::SchemaSettings, transform::RecursiveTransform};
use serde_json::{Value, json};

/// Uses draft 7, which has the widest editor support.
pub fn build_task_schema() -> Value {
    let settings = SchemaSettings::draft07().with_transform(RecursiveTransform(allow_scalars_as_strings));
    let mut schema = settings.into_generator().into_root_schema_for::<Task>().to_value();
    let kinds: Vec<StepKind> =
        serde_json::from_value(schema["definitions"]["Verb"]["enum"].clone()).unwrap_or_default();
    schema["definitions"]["Step"]["allOf"] = kinds.into_iter().map(build_key_constraint).collect();
    schema
}

/// Lets an optional string be any scalar, because an editor parses `text: 8001` as a number.
fn allow_scalars_as_strings(schema: &mut Schema) {
    if schema.get("type") == Some(&json!(["string", "null"])) {
        schema.insert("type".to_owned(), json!(["string", "number", "boolean", "null"]));
    }
}

/// A subschema that limits a step of this `kind` to its allowed keys.
fn build_key_constraint(kind: StepKind) -> Value {
    let keys = [&["do", "confirm"], kind.allowed_keys()].concat();
    json!({ "if": { "properties": { "do": { "const": kind } } }, "then": { "propertyNames": { "enum": keys } } })
}
