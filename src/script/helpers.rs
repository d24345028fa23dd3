//! The helpers for text and numbers. `docs/functions.md` lists them.

use std::{cell::RefCell, collections::HashMap, sync::LazyLock};

use regex::Regex;
use starlark::{
    environment::GlobalsBuilder,
    eval::Evaluator,
    starlark_module,
    values::{Value, float::UnpackFloat, none::NoneOr},
};
use unicode_normalization::{UnicodeNormalization, char::is_combining_mark};

const MAX_PATTERNS: usize = 64;

#[starlark_module]
pub fn text(builder: &mut GlobalsBuilder) {
    fn normalize(text: &str) -> starlark::Result<String> {
        Ok(words(text).join(" "))
    }

    fn tokens(text: &str) -> starlark::Result<Vec<String>> {
        Ok(words(text))
    }

    fn ngrams(text: &str, #[starlark(default = 3)] n: u32) -> starlark::Result<Vec<String>> {
        let letters: Vec<char> = words(text).join(" ").chars().collect();
        Ok(letters.windows((n as usize).min(letters.len()).max(1)).map(String::from_iter).collect())
    }

    fn jaccard<'v>(
        one: Value<'v>,
        other: Value<'v>,
        eval: &mut Evaluator<'v, '_, '_>,
    ) -> starlark::Result<f64> {
        let distinct = |values: Value<'v>| {
            starlark::Result::Ok(
                values.iterate(eval.heap())?.map(Value::to_str).collect::<rustc_hash::FxHashSet<_>>(),
            )
        };
        let (one, other) = (distinct(one)?, distinct(other)?);
        Ok(one.intersection(&other).count() as f64 / one.union(&other).count().max(1) as f64)
    }

    fn edit_distance(one: &str, other: &str) -> starlark::Result<u32> {
        Ok(strsim::levenshtein(one, other) as u32)
    }

    fn edit_similarity(one: &str, other: &str) -> starlark::Result<f64> {
        Ok(strsim::normalized_levenshtein(one, other))
    }

    fn regex_find(pattern: &str, text: &str) -> starlark::Result<NoneOr<String>> {
        with_pattern(pattern, |pattern| {
            NoneOr::from_option(pattern.captures(text).map(|found| wanted_part(&found)))
        })
    }

    fn regex_findall(pattern: &str, text: &str) -> starlark::Result<Vec<String>> {
        with_pattern(pattern, |pattern| {
            pattern.captures_iter(text).map(|found| wanted_part(&found)).collect()
        })
    }

    fn regex_replace(pattern: &str, replacement: &str, text: &str) -> starlark::Result<String> {
        with_pattern(pattern, |pattern| pattern.replace_all(text, replacement).into_owned())
    }

    fn number(text: &str, #[starlark(default = ".")] decimal: &str) -> starlark::Result<NoneOr<f64>> {
        Ok(NoneOr::from_option(numbers_in(text, decimal).next()))
    }

    fn numbers(text: &str, #[starlark(default = ".")] decimal: &str) -> starlark::Result<Vec<f64>> {
        Ok(numbers_in(text, decimal).collect())
    }

    fn round(number: UnpackFloat, #[starlark(default = 0)] digits: i32) -> starlark::Result<f64> {
        Ok((number.0 * 10_f64.powi(digits)).round_ties_even() / 10_f64.powi(digits))
    }

    fn pow(base: UnpackFloat, exponent: UnpackFloat) -> starlark::Result<f64> {
        Ok(base.0.powf(exponent.0))
    }
}

pub fn refusal(message: String) -> starlark::Error {
    starlark::Error::new_native(std::io::Error::other(message))
}

/// In lower case and without accents.
fn words(text: &str) -> Vec<String> {
    let plain: String =
        text.nfkd().filter(|&letter| !is_combining_mark(letter)).flat_map(char::to_lowercase).collect();
    plain
        .split(|sign: char| !sign.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .map(str::to_owned)
        .collect()
}

fn with_pattern<T>(pattern: &str, work: impl FnOnce(&Regex) -> T) -> starlark::Result<T> {
    thread_local!(static PATTERNS: RefCell<HashMap<String, Regex>> = RefCell::default());
    PATTERNS.with_borrow_mut(|patterns| {
        if !patterns.contains_key(pattern) {
            let cause = |error: regex::Error| {
                error.to_string().lines().last().unwrap_or_default().replace("error: ", "")
            };
            let compiled = Regex::new(pattern)
                .map_err(|error| refusal(format!("the pattern is invalid: {}", cause(error))))?;
            if patterns.len() >= MAX_PATTERNS {
                patterns.clear();
            }
            patterns.insert(pattern.to_owned(), compiled);
        }
        Ok(work(&patterns[pattern]))
    })
}

/// The first group if the pattern has one, or else the whole match.
fn wanted_part(found: &regex::Captures) -> String {
    found.get(usize::from(found.len() > 1)).map_or("", |part| part.as_str()).to_owned()
}

/// The other mark separates thousands. Either is read as a decimal mark where it can be nothing else, as in `1,5`.
fn numbers_in(text: &str, decimal: &str) -> impl Iterator<Item = f64> {
    static NUMBER: LazyLock<Option<Regex>> =
        LazyLock::new(|| Regex::new(r"(?:\B-)?[0-9]+(?:[.,'\u{a0}\u{202f}][0-9]+)*").ok());
    NUMBER.iter().flat_map(|pattern| pattern.find_iter(text)).filter_map(move |found| {
        let plain = |digits: &str| digits.replace(|sign: char| !sign.is_ascii_digit() && sign != '-', "");
        let found = found.as_str();
        let point = found.rfind(['.', ',']).filter(|&place| {
            let (whole, mark, rest) = (&found[..place], &found[place..=place], &found[place + 1..]);
            !whole.contains(mark) && (mark == decimal || rest.len() != 3 || whole != plain(whole))
        });
        let (whole, fraction) = found.split_at(point.unwrap_or(found.len()));
        format!("{}.{}", plain(whole), plain(fraction)).parse().ok()
    })
}

#[cfg(test)]
#[test]
fn numbers_are_read_as_people_write_them() {
    let read = |text, decimal| Vec::from_iter(numbers_in(text, decimal));
    assert_eq!(
        read("$1,299.50, 1,5 kg, 1.234,5, -3, A-7, 1,234 or 1.234.567", "."),
        [1299.5, 1.5, 1234.5, -3.0, 7.0, 1234.0, 1234567.0]
    );
    assert_eq!(read("1,234 1.234 2.5", ","), [1.234, 1234.0, 2.5]);
}
