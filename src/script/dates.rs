//! The helpers for dates.

use starlark::{environment::GlobalsBuilder, starlark_module, values::none::NoneOr};
use time::{Date, Month};

use super::helpers::refusal;

const MONTHS: [&str; 12] =
    ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];

#[starlark_module]
pub fn dates(builder: &mut GlobalsBuilder) {
    fn date(
        text: &str,
        #[starlark(default = NoneOr::None)] day_first: NoneOr<bool>,
    ) -> starlark::Result<NoneOr<String>> {
        let date = read(text, day_first.into_option()).map_err(refusal)?;
        Ok(NoneOr::from_option(date.map(|date| date.to_string())))
    }

    fn days_between(
        one: &str,
        other: &str,
        #[starlark(default = NoneOr::None)] day_first: NoneOr<bool>,
    ) -> starlark::Result<NoneOr<i32>> {
        let day = |text| {
            read(text, day_first.into_option()).map(|date| date.map(Date::to_julian_day)).map_err(refusal)
        };
        Ok(NoneOr::from_option(day(one)?.zip(day(other)?).map(|(one, other)| (one - other).abs())))
    }
}

/// `None` for what is no date. An error where the day and the month could be either way round.
fn read(text: &str, day_first: Option<bool>) -> Result<Option<Date>, String> {
    let lower = text.to_lowercase();
    let mut words = lower.split(|sign: char| !sign.is_alphabetic());
    let named = words.find_map(|word| {
        (1..).zip(MONTHS).find(|(_, month)| word.starts_with(month)).map(|(number, _)| number)
    });
    let parts: Vec<&str> =
        lower.split(|sign: char| !sign.is_ascii_digit()).filter(|part| !part.is_empty()).collect();
    let make = |year: &str, month: u8, day: &str| {
        let year = year.parse::<i32>().ok().filter(|_| matches!(year.len(), 2 | 4))?;
        // As in POSIX, two digits are from 1969 to 2068.
        let century = if year >= 100 {
            0
        } else if year >= 69 {
            1900
        } else {
            2000
        };
        Date::from_calendar_date(year + century, Month::try_from(month).ok()?, day.parse().ok()?).ok()
    };
    let numeric = |year, month: &str, day| make(year, month.parse().ok()?, day);
    Ok(match (named, parts.as_slice()) {
        (Some(month), [year, day, ..]) if year.len() == 4 => make(year, month, day),
        (Some(month), [day, year, ..]) => make(year, month, day),
        (None, [whole, ..]) if whole.len() == 8 => numeric(&whole[..4], &whole[4..6], &whole[6..]),
        (None, [year, month, day, ..]) if year.len() == 4 => numeric(year, month, day),
        (None, [first, second, year, ..]) => {
            match (numeric(year, second, first), numeric(year, first, second), day_first) {
                (date, _, Some(true)) | (_, date, Some(false)) => date,
                (Some(one), Some(other), None) if one != other => {
                    return Err(format!(
                        "“{}” could be {one} or {other}; add day_first=True or day_first=False",
                        text.trim()
                    ));
                }
                (one, other, None) => one.or(other),
            }
        }
        _ => None,
    })
}

#[cfg(test)]
#[test]
fn a_date_is_read_in_any_usual_spelling_and_never_guessed() {
    let read = |text, day_first| read(text, day_first).map(|date| date.map(|date| date.to_string()));
    for text in
        ["2024-03-15T10:00:00Z", "15.03.2024", "3/15/24", "Fri, March 15th, 2024", "15-Mar-24", "20240315"]
    {
        assert_eq!(read(text, None), Ok(Some("2024-03-15".to_owned())), "{text}");
    }
    assert_eq!((read("soon", None), read("2023-02-29", None)), (Ok(None), Ok(None)));
    assert!(read("01/02/2024", None).unwrap_err().contains("day_first"));
    assert_eq!(read("01/02/2024", Some(true)), Ok(Some("2024-02-01".to_owned())));
}
