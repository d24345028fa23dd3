//! Credentials inside transport text: URLs, header lines and logged commands.

use std::{borrow::Cow, sync::LazyLock};

use regex::Regex;

use crate::secrets::{self, REDACTED, replace_ranges};

pub fn without_credentials(text: &str) -> Cow<'_, str> {
    let text = without_named(text, &HEADER, |name, value| {
        secrets::is_credential(name, value) || (name.contains('-') && secrets::is_credential_parameter(name))
    });
    let text = then(text, |text| without_named(text, &PARAMETER, secrets::may_sign_in));
    then(text, secrets::redact_text)
}

/// For the URL of an image or a tool server, which a replay needs: `?key=cat.png` stays.
pub fn url_without_credentials(url: &str) -> Cow<'_, str> {
    let url = without_named(url, &PARAMETER, |name, value| {
        let is_opaque = value.len() >= 16 && !value.contains(['.', '/', '%']);
        secrets::is_credential(name, value) || (is_opaque && secrets::is_credential_parameter(name))
    });
    then(url, secrets::redact_text)
}

/// The text that every match holds, and a pattern that captures a name and its value.
struct Syntax(char, LazyLock<Option<Regex>>);

static HEADER: Syntax = Syntax(
    ':',
    LazyLock::new(|| {
        let name = r"[a-z0-9_-]*(?:authorization|cookie|key|token|secret|password)";
        let value = r#"(?:(?i-u:bearer|basic|token) +)?[^\s"';]+(?:; *[^\s"';]+)*"#;
        Regex::new(&format!(r#"((?i-u:{name}))["']?:[ \t]*["']?({value})"#)).ok()
    }),
);

static PARAMETER: Syntax =
    Syntax('=', LazyLock::new(|| Regex::new(r#"(?:^|[?&])([A-Za-z0-9_-]+)=([!-~&&[^?&#"']]+)"#).ok()));

fn without_named<'a>(
    text: &'a str,
    syntax: &Syntax,
    is_credential: impl Fn(&str, &str) -> bool,
) -> Cow<'a, str> {
    let Syntax(sign, regex) = syntax;
    let regex = text.contains(*sign).then(|| regex.as_ref()).flatten();
    let values = regex.into_iter().flat_map(|regex| regex.captures_iter(text)).filter_map(|groups| {
        let (name, value) = (groups.get(1)?.as_str(), groups.get(2)?);
        (value.as_str() != REDACTED && is_credential(name, value.as_str())).then(|| (value.range(), REDACTED))
    });
    replace_ranges(text, values)
}

fn then<'a>(text: Cow<'a, str>, edit: impl Fn(&str) -> Cow<'_, str>) -> Cow<'a, str> {
    match edit(&text) {
        Cow::Owned(edited) => Cow::Owned(edited),
        Cow::Borrowed(_) => text,
    }
}
