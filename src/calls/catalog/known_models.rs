//! List prices and output limits of well-known models, for providers whose lists give none.

use assay_model::{Money, providers::Prices};

pub const TABLE_DATE: &str = "2027-01";

/// Name; dollars per million input, output, cache-read and cache-write tokens; output limit.
/// These are the standard rates: long-context, batch and priority rates differ.
type Entry = (&'static str, f64, f64, f64, Option<f64>, u32);

const MODELS: &[Entry] = &[
    ("gpt-4o", 2.5, 10.0, 1.25, None, 16_384),
    ("gpt-4o-mini", 0.15, 0.6, 0.075, None, 16_384),
    ("gpt-4.1", 2.0, 8.0, 0.5, None, 32_768),
    ("gpt-4.1-mini", 0.4, 1.6, 0.1, None, 32_768),
    ("gpt-5", 1.25, 10.0, 0.125, None, 128_000),
    ("gpt-5-mini", 0.25, 2.0, 0.025, None, 128_000),
    ("gpt-5-nano", 0.05, 0.4, 0.005, None, 128_000),
    ("gpt-5.1", 1.25, 10.0, 0.125, None, 128_000),
    ("gpt-5.2", 1.75, 14.0, 0.175, None, 128_000),
    ("gpt-5.4", 2.5, 15.0, 0.25, None, 128_000),
    ("gpt-5.4-mini", 0.75, 4.5, 0.075, None, 128_000),
    ("gpt-5.4-nano", 0.2, 1.25, 0.02, None, 128_000),
    ("gpt-5.5", 5.0, 30.0, 0.5, None, 128_000),
    ("gpt-5.6", 5.0, 30.0, 0.5, Some(6.25), 128_000),
    ("gpt-6-astra", 10.0, 50.0, 1.0, Some(12.5), 128_000),
    ("gpt-6-sol", 2.0, 10.0, 0.2, Some(2.5), 128_000),
    ("gpt-6-luna", 0.1, 0.5, 0.01, Some(0.125), 128_000),
    ("o3", 2.0, 8.0, 0.5, None, 100_000),
    ("o3-mini", 1.1, 4.4, 0.55, None, 100_000),
    ("o4-mini", 1.1, 4.4, 0.275, None, 100_000),
    ("claude-haiku-4-5", 1.0, 5.0, 0.1, Some(1.25), 64_000),
    ("claude-sonnet-4-5", 3.0, 15.0, 0.3, Some(3.75), 64_000),
    ("claude-sonnet-4-6", 3.0, 15.0, 0.3, Some(3.75), 128_000),
    ("claude-sonnet-5", 2.0, 10.0, 0.2, Some(2.5), 128_000),
    ("claude-opus-4-5", 5.0, 25.0, 0.5, Some(6.25), 64_000),
    ("claude-opus-4-6", 5.0, 25.0, 0.5, Some(6.25), 128_000),
    ("claude-opus-4-7", 5.0, 25.0, 0.5, Some(6.25), 128_000),
    ("claude-opus-4-8", 5.0, 25.0, 0.5, Some(6.25), 128_000),
    ("claude-opus-5", 5.0, 25.0, 0.5, Some(6.25), 128_000),
    ("gemini-2.5-flash", 0.3, 2.5, 0.03, None, 65_536),
    ("gemini-2.5-flash-lite", 0.1, 0.4, 0.01, None, 65_536),
    ("gemini-2.5-pro", 1.25, 10.0, 0.125, None, 65_536),
    ("gemini-3.1-pro-preview", 2.0, 12.0, 0.2, None, 65_536),
    ("gemini-3.5-flash", 1.5, 9.0, 0.15, None, 65_536),
    ("gemini-3.5-flash-lite", 0.3, 2.5, 0.03, None, 65_536),
    ("deepseek-flash", 0.3, 1.2, 0.006, None, 393_216),
    ("deepseek-v4-pro", 1.32, 3.96, 0.044, None, 393_216),
];

/// Name, and dollars per million tokens.
const EMBEDDING_MODELS: &[(&str, f64)] =
    &[("text-embedding-3-small", 0.02), ("text-embedding-3-large", 0.13), ("text-embedding-ada-002", 0.1)];

/// A dated snapshot that is priced differently from its family.
const EXCEPTIONS: &[&str] = &["gpt-4o-2024-05-13"];

/// Matches a name exactly, or with a snapshot date after it. `gpt-5-pro` is not `gpt-5`.
pub fn find(model: &str) -> Option<(Prices, Option<u32>)> {
    let model = model.strip_prefix("models/").unwrap_or(model);
    if let Some(&(_, input)) = EMBEDDING_MODELS.iter().find(|(name, _)| *name == model) {
        return Some((Prices { input: Money::from_dollars(input)?, ..Prices::default() }, None));
    }
    let is_date = |suffix: &str| {
        suffix.starts_with("-20")
            && suffix.replace('-', "").parse::<u32>().is_ok_and(|date| date.ilog10() == 7)
    };
    let matches = |name: &str| model.strip_prefix(name).is_some_and(|rest| rest.is_empty() || is_date(rest));
    let &(_, input, output, cache_read, cache_write, limit) =
        MODELS.iter().find(|entry| matches(entry.0) && !EXCEPTIONS.contains(&model))?;
    let prices = Prices {
        input: Money::from_dollars(input)?,
        output: Money::from_dollars(output)?,
        cache_read: Money::from_dollars(cache_read),
        cache_write: cache_write.and_then(Money::from_dollars),
    };
    Some((prices, Some(limit)))
}

#[cfg(test)]
mod tests {
    use super::find;

    #[test]
    fn snapshots_match_their_family_and_relatives_do_not() {
        assert_eq!(find("gpt-4o-mini-2024-07-18"), find("gpt-4o-mini"));
        assert_eq!(find("claude-haiku-4-5-20251001"), find("claude-haiku-4-5"));
        assert_eq!(find("models/gemini-2.5-pro").unwrap().0.output.exact(), "10");
        for unknown in ["gpt-5-pro", "claude-opus-5-5", "gpt-4o-2024-05-13", "gpt-4o-20"] {
            assert_eq!(find(unknown), None, "{unknown}");
        }
    }
}
