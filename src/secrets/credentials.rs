//! Credentials that are known by their field's name, and the refusal of values that carry one.

use std::ops::ControlFlow;

use assay_model::{Error, Result};
use serde_json::Value;

use super::{
    assignments::without_scheme,
    first_kind,
    ignored::{has_letter_and_digit, is_placeholder},
    redact_text,
    walk::{Children, Node, walk},
};

/// Refuses a value that carries a credential. It reads all of it, so that size cannot hide one.
/// `name` reads as a noun: `the patch`.
pub fn refuse_credentials(value: &Value, name: &str) -> Result<()> {
    let found = walk(value, |node| match credential_in(node) {
        Some(kind) => ControlFlow::Break((kind, redact_text(node.path).into_owned())),
        None => ControlFlow::Continue(Children::Visit),
    });
    let Some((kind, path)) = found else { return Ok(()) };
    let place = if path.is_empty() { path } else { format!(" at {path}") };
    Err(Error::invalid(format!(
        "{name} carries a credential ({kind}){place}; remove it or write a placeholder such as \
         YOUR_API_KEY, since keys belong in the provider's settings"
    )))
}

/// Whether a field of this name holds a real-looking credential.
pub fn is_credential(name: &str, value: &str) -> bool {
    let Some(naming) = naming(name) else { return false };
    let value = value.trim();
    let secret = without_scheme(value);
    let is_one_word = secret.bytes().all(|byte| byte.is_ascii_graphic());
    let looks_real = match naming {
        Naming::Certain => is_one_word,
        Naming::Cookie if secret.contains('=') => true,
        Naming::Cookie | Naming::Likely => {
            is_one_word && (secret.len() < value.len() || (secret.len() >= 8 && has_letter_and_digit(secret)))
        }
    };
    looks_real && !is_placeholder(secret)
}

/// Whether a field is named like a credential, in any spelling: `X-Api-Key`, `apiKey`, `OPENAI_API_KEY`.
pub fn is_credential_name(name: &str) -> bool {
    naming(name).is_some()
}

/// The same for a header or a URL's parameter, where a plain `key` or `token` is a credential too.
pub fn is_credential_parameter(name: &str) -> bool {
    let last_word = name.rsplit(['-', '_']).next().unwrap_or(name);
    is_credential_name(name)
        || ["key", "token", "auth", "vk"].iter().any(|word| last_word.eq_ignore_ascii_case(word))
}

/// Whether a recorded header or parameter is better not stored. It errs towards yes.
pub fn may_sign_in(name: &str, value: &str) -> bool {
    const WORDS: [&str; 10] = [
        "auth",
        "authentication",
        "jwt",
        "assertion",
        "session",
        "sig",
        "signature",
        "code",
        "credential",
        "vk",
    ];
    let mut words = name.split(['-', '_', '.']);
    is_credential_parameter(name)
        || without_scheme(value).len() < value.len()
        || (value.len() >= 8 && words.any(|word| WORDS.iter().any(|one| word.eq_ignore_ascii_case(one))))
}

#[derive(Clone, Copy)]
enum Naming {
    /// The name has no other meaning.
    Certain,
    /// Ordinary data may have the name: `"authorization": "pending"`.
    Likely,
    Cookie,
}

const ENDINGS: [(&str, Naming); 18] = [
    ("apikey", Naming::Certain),
    ("apikeyhash", Naming::Certain),
    ("apitoken", Naming::Certain),
    ("accesskey", Naming::Certain),
    ("accesstoken", Naming::Certain),
    ("authtoken", Naming::Certain),
    ("authorizationtoken", Naming::Certain),
    ("bearertoken", Naming::Certain),
    ("refreshtoken", Naming::Certain),
    ("sessiontoken", Naming::Certain),
    ("clientsecret", Naming::Certain),
    ("privatekey", Naming::Certain),
    ("secretkey", Naming::Certain),
    ("subscriptionkey", Naming::Certain),
    ("authorization", Naming::Likely),
    ("password", Naming::Likely),
    ("secret", Naming::Likely),
    ("cookie", Naming::Cookie),
];

fn naming(name: &str) -> Option<Naming> {
    let backwards =
        name.bytes().rev().filter(|byte| !b"-_ ".contains(byte)).map(|byte| byte.to_ascii_lowercase());
    let found =
        ENDINGS.iter().find(|(ending, _)| backwards.clone().take(ending.len()).eq(ending.bytes().rev()));
    found.map(|(_, naming)| *naming)
}

/// A schema's property is an object, so one that merely has a credential's name holds no string here.
fn credential_in(node: &Node) -> Option<String> {
    let text = node.value.as_str().unwrap_or_default();
    match first_kind(node.key).or_else(|| first_kind(text)) {
        Some(kind) => Some(kind.to_owned()),
        None => is_credential(node.field, text).then(|| format!("a value for `{}`", redact_text(node.field))),
    }
}
