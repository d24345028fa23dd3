//! Compares JSON by meaning: keys in any order, and numbers by their exact value.

use serde_json::{Number, Value};

pub fn equal(actual: &Value, expected: &Value) -> bool {
    includes(actual, expected) && includes(expected, actual)
}

/// Like [`equal`], but objects in `actual` may have more keys, at any depth.
pub fn includes(actual: &Value, expected: &Value) -> bool {
    match (actual, expected) {
        (Value::Number(actual), Value::Number(expected)) => {
            actual == expected || decimal(actual).is_some_and(|actual| Some(actual) == decimal(expected))
        }
        (Value::Array(actual), Value::Array(expected)) => {
            actual.len() == expected.len()
                && actual.iter().zip(expected).all(|(left, right)| includes(left, right))
        }
        (Value::Object(actual), Value::Object(expected)) => {
            expected.iter().all(|(key, right)| actual.get(key).is_some_and(|left| includes(left, right)))
        }
        _ => actual == expected,
    }
}

/// Signed significant digits and a power of ten. An `f64` would take two long IDs for the same one.
fn decimal(number: &Number) -> Option<(String, i128)> {
    let (mantissa, exponent) = number.as_str().split_once(['e', 'E']).unwrap_or((number.as_str(), "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let digits = format!("{}{fraction}", whole.trim_start_matches('-'));
    let significant = digits.trim_matches('0');
    if significant.is_empty() {
        return Some((String::new(), 0));
    }
    let trailing_zeros = digits.len() - digits.trim_end_matches('0').len();
    let power = i128::from(exponent.parse::<i64>().ok()?) + trailing_zeros as i128 - fraction.len() as i128;
    Some((format!("{}{significant}", if whole.starts_with('-') { "-" } else { "" }), power))
}
