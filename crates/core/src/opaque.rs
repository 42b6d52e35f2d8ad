//! Values that are serialized as strings but cannot contain page text. Redaction skips them, since a coincidental match
//! would corrupt them.

use std::{fmt, ops::RangeInclusive};

use base64::{Engine, engine::general_purpose::STANDARD};
use serde::{Deserialize, Serialize};
use sha2::{Digest as _, Sha256};
use specta::Type;

use crate::visit_text::impl_without_text;

impl_without_text!(Digest, Base64Image, Timestamp);

/// The in-page hash is two 32-bit integers in base 36, and `Digest::hash` gives 16 hexadecimal digits.
const DIGEST_LENGTH: RangeInclusive<usize> = 8..=16;

/// A hash, which is only compared for equality. The default is empty and stands for no value.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Type)]
pub struct Digest(String);

impl Digest {
    pub fn hash(text: &str) -> Self {
        Self(hex::encode(&Sha256::digest(text)[..DIGEST_LENGTH.end() / 2]))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

/// Hashes a string that is not a hash. Format 1 allows a URL or a dialog's message as a `digest`.
impl<'de> Deserialize<'de> for Digest {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = String::deserialize(deserializer)?;
        let is_base_36 = text.bytes().all(|byte| byte.is_ascii_digit() || byte.is_ascii_lowercase());
        let is_hash = text.is_empty() || is_base_36 && DIGEST_LENGTH.contains(&text.len());
        Ok(if is_hash { Self(text) } else { Self::hash(&text) })
    }
}

/// A masked JPEG in base64.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, Type)]
pub struct Base64Image(String);

impl Base64Image {
    pub fn encode(jpeg: &[u8]) -> Self {
        Self(STANDARD.encode(jpeg))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

/// An instant, serialized in RFC 3339 with milliseconds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Timestamp(pub jiff::Timestamp);

impl fmt::Display for Timestamp {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{:.3}", self.0)
    }
}

/// Reads an invalid time as the Unix epoch. In format 1, a secret that matches the year is redacted in `time`.
impl<'de> Deserialize<'de> for Timestamp {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Self(String::deserialize(deserializer)?.parse().unwrap_or(jiff::Timestamp::UNIX_EPOCH)))
    }
}

impl Serialize for Timestamp {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

crate::role::impl_type_as_string!(Timestamp);

#[cfg(test)]
mod tests {
    use super::*;

    fn deserialize_digest(text: &str) -> Digest {
        serde_json::from_value(text.into()).unwrap()
    }

    #[test]
    fn timestamp_round_trips_and_tolerates_a_redacted_year() {
        let round_trip = |text: &str| serde_json::from_value::<Timestamp>(text.into()).unwrap().to_string();
        assert_eq!(round_trip("2027-01-02T03:04:05.060Z"), "2027-01-02T03:04:05.060Z");
        assert_eq!(round_trip("‹secret:pin›-01-02T03:04:05.060Z"), "1970-01-01T00:00:00.000Z");
    }

    #[test]
    fn digest_keeps_a_hash() {
        for hash in ["", "66dfhb1c4jeul", Digest::hash("text").as_str()] {
            assert_eq!(deserialize_digest(hash).as_str(), hash);
        }
    }

    #[test]
    fn digest_hashes_other_text() {
        for text in ["https://example.com/users/alice/42/delete", "Delete alice?", "alice"] {
            assert_eq!(deserialize_digest(text), Digest::hash(text));
        }
    }
}
