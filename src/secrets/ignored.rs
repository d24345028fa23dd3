//! What resembles a secret and is none: placeholders, references, encoded files and hashes.

use memchr::memmem;

/// The text around the payloads of base64 data URLs, each part with its offset.
pub fn searchable_parts(text: &str) -> impl Iterator<Item = (usize, &str)> {
    const MARKER: &str = ";base64,";
    let mut next = Some(0);
    std::iter::from_fn(move || {
        let start = next?;
        let payload =
            memmem::find(&text.as_bytes()[start..], MARKER.as_bytes()).map(|at| start + at + MARKER.len());
        next = payload.map(|at| at + text[at..].bytes().take_while(|byte| is_base64((*byte).into())).count());
        Some((start, &text[start..payload.unwrap_or(text.len())]))
    })
}

/// A stand-in for a secret, or a reference to where one is kept.
pub fn is_placeholder(value: &str) -> bool {
    // A random key holds a short word by chance, so those count only on their own.
    const ANYWHERE: [&str; 9] =
        ["example", "placeholder", "redacted", "changeme", "xxxxxx", "***", "...", "…", "•••"];
    const WORDS: [&str; 5] = ["your", "here", "dummy", "insert", "replace"];
    const WHOLE: [&str; 9] = ["", "none", "null", "empty", "string", "todo", "xxx", "xxxx", "xxxxx"];
    let lower = value.to_ascii_lowercase();
    WHOLE.contains(&lower.as_str())
        || ANYWHERE.iter().any(|mark| lower.contains(mark))
        || lower.split(['-', '_', ' ']).any(|word| WORDS.contains(&word))
        || [('<', '>'), ('{', '}'), ('[', ']'), ('%', '%')]
            .iter()
            .any(|(open, close)| value.starts_with(*open) && value.ends_with(*close))
        || is_environment_reference(value)
}

/// A UUID or an integrity hash: random, but public.
pub fn is_identifier(value: &str) -> bool {
    let algorithm = value.split_once(['-', ':']).map(|(algorithm, _)| algorithm);
    (value.len() == 36 && uuid::Uuid::try_parse(value).is_ok())
        || matches!(algorithm, Some("sha1" | "sha256" | "sha384" | "sha512"))
}

pub fn has_letter_and_digit(value: &str) -> bool {
    value.bytes().any(|byte| byte.is_ascii_alphabetic()) && value.bytes().any(|byte| byte.is_ascii_digit())
}

pub fn is_base64(character: char) -> bool {
    character.is_ascii_alphanumeric() || matches!(character, '+' | '/' | '=')
}

fn is_environment_reference(value: &str) -> bool {
    const PREFIXES: [&str; 9] =
        ["${", "$(", "$env:", "env:", "env.", "process.env", "import.meta.env", "os.environ", "os.getenv"];
    let is_name = |name: &str| {
        name.starts_with(|first: char| first.is_ascii_uppercase())
            && name.bytes().all(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit() || byte == b'_')
    };
    PREFIXES.iter().any(|prefix| value.starts_with(prefix))
        || value.strip_prefix('$').is_some_and(is_name)
        || (is_name(value)
            && ["_KEY", "_TOKEN", "_SECRET", "_PASSWORD"].iter().any(|word| value.contains(word)))
}
