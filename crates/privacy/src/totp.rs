//! One-time codes from an authenticator key (RFC 6238).

use std::time::{SystemTime, UNIX_EPOCH};

use totp_rs::{Algorithm, Builder, Secret, Totp};
use url::Url;

pub(crate) struct TotpGenerator {
    totp: Totp,
    /// The base32 key, which a set-up page shows separately from the URL.
    pub(crate) key: String,
}

impl TotpGenerator {
    /// Reads an `otpauth://totp/…` URL, or a bare base32 key.
    pub(crate) fn parse(text: &str) -> Option<Self> {
        let url = Url::parse(text).ok();
        if url.as_ref().is_some_and(|url| url.scheme() != "otpauth" || url.host_str() != Some("totp")) {
            return None;
        }
        let get_parameter = |name: &str| Some(url.as_ref()?.query_pairs().find(|(key, _)| key == name)?.1.into_owned());
        let raw_key = if url.is_some() { get_parameter("secret")? } else { text.to_owned() };
        let key = raw_key.trim().replace([' ', '-', '='], "").to_ascii_uppercase();
        let algorithm = match get_parameter("algorithm").map(|name| name.to_ascii_uppercase()).as_deref() {
            None | Some("SHA1") => Algorithm::SHA1,
            Some("SHA256") => Algorithm::SHA256,
            Some("SHA512") => Algorithm::SHA512,
            Some(_) => return None,
        };
        let digits =
            get_parameter("digits").map_or(Some(6), |digits| digits.parse().ok()).filter(|n| (6..=8).contains(n))?;
        let period =
            get_parameter("period").map_or(Some(30), |period| period.parse().ok()).filter(|&period| period > 0)?;
        let secret = Secret::try_from_base32(&key).ok().filter(|_| key.len() >= 8)?;
        let builder = Builder::new().with_algorithm(algorithm).with_digits(digits).with_step_duration(period);
        // Many sites issue 80-bit keys, which the strict builder rejects.
        Some(Self { totp: builder.with_secret(secret).build_noncompliant(), key })
    }

    pub(crate) fn generate_code(&self, time: SystemTime) -> String {
        self.totp.generate(time.duration_since(UNIX_EPOCH).unwrap_or_default().as_secs()).to_string()
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    const KEY: &str = "GEZDGNBVGY3TQOJQGEZDGNBVGY3TQOJQ";

    fn generate_code_at(text: &str, seconds: u64) -> Option<String> {
        Some(TotpGenerator::parse(text)?.generate_code(UNIX_EPOCH + Duration::from_secs(seconds)))
    }

    #[test]
    fn matches_rfc_6238_test_vectors() {
        let url = format!("otpauth://totp/Shop?secret={KEY}&digits=8");
        assert_eq!(generate_code_at(&url, 59).unwrap(), "94287082");
        assert_eq!(generate_code_at(&url, 1_111_111_109).unwrap(), "07081804");
        assert_eq!(generate_code_at("gezd gnbv gy3t qojq gezd gnbv gy3t qojq", 59).unwrap(), "287082");
    }

    #[test]
    fn rejects_invalid_keys() {
        let urls = ["hotp/x?secret=KEY", "totp/x", "totp/x?secret=KEY&period=0", "totp/x?secret=KEY&digits=30"];
        for url in urls {
            assert_eq!(generate_code_at(&format!("otpauth://{}", url.replace("KEY", KEY)), 0), None, "{url}");
        }
        assert_eq!(generate_code_at("not base32!", 0), None);
    }
}
