//! Templates such as `/records/{ref}`. `{{` and `}}` are literal braces, and a value is never read again.

use assay_model::{Error, Result, checks::excerpt};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

use crate::calls::checked_url;

/// Each placeholder that a template may use, with its value if there is one.
pub type Values<'a> = [(&'static str, Option<&'a str>)];

const MAX_TEMPLATE_BYTES: usize = 2048;
/// All but RFC 3986's unreserved characters.
const ENCODED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

pub fn text(template: &str, values: &Values) -> Result<String> {
    fill(template, values, |filled, value| filled.push_str(value))
}

/// An http(s) URL without credentials, in which no value has become more than part of a segment or a parameter.
pub fn url(template: &str, values: &Values) -> Result<String> {
    let filled = fill(template, values, |filled, value| filled.extend(utf8_percent_encode(value, ENCODED)))?;
    // Encoding does not protect dots, and some servers decode slashes before they resolve a path.
    let path = percent_decode_str(filled.split(['?', '#']).next().unwrap_or_default()).decode_utf8_lossy();
    if path.split(['/', '\\', ';']).any(|segment| matches!(segment.trim(), "." | "..")) {
        return Err(Error::invalid(
            "`.` and `..` cannot be part of the path, since they would lead out of it",
        ));
    }
    checked_url(&filled).map(Into::into)
}

/// The same for a path that follows a base URL.
pub fn url_under(base_url: &str, path: &str, values: &Values) -> Result<String> {
    let start = path.split('?').next().unwrap_or_default();
    if start.contains("://") || path.starts_with("//") || path.contains('#') {
        return Err(Error::invalid("the path follows the base URL, so it has no host and no `#`"));
    }
    let base = base_url.trim().trim_end_matches('/').replace('{', "{{").replace('}', "}}");
    let slash = if path.starts_with(['/', '?']) { "" } else { "/" };
    url(&format!("{base}{slash}{path}"), values)
}

fn fill(template: &str, values: &Values, push: impl Fn(&mut String, &str)) -> Result<String> {
    if template.len() > MAX_TEMPLATE_BYTES || template.contains(char::is_control) {
        return Err(Error::invalid(format!("a template is one line of at most {MAX_TEMPLATE_BYTES} bytes")));
    }
    let (mut filled, mut rest) = (String::new(), template);
    while let Some(brace) = rest.find(['{', '}']) {
        filled.push_str(&rest[..brace]);
        rest = &rest[brace..];
        if rest.starts_with("{{") || rest.starts_with("}}") {
            filled.push_str(&rest[..1]);
            rest = &rest[2..];
            continue;
        }
        let placeholder = rest.strip_prefix('{').and_then(|rest| rest.split_once('}'));
        let is_name =
            |name: &str| name.chars().all(|letter| letter.is_alphanumeric() || "_- ".contains(letter));
        let Some((name, after)) = placeholder.filter(|(name, _)| is_name(name)) else {
            return Err(Error::invalid("a brace belongs to no placeholder; write a literal one as {{ or }}"));
        };
        push(&mut filled, value_of(name, values)?);
        rest = after;
    }
    Ok(filled + rest)
}

fn value_of<'a>(name: &str, values: &Values<'a>) -> Result<&'a str> {
    match values.iter().find(|(known, _)| *known == name) {
        Some((_, value)) => value.ok_or_else(|| {
            Error::invalid(format!("nothing gives a value for {{{name}}}; check where it is read from"))
        }),
        None => {
            let known: Vec<String> = values.iter().map(|(known, _)| format!("{{{known}}}")).collect();
            let (name, known) = (excerpt(name), known.join(", "));
            Err(Error::invalid(format!("{{{name}}} is not a placeholder here; use one of: {known}")))
        }
    }
}
