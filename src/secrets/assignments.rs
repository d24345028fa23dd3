//! Heuristic findings: a random-looking value assigned to a name such as `db_password`.

use std::ops::Range;

use super::ignored::{self, has_letter_and_digit, is_identifier, is_placeholder};

pub const KIND: &str = "possible secret";

/// The values of assignments in text, such as `token = "…"`, in order.
pub fn find(text: &str) -> Vec<Range<usize>> {
    let mut values = Vec::new();
    for (offset, part) in ignored::searchable_parts(text) {
        let mut read = 0;
        for sign in memchr::memchr2_iter(b':', b'=', part.as_bytes()) {
            if sign < read || !is_secret_name(name_before(&part[..sign])) {
                continue;
            }
            let rest = without_scheme(
                part[sign..].trim_start_matches([':', '=', '>', ' ', '\t', '"', '\'', '\\', '`']),
            );
            let start = part.len() - rest.len();
            let value = &rest[..rest.find(|character| !is_value_character(character)).unwrap_or(rest.len())];
            read = start + value.len();
            if looks_random(value.trim_end_matches('.')) {
                values.push(offset + start..offset + read);
            }
        }
    }
    values
}

/// The same rule for a JSON field and its whole value.
pub fn is_secret_field(name: &str, value: &str) -> bool {
    let value = without_scheme(value);
    is_secret_name(name) && value.chars().all(is_value_character) && looks_random(value)
}

/// The credential in an `Authorization` value.
pub fn without_scheme(value: &str) -> &str {
    let scheme = ["bearer ", "basic ", "token "]
        .into_iter()
        .find(|scheme| value.get(..scheme.len()).is_some_and(|start| start.eq_ignore_ascii_case(scheme)));
    scheme.map_or(value, |scheme| value[scheme.len()..].trim_start())
}

const SHORTEST_VALUE: usize = 12;
const LEAST_BITS_PER_CHARACTER: f64 = 3.0;
const SECRET_WORDS: [&str; 11] = [
    "key",
    "apikey",
    "token",
    "secret",
    "password",
    "passwd",
    "credential",
    "credentials",
    "auth",
    "authorization",
    "bearer",
];

fn name_before(text: &str) -> &str {
    let text = text.trim_end_matches([' ', '\t', '"', '\'', '\\', ']']);
    let length =
        text.bytes().rev().take_while(|byte| byte.is_ascii_alphanumeric() || b"_-.".contains(byte)).count();
    &text[text.len() - length..]
}

/// Segments end at punctuation and at camel case's humps: `accessToken` counts, `monkey` does not.
fn is_secret_name(name: &str) -> bool {
    let segments = name.as_bytes().chunk_by(|left, right| {
        left.is_ascii_alphabetic()
            && right.is_ascii_alphabetic()
            && !(left.is_ascii_lowercase() && right.is_ascii_uppercase())
    });
    segments
        .into_iter()
        .any(|segment| SECRET_WORDS.iter().any(|word| segment.eq_ignore_ascii_case(word.as_bytes())))
}

fn is_value_character(character: char) -> bool {
    character.is_ascii_graphic() && !"\"'`,;&\\()[]{}<>".contains(character)
}

fn looks_random(value: &str) -> bool {
    value.len() >= SHORTEST_VALUE
        && has_letter_and_digit(value)
        && !value.contains("://")
        && !is_placeholder(value)
        && !is_identifier(value)
        && bits_per_character(value) >= LEAST_BITS_PER_CHARACTER
}

fn bits_per_character(value: &str) -> f64 {
    let mut counts = [0_usize; 256];
    value.bytes().for_each(|byte| counts[usize::from(byte)] += 1);
    let shares = counts.iter().filter(|count| **count > 0).map(|count| *count as f64 / value.len() as f64);
    shares.map(|share| -share * share.log2()).sum()
}
