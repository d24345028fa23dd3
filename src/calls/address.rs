//! The URLs that Assay calls or links to. Errors never quote one, since it may hold a key.

use assay_model::{Error, Result};
use percent_encoding::percent_decode_str;
use url::Url;

use crate::secrets;

const MAX_URL_BYTES: usize = 8192;
/// Besides the names that the secret scanner knows: those of signed links, and short ones for a password.
const CREDENTIAL_WORDS: [&str; 7] = ["sig", "signature", "credential", "credentials", "jwt", "passwd", "pwd"];

/// Where a service's paths begin, without a slash at its end.
pub fn checked_base_url(text: &str) -> Result<String> {
    let url = web_url(text.trim());
    let url = url.ok_or_else(|| Error::invalid("the base URL must look like https://api.example.com/v1"))?;
    if has_user(&url) || url.query().is_some() || url.fragment().is_some() {
        return Err(Error::invalid(
            "the base URL cannot hold a user, a password or a query; give the key apart",
        ));
    }
    Ok(url.as_str().trim_end_matches('/').to_owned())
}

/// An http(s) URL that holds no credential, and so can be stored and shown as a link.
pub fn checked_url(text: &str) -> Result<Url> {
    if text.len() > MAX_URL_BYTES {
        return Err(Error::invalid(format!("the URL is longer than the limit of {MAX_URL_BYTES} bytes")));
    }
    let url = web_url(text).ok_or_else(|| Error::invalid("the URL must be a whole http or https URL"))?;
    match credential_in_url(url.as_str()) {
        Some(held) => Err(Error::invalid(format!("the URL holds {held}, and credentials never go in a URL"))),
        None => Ok(url),
    }
}

/// What kind of credential a URL, or a part of one, holds.
pub fn credential_in_url(text: &str) -> Option<&'static str> {
    let decoded = percent_decode_str(text).decode_utf8_lossy();
    if Url::parse(text).is_ok_and(|url| has_user(&url)) {
        Some("a user or a password")
    } else if has_credential_parameter(&decoded) {
        Some("a parameter that is named like a credential")
    } else {
        (decoded.contains(secrets::REDACTED) || secrets::first_kind(&decoded).is_some()).then_some("a key")
    }
}

fn web_url(text: &str) -> Option<Url> {
    Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"))
}

fn has_user(url: &Url) -> bool {
    !url.username().is_empty() || url.password().is_some()
}

/// Pages keep parameters after `#` too.
fn has_credential_parameter(decoded_url: &str) -> bool {
    let parameters = decoded_url.split(['?', '&', ';', '#']).skip(1);
    parameters.filter_map(|parameter| parameter.split_once('=')).any(|(name, _)| {
        let last_word = name.rsplit(['-', '_']).next().unwrap_or(name).to_ascii_lowercase();
        secrets::is_credential_parameter(name) || CREDENTIAL_WORDS.contains(&last_word.as_str())
    })
}
