//! Numbers, times and messages, written for people.

use assay_model::Money;

/// `1,234,567`.
pub fn number(value: impl Into<u64>) -> String {
    let digits = value.into().to_string();
    let mut text = String::new();
    for (index, digit) in digits.chars().enumerate() {
        if index > 0 && (digits.len() - index).is_multiple_of(3) {
            text.push(',');
        }
        text.push(digit);
    }
    text
}

/// `1 run`, `2 runs`.
pub fn count(value: impl Into<u64>, noun: &str) -> String {
    let value = value.into();
    format!("{} {noun}{}", number(value), if value == 1 { "" } else { "s" })
}

/// `840 ms`, `2.4 s`.
pub fn duration(milliseconds: u32) -> String {
    match milliseconds {
        0..1000 => format!("{milliseconds} ms"),
        _ => format!("{}.{} s", milliseconds / 1000, milliseconds % 1000 / 100),
    }
}

/// `62%`, of a share from 0 to 1. Only none reads as 0%.
pub fn percent(share: f64) -> String {
    if share > 0.0 && share < 0.005 { "<1%".to_owned() } else { format!("{:.0}%", share * 100.0) }
}

/// `a, b, c`.
pub fn listed<T: ToString>(items: &[T]) -> String {
    items.iter().map(T::to_string).collect::<Vec<_>>().join(", ")
}

/// An unknown cost is never shown as zero.
pub fn cost(amount: Option<Money>) -> String {
    amount.map_or_else(|| "unknown".to_owned(), |amount| amount.to_string())
}

/// A sum that leaves out the calls whose cost is unknown.
pub fn spend(known: Option<Money>, unpriced_calls: u64) -> String {
    match known {
        _ if unpriced_calls == 0 => cost(known),
        Some(known) if known > Money::ZERO => format!("at least {known}"),
        _ => cost(None),
    }
}

/// Errors are written to follow `error: ` on a command line. A page starts them with a capital.
pub fn sentence(message: &str) -> String {
    let first_word = message.split(' ').next().unwrap_or_default();
    let mut text = message.to_owned();
    // A name such as `cases.json` or `openai:gpt-4o` keeps its spelling.
    if first_word.bytes().all(|byte| byte.is_ascii_lowercase())
        && let Some(initial) = text.get_mut(..1)
    {
        initial.make_ascii_uppercase();
    }
    text
}

/// JSON with indentation. Any other text, such as a stream, is returned as it is.
pub fn pretty_json(text: &str) -> String {
    serde_json::from_str::<serde_json::Value>(text)
        .map_or_else(|_| text.to_owned(), |value| format!("{value:#}"))
}

/// A value for a form field or a URL, where absent is empty.
pub fn or_empty(value: Option<impl ToString>) -> String {
    value.map(|value| value.to_string()).unwrap_or_default()
}

/// For the two elements whose text Leptos does not escape: `<title>` and `<textarea>`.
pub fn escape_html(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;")
}
