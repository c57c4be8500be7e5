//! Masking the credentials that some servers quote in their errors.

use std::collections::BTreeSet;
use std::sync::Mutex;

use serde_json::Value;

use crate::locked;

/// Masking anything shorter would garble ordinary words.
const MIN_SECRET_BYTES: usize = 4;

/// The passwords and tokens of one host. Add each before it is first sent.
#[derive(Default)]
pub struct Secrets(Mutex<BTreeSet<String>>);

impl Secrets {
    pub fn add(&self, secret: &str) {
        if secret.len() < MIN_SECRET_BYTES {
            return;
        }
        let quoted = Value::from(secret).to_string();
        let escaped = quoted
            .strip_prefix('"')
            .and_then(|rest| rest.strip_suffix('"'))
            .unwrap_or(secret);
        locked(&self.0).extend([secret.to_owned(), escaped.to_owned()]);
    }

    pub fn mask(&self, mut text: String) -> String {
        // Every failed HEAD comes here with no body, and there may be thousands of tokens.
        if text.is_empty() {
            return text;
        }
        // Reverse order masks `token-12` before `token-1`, which would leave the `2` visible.
        for secret in locked(&self.0).iter().rev() {
            if text.contains(secret) {
                text = text.replace(secret, "***");
            }
        }
        text
    }

    /// Masks a response's body. JSON is serialized again first, since servers escape it in different ways.
    pub fn mask_body(&self, body: &[u8]) -> Vec<u8> {
        let text = match serde_json::from_slice::<Value>(body) {
            Ok(json) => json.to_string(),
            Err(_) => String::from_utf8_lossy(body).into_owned(),
        };
        self.mask(text).into_bytes()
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
