//! Decides whether a response is a download, and derives its file name.

use std::path::Path;

use mailparse::{DispositionType, ParsedContentDisposition, parse_content_disposition, parse_content_type};

use crate::cdp::events::RequestPaused;

const MAX_FILE_NAME_BYTES: usize = 120;
/// Parts of the MIME types that Chromium displays instead of saving.
const INLINE_TYPES: [&str; 9] = ["text/", "image/", "video/", "audio/", "html", "xml", "json", "javascript", "pdf"];

pub fn get_header<'a>(paused: &'a RequestPaused, name: &str) -> Option<&'a str> {
    let header = paused.response_headers.iter().find(|header| header.name.eq_ignore_ascii_case(name));
    header.map(|header| header.value.as_str())
}

/// Returns the suggested file name if `paused` is a response that the browser would save, or a tab's PDF.
pub fn get_download_name(paused: &RequestPaused, is_top_level: bool) -> Option<String> {
    paused.response_status_code.filter(|status| *status == 200)?;
    let disposition = parse_content_disposition(get_header(paused, "content-disposition").unwrap_or_default());
    let mime_type = parse_content_type(get_header(paused, "content-type").unwrap_or("text/html")).mimetype;
    let is_inline_type = mime_type != "text/csv"
        && !mime_type.contains("vnd.")
        && !(is_top_level && mime_type.contains("pdf"))
        && INLINE_TYPES.iter().any(|part| mime_type.contains(part));
    if is_inline_type && disposition.disposition != DispositionType::Attachment {
        return None;
    }
    let get_url_name = || paused.request.url.split(['?', '#']).next()?.rsplit('/').next().map(percent_decode);
    let name = get_file_name(disposition).or_else(get_url_name)?;
    Some(if mime_type == "application/pdf" && !name.contains('.') { format!("{name}.pdf") } else { name })
}

pub fn get_file_name(mut disposition: ParsedContentDisposition) -> Option<String> {
    // The parser leaves `filename*` encoded if `filename` is also present, but RFC 6266 gives it precedence.
    let extended_name = disposition.params.get("filename*").and_then(|value| value.rsplit('\'').next());
    extended_name.map(percent_decode).or_else(|| disposition.params.remove("filename"))
}

fn percent_decode(text: &str) -> String {
    percent_encoding::percent_decode_str(text).decode_utf8_lossy().into_owned()
}

/// Returns one path component with no separators or control characters, and no leading `.` or `-`.
pub fn sanitize_file_name(suggested_name: &str) -> String {
    let is_unsafe = |character: char| {
        character.is_control() || r#"/\:*?"<>|"#.contains(character) || ('\u{202a}'..='\u{202e}').contains(&character)
    };
    let name = suggested_name.replace(is_unsafe, "_");
    let name = name[name.ceil_char_boundary(name.len().saturating_sub(MAX_FILE_NAME_BYTES))..]
        .trim_start_matches(['.', '-', ' '])
        .trim_end_matches(['.', ' ']);
    if Path::new(name).file_name().is_some() { name.to_owned() } else { "download".to_owned() }
}

#[cfg(test)]
mod tests {
    use std::path::Component;

    use proptest::{prelude::*, test_runner::RngSeed};
    use serde_json::json;

    use super::*;

    #[test]
    fn gets_download_name_from_headers_or_url() {
        for (content_type, disposition, expected) in [
            ("text/plain", r#"attachment; filename="a; b.txt""#, Some("a; b.txt")),
            ("text/plain", r#"Attachment; FileName="say \"hi\".txt""#, Some(r#"say "hi".txt"#)),
            ("text/plain", "attachment; filename*=UTF-8''%E2%82%AC.txt", Some("€.txt")),
            ("text/plain", "attachment; filename=euro.txt; filename*=UTF-8''%E2%82%AC.txt", Some("€.txt")),
            ("text/csv; charset=utf-8", "", Some("q1 report.csv")),
            ("application/pdf", "inline; filename=report.pdf", Some("report.pdf")),
            ("Text/HTML", "inline; filename=page.html", None),
        ] {
            let paused = json!({
                "requestId": "1",
                "request": {"url": "https://example.com/files/q1%20report.csv?path=a/b", "method": "GET", "headers": {}},
                "frameId": "1",
                "resourceType": "Document",
                "responseStatusCode": 200,
                "responseHeaders": [
                    {"name": "Content-Type", "value": content_type},
                    {"name": "Content-Disposition", "value": disposition},
                ],
            });
            let name = get_download_name(&serde_json::from_value(paused).unwrap(), true);
            assert_eq!(name.as_deref(), expected, "{disposition}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn sanitized_name_is_one_path_component(suggested_name in r"([./\\ a\x00\n-]|\PC){0,200}") {
            let name = sanitize_file_name(&suggested_name);
            prop_assert!(matches!(Path::new(&name).components().collect::<Vec<_>>()[..], [Component::Normal(_)]));
            prop_assert!(name.len() <= MAX_FILE_NAME_BYTES && !name.starts_with(['.', '-']));
        }
    }
}
