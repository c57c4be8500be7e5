//! Masking the credentials that some servers quote in their errors.

use std::collections::BTreeSet;
use std::sync::Mutex;

use serde_json::Value;

use crate::locked;

/// Masking anything shorter would garble ordinary words.
const MIN_LENGTH: usize = 4;

#[derive(Default)]
pub struct Secrets(Mutex<BTreeSet<String>>);

impl Secrets {
    pub fn add(&self, secret: &str) {
        if secret.len() >= MIN_LENGTH {
            let escaped = Value::from(secret).to_string();
            let escaped = escaped
                .strip_prefix('"')
                .and_then(|rest| rest.strip_suffix('"'))
                .unwrap_or(secret);
            locked(&self.0).extend([secret.to_owned(), escaped.to_owned()]);
        }
    }

    pub fn mask(&self, text: String) -> String {
        // In reverse, so that `token-12` goes before `token-1` can leave its tail behind.
        let mask = |text: String, secret: &String| {
            if text.contains(secret) {
                text.replace(secret, "***")
            } else {
                text
            }
        };
        if text.is_empty() {
            text
        } else {
            locked(&self.0).iter().rev().fold(text, mask)
        }
    }

    /// JSON is written afresh first, since servers escape it in different ways.
    pub fn mask_body(&self, body: &[u8]) -> Vec<u8> {
        let json = serde_json::from_slice::<Value>(body).map(|value| value.to_string());
        self.mask(json.unwrap_or_else(|_| String::from_utf8_lossy(body).into_owned()))
            .into_bytes()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_is_masked_however_json_escapes_it() {
        let secrets = Secrets::default();
        secrets.add("a/b\"c=");
        assert_eq!(
            secrets.mask_body(br#"{"message": "bad a\/b\"c\u003d"}"#),
            br#"{"message":"bad ***"}"#
        );
        assert_eq!(secrets.mask_body(b"bad a/b\"c="), b"bad ***");
    }
}
