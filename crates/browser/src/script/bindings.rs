//! Generates `js/src/bindings.ts`, which `tsc` checks the injected script against.

use std::fs;

use heck::AsLowerCamelCase;
use itertools::Itertools;
use pilothouse_privacy::{KEY_STEM_PATTERN, LabelledText, PASSWORD_STEM_PATTERN, field_labels};
use specta::{Type, Types, datatype::DataType};
use specta_typescript::{Error, Exporter, FrameworkExporter, Typescript, semantic::Configuration};

use super::{BEHIND_MODAL_PENALTY, CONTROL_PLACEHOLDER, DownloadReport, calls};

const REPLY_TYPE: &str = "/** `pilothouse.call` awaits a result, and sends `undefined` as `null`. */
type Reply<T> = null extends T ? T | void | Promise<T | void> : T | Promise<T>;
";

pub struct Signature {
    pub name: &'static str,
    pub parameters: Vec<(&'static str, DataType)>,
    /// `None` for a `DirectCall`.
    pub result: Option<DataType>,
}

fn format_signatures(exporter: &FrameworkExporter, signatures: &[Signature]) -> Result<String, Error> {
    let format_parameter = |(name, data_type): &(&str, DataType)| {
        exporter.reference(data_type).map(|data_type| format!("{}: {data_type}", AsLowerCamelCase(name)))
    };
    let format_signature = |Signature { name, parameters, result }: &Signature| {
        let parameters: Vec<String> = parameters.iter().map(format_parameter).try_collect()?;
        let result = match result {
            Some(result) => format!("Reply<{}>", exporter.reference(result)?),
            None => "unknown".to_owned(),
        };
        Ok(format!("\t{}: ({}) => {result},\n", AsLowerCamelCase(name), parameters.join(", ")))
    };
    signatures.iter().map(format_signature).collect()
}

fn generate_bindings() -> Result<String, Error> {
    let mut types = Types::default().register::<DownloadReport>();
    let [calls, direct_calls] = calls::get_signatures(&mut types);
    // Every reply contains these, although no signature does.
    LabelledText::definition(&mut types);
    let patterns = [
        ("ACCOUNT_LABEL_PATTERN", field_labels::ACCOUNT_LABEL_PATTERN),
        ("SECRET_LABEL_PATTERN", field_labels::SECRET_LABEL_PATTERN),
        ("PUBLIC_LABEL_PATTERN", field_labels::PUBLIC_LABEL_PATTERN),
        ("KEY_STEM_PATTERN", KEY_STEM_PATTERN),
        ("PASSWORD_STEM_PATTERN", PASSWORD_STEM_PATTERN),
    ];
    let exporter = Exporter::from(Typescript::new()).framework_runtime(move |exporter| {
        let declarations = [
            format!("export const CONTROL_PLACEHOLDER = '{}';\n", CONTROL_PLACEHOLDER.escape_unicode()),
            format!("export const BEHIND_MODAL_PENALTY = {BEHIND_MODAL_PENALTY};\n"),
            patterns.map(|(name, pattern)| format!("export const {name} = '{pattern}';\n")).concat(),
            REPLY_TYPE.to_owned(),
            format!("export type Calls = {{\n{}}};\n", format_signatures(&exporter, &calls)?),
            format!("export type DirectCalls = {{\n{}}};\n", format_signatures(&exporter, &direct_calls)?),
        ];
        Ok(declarations.join("\n").into())
    });
    // Types a float as `number` instead of `number | null`.
    let types = Configuration::empty().enable_lossless_floats().apply_types(&types);
    exporter.export(&types, specta_serde::Format)
}

/// Rewrites stale bindings before it fails, so the fix is to commit them.
#[test]
fn committed_bindings_are_current() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../js/src/bindings.ts");
    let bindings = generate_bindings().unwrap();
    if fs::read_to_string(path).ok().as_ref() != Some(&bindings) {
        fs::write(path, bindings).unwrap();
        panic!("js/src/bindings.ts was stale, and has been regenerated");
    }
}
