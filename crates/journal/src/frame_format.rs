//! The format of a record in `frames.bin`: a 16-byte little-endian header, then the payload.

pub(crate) const HEADER_LENGTH: usize = 16;
const MAGIC: [u8; 3] = *b"PHF";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum RecordKind {
    /// A JPEG.
    Image = 1,
    /// An earlier JPEG, repeated because the masks' positions at this time were not known.
    SubstituteImage = 2,
    /// The text boxes of one state of the page, as JSON. An empty payload means that the text is not known.
    TextBoxes = 3,
    /// The run was live at this time. It gives the duration of a killed run.
    Heartbeat = 4,
    /// How many of the latest `TextBoxes` records the images that follow can show, as a `u32`. Without this record,
    /// the latest one applies, and it can lack some painted text.
    TextCount = 5,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct RecordHeader {
    pub kind: RecordKind,
    pub at_ms: u32,
    pub viewport_width: u32,
    pub length: u32,
}

pub(crate) fn encode_record(kind: RecordKind, at_ms: u32, viewport_width: u32, payload: &[u8]) -> Vec<u8> {
    let numbers = [at_ms, viewport_width, payload.len() as u32].map(u32::to_le_bytes);
    [&MAGIC[..], &[kind as u8], numbers.as_flattened(), payload].concat()
}

pub(crate) fn decode_header(bytes: &[u8; HEADER_LENGTH]) -> Option<RecordHeader> {
    let ([tag, at_ms, viewport_width, length], _) = bytes.as_chunks::<4>() else { return None };
    let kinds = [
        RecordKind::Image,
        RecordKind::SubstituteImage,
        RecordKind::TextBoxes,
        RecordKind::Heartbeat,
        RecordKind::TextCount,
    ];
    let kind = kinds.into_iter().find(|kind| tag[..3] == MAGIC && tag[3] == *kind as u8)?;
    let [at_ms, viewport_width, length] = [at_ms, viewport_width, length].map(|number| u32::from_le_bytes(*number));
    Some(RecordHeader { kind, at_ms, viewport_width, length })
}
