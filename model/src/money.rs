//! Money, as a whole number of nano-dollars.

use std::{fmt, iter::Sum, ops, str::FromStr};

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::Error;

/// In JSON it is an exact decimal number of dollars. `Display` rounds for people.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord, schemars::JsonSchema)]
#[schemars(with = "f64")]
pub struct Money(pub i64);

const NANOS_PER_DOLLAR: i64 = 1_000_000_000;
/// Below this, an `f64` holds every nano-dollar exactly.
const MAX_DOLLARS: f64 = 1_000_000.0;

impl Money {
    pub const ZERO: Self = Self(0);

    pub const fn dollars(dollars: i64) -> Self {
        Self(dollars * NANOS_PER_DOLLAR)
    }

    /// Rounds to the nearest nano-dollar. `None` for a negative or absurd amount.
    pub fn from_dollars(dollars: f64) -> Option<Self> {
        (0.0..=MAX_DOLLARS).contains(&dollars).then(|| Self((dollars * 1e9).round() as i64))
    }

    /// The exact number of dollars, without a sign of currency or trailing zeros: `0.000125`.
    pub fn exact(self) -> String {
        let text = format!("{}.{:09}", self.0 / NANOS_PER_DOLLAR, self.0 % NANOS_PER_DOLLAR);
        text.trim_end_matches('0').trim_end_matches('.').to_owned()
    }
}

impl fmt::Display for Money {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        // Cents, or two significant digits where cents would hide the amount.
        let decimals =
            self.0.checked_ilog10().map_or(2, |magnitude| 10_u32.saturating_sub(magnitude).clamp(2, 9));
        let text = format!("{:.*}", decimals as usize, self.0 as f64 / 1e9);
        let cents_end = text.len() - (decimals as usize - 2);
        write!(formatter, "${}", &text[..text.trim_end_matches('0').len().max(cents_end)])
    }
}

impl FromStr for Money {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let dollars = text.trim().trim_start_matches('$').parse().ok();
        dollars.and_then(Self::from_dollars).ok_or_else(|| {
            Error::invalid(format!(
                "`{text}` is not an amount of dollars from 0 to 1000000; write it like 2.50"
            ))
        })
    }
}

impl Serialize for Money {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let number: serde_json::Number = self.exact().parse().map_err(serde::ser::Error::custom)?;
        number.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Money {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        serde_json::Number::deserialize(deserializer)?.as_str().parse().map_err(serde::de::Error::custom)
    }
}

impl ops::Add for Money {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(self.0.saturating_add(other.0))
    }
}

/// Stops at zero: an amount is never negative.
impl ops::Sub for Money {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self(self.0.saturating_sub(other.0).max(0))
    }
}

impl ops::Mul<u32> for Money {
    type Output = Self;

    fn mul(self, times: u32) -> Self {
        Self(self.0.saturating_mul(times.into()))
    }
}

impl Sum for Money {
    fn sum<I: Iterator<Item = Self>>(amounts: I) -> Self {
        amounts.fold(Self::ZERO, ops::Add::add)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn json_holds_exact_dollars() {
        for (nanos, json) in [(0, "0"), (1, "0.000000001"), (150_000_000, "0.15"), (10_000_000_000, "10")] {
            assert_eq!(serde_json::to_string(&Money(nanos)).unwrap(), json);
            assert_eq!(serde_json::from_str::<Money>(json).unwrap(), Money(nanos));
        }
    }

    #[test]
    fn small_amounts_never_read_as_zero() {
        for (nanos, text) in [
            (0, "$0.00"),
            (1, "$0.000000001"),
            (123_456, "$0.00012"),
            (50_000_000, "$0.05"),
            (5_000_000_000, "$5.00"),
        ] {
            assert_eq!(Money(nanos).to_string(), text);
        }
    }

    #[test]
    fn amounts_that_are_not_money_are_refused() {
        for text in ["", "-1", "NaN", "inf", "1,5", "1e99"] {
            assert!(text.parse::<Money>().is_err(), "{text}");
        }
    }
}
