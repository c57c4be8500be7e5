//! Masks the credentials in URLs, wherever text from a file, a program or the user is shown.
//!
//! A parameter's name does not say whether it is secret, so every value in a query is masked except
//! those of [`VERSION_PARAMETERS`].

use std::ops::Range;

const MASK: &str = "***";

/// These select a version, as `?ref=v1.2.0` does in a kustomize base, so a diff must show them.
const VERSION_PARAMETERS: [&str; 3] = ["ref", "tag", "version"];

/// `text` with the login and the query values of each URL in it masked.
pub fn masked(text: &str) -> String {
    masked_with_span(text, 0..0).0
}

/// Masks `text`, and moves `span` along. A span that ends inside a secret grows to cover its mask.
pub fn masked_with_span(text: &str, span: Range<usize>) -> (String, Range<usize>) {
    let mut result = text.to_owned();
    let Range { mut start, mut end } = span;
    for secret in secrets(text).into_iter().rev() {
        let shifted = |offset: usize| offset.max(secret.end) - secret.len() + MASK.len();
        if start >= secret.end {
            start = shifted(start);
        } else {
            start = start.min(secret.start);
        }
        if end > secret.start {
            end = shifted(end);
        }
        result.replace_range(secret, MASK);
    }
    (result, start..end)
}

/// The logins and query values in `text`, in order.
pub fn secrets(text: &str) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    if !text.contains(['@', '?']) {
        return found;
    }
    let ends_word = |c: char| c.is_ascii_whitespace() || "\"`<>".contains(c);
    let mut word_start = 0;
    for word in text.split(ends_word) {
        let in_word = logins(word).into_iter().chain(query_values(word));
        found.extend(in_word.map(|range| word_start + range.start..word_start + range.end));
        word_start += word.len() + 1;
    }
    found.retain(|range| !range.is_empty());
    found.sort_by_key(|range| range.start);
    // A password may hold a `?`, and a query may hold another URL.
    found.dedup_by(|later, kept| {
        let overlaps = later.start < kept.end;
        if overlaps {
            kept.end = kept.end.max(later.end);
        }
        overlaps
    });
    found
}

/// The `user:password` or token of each URL in `word`.
fn logins(word: &str) -> Vec<Range<usize>> {
    let mut parts = word.split("://");
    let mut before = parts.next().unwrap_or_default();
    let mut found = Vec::from_iter(login_without_scheme(before));
    let mut start = before.len();
    for address in parts {
        start += "://".len();
        let is_web = before.ends_with("http") || before.ends_with("https");
        // Only on the web is a user name alone a token; `ssh://git@host` has none.
        let login = login_of(address).filter(|login| is_web || login.contains(':'));
        found.extend(login.map(|login| start..start + login.len()));
        start += address.len();
        before = address;
    }
    found
}

/// The login at the start of `address`, which is what follows `://`.
fn login_of(address: &str) -> Option<&str> {
    // The `@` of `docker://alpine:3@sha256:…` ends no login.
    let address = address.split("@sha256:").next()?;
    let authority = address.split('/').next()?;
    let has_port = |(_, port): (&str, &str)| port.bytes().all(|byte| byte.is_ascii_digit());
    if authority.contains('@') || authority.rsplit_once(':').is_none_or(has_port) {
        return Some(authority.rsplit_once('@')?.0);
    }
    // What follows the colon is no port, so it is a password with an unescaped slash.
    Some(address.rsplit_once('@')?.0)
}

/// The password of `user:password@host/name`, as people write it in an image's name.
fn login_without_scheme(word: &str) -> Option<Range<usize>> {
    let (authority, _) = word.split_once('/')?;
    let (login, host) = authority.rsplit_once('@')?;
    let password = login.find(':')? + 1..login.len();
    (!host.starts_with("sha256:")).then_some(password)
}

/// The values after the `?` of a URL or of a request's path.
fn query_values(word: &str) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    let Some(path_start) = word.find('/') else {
        return found;
    };
    let has_scheme = word.contains("://");
    let mut start = path_start;
    // A quote or a parenthesis closes the URL, and Markdown may open another right after it.
    for url in word[path_start..].split(['\'', ')']) {
        if let Some((path, query)) = url.split_once('?') {
            let mut at = start + path.len() + 1;
            for parameter in query.split('&') {
                let end = at + parameter.len();
                match parameter.split_once('=') {
                    Some((name, _)) if name.is_empty() || VERSION_PARAMETERS.contains(&name) => {}
                    Some((name, _)) => found.push(at + name.len() + 1..end),
                    None if has_scheme => found.push(at..end),
                    None => {}
                }
                at = end + 1;
            }
        }
        start += url.len() + 1;
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    #[test]
    fn logins_and_query_values_are_masked() {
        for (text, shown) in [
            ("https://me:pw@a.io/b", "https://***@a.io/b"),
            ("at 'https://token@a.io':", "at 'https://***@a.io':"),
            ("https://me:p/w?x@a.io/b", "https://***"),
            ("https://me:p/w@a.io/b", "https://***@a.io/b"),
            ("oci://me:p@w@a.io/b", "oci://***@a.io/b"),
            ("socks5://me:pw@a.io:1080", "socks5://***@a.io:1080"),
            ("me:pw@a.io/b:v1", "me:***@a.io/b:v1"),
            ("'https://a.io/b?t=pw/': no", "'https://a.io/b?t=***': no"),
            ("https://a.io/b?pw", "https://a.io/b?***"),
            ("https://a.io?t=pw", "https://a.io?t=***"),
            ("GET /b?t=pw&ref=v1", "GET /b?t=***&ref=v1"),
            (
                "[![a](https://a.io/b?t=pw)](https://a.io/v1?u=pw)",
                "[![a](https://a.io/b?t=***)](https://a.io/v1?u=***)",
            ),
        ] {
            assert_eq!(masked(text), shown);
        }
    }

    #[test]
    fn look_alikes_are_kept() {
        for text in [
            "a.io:5000/b:v1@sha256:00",
            "docker://alpine:3.18@sha256:00",
            "b:v1@${DIGEST}",
            "ssh://git@a.io/b",
            "git@a.io:b/c.git",
            "https://a.io:8443/b@v1",
            "${REGISTRY}/b:${TAG:?required}",
            "https://a.io/b//deploy?ref=v1.2.0",
            "Have you seen https://a.io/b?",
            r#"{"url":"https://a.io","mail":"me@a.io"}"#,
        ] {
            assert_eq!(masked(text), text);
        }
    }

    #[test]
    fn a_span_stays_on_its_text() {
        let text = "https://me:password@a.io/b?t=x app:v1";
        for (part, shown) in [
            ("app:v1", "app:v1"),
            ("https", "https"),
            ("word@a.io", "***@a.io"),
            ("//me", "//***"),
        ] {
            let start = text.find(part).unwrap();
            let (text, span) = masked_with_span(text, start..start + part.len());
            assert_eq!(&text[span], shown);
        }
    }

    proptest! {
        #![proptest_config(crate::seeded(2000))]

        #[test]
        fn any_text_keeps_a_valid_span(text in "(https://|[aé:/@?&=') ]){0,16}") {
            let (shown, span) = masked_with_span(&text, 0..text.len());
            prop_assert_eq!(span, 0..shown.len());
        }
    }
}
