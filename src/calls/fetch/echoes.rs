//! Finds a credential in what a service answers, however JSON or a URL has escaped it.

use std::borrow::Cow;

use assay_model::{Error, Result};
use regex::{Captures, Regex};

use super::Fetched;
use crate::secrets::REDACTED;

/// A shorter secret would match ordinary text, so it counts only where it is a whole JSON string.
const MIN_DISTINCT_BYTES: usize = 8;

#[derive(Clone, Default)]
pub struct Echoes(Option<Regex>);

impl Echoes {
    /// `wrappings` are the forms that `secret` is sent in.
    pub fn of(secret: &str, wrappings: &[&str]) -> Result<Self> {
        let mut patterns: Vec<String> = wrappings.iter().map(|text| spellings(text)).collect();
        patterns.push(match secret.len() {
            MIN_DISTINCT_BYTES.. => spellings(secret),
            _ => format!(r#"(?<open>"){}(?<close>\\*")"#, spellings(secret)),
        });
        // The library's own error would quote the secret.
        let regex =
            Regex::new(&patterns.join("|")).map_err(|_| Error::invalid("the credential is too long"))?;
        Ok(Self(Some(regex)))
    }

    pub fn are_in(&self, text: &str) -> bool {
        self.0.as_ref().is_some_and(|regex| regex.is_match(text))
    }

    pub fn remove(&self, text: String) -> Fetched {
        let redact = |found: &Captures| {
            let quote = |name| found.name(name).map_or("", |quote| quote.as_str());
            [quote("open"), REDACTED, quote("close")].concat()
        };
        match self.0.as_ref().map(|regex| regex.replace_all(&text, redact)) {
            Some(Cow::Owned(text)) => Fetched { text, was_redacted: true },
            _ => Fetched { text, was_redacted: false },
        }
    }
}

/// Backslashes multiply where JSON is kept in a JSON string.
fn spellings(text: &str) -> String {
    let spell = |character: char| {
        let plain = character.to_string();
        if character.is_ascii_alphanumeric() {
            return plain;
        }
        let in_json: String = plain.encode_utf16().map(|unit| format!(r"\\+u{unit:04x}")).collect();
        let in_url: String = plain.bytes().map(|byte| format!("%{byte:02x}")).collect();
        format!(r"(?:(?i:{in_json}|{in_url})|\\*{})", regex::escape(&plain))
    };
    text.chars().map(spell).collect()
}

#[cfg(test)]
mod tests {
    use super::Echoes;

    #[test]
    fn a_secret_is_removed_in_each_of_its_spellings() {
        let echoes = Echoes::of("ab/cd+é&12", &[]).unwrap();
        for spelling in
            ["ab/cd+é&12", r"ab\/cd\u002B\u00e9\u002612", r"ab\\\/cd+é&12", "ab%2Fcd%2b%C3%A9%2612"]
        {
            assert_eq!(echoes.remove(format!(r#"["x {spelling} y"]"#)).text, r#"["x [REDACTED] y"]"#);
        }
    }

    #[test]
    fn a_short_secret_is_removed_only_where_it_stands_alone_or_as_it_was_sent() {
        let echoes = Echoes::of("cat", &["me:cat"]).unwrap();
        let fetched = echoes.remove(r#"["cat", "a category", "me:cat", "[\"cat\"]"]"#.to_owned());
        assert_eq!(fetched.text, r#"["[REDACTED]", "a category", "[REDACTED]", "[\"[REDACTED]\"]"]"#);
        assert!(fetched.was_redacted && !echoes.remove("a cat".to_owned()).was_redacted);
    }
}
