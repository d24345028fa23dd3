//! Points in time.

use std::{fmt, str::FromStr};

use time::{Date, Time, UtcDateTime};

use crate::Error;

records! {
    /// Milliseconds since the Unix epoch. `Display` gives `2027-01-02 13:45 UTC`.
    #[derive(Copy, Eq, PartialOrd, Ord)]
    pub struct Timestamp(pub i64);
}

impl Timestamp {
    pub const MINUTE: i64 = 60_000;
    pub const HOUR: i64 = 60 * Self::MINUTE;
    pub const DAY: i64 = 24 * Self::HOUR;

    /// The start of its minute, hour or day, in UTC.
    #[must_use]
    pub fn floor(self, span: i64) -> Self {
        Self(self.0 - self.0.rem_euclid(span))
    }

    #[must_use]
    pub fn start_of_month(self) -> Self {
        self.floor(Self::DAY).plus(Self::DAY * (1 - i64::from(self.moment().day())))
    }

    #[must_use]
    pub fn plus(self, milliseconds: i64) -> Self {
        Self(self.0.saturating_add(milliseconds))
    }

    /// `2027-01-02T13:45:00Z`.
    pub fn rfc3339(self) -> String {
        let moment = self.moment();
        format!("{}T{:02}:{:02}:{:02}Z", moment.date(), moment.hour(), moment.minute(), moment.second())
    }

    fn moment(self) -> UtcDateTime {
        UtcDateTime::from_unix_timestamp(self.0 / 1000).unwrap_or(UtcDateTime::UNIX_EPOCH)
    }
}

impl fmt::Display for Timestamp {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let moment = self.moment();
        write!(formatter, "{} {:02}:{:02} UTC", moment.date(), moment.hour(), moment.minute())
    }
}

/// A date with its year first, and optionally a time, in UTC.
impl FromStr for Timestamp {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let read = || {
            let upper = text.trim().to_uppercase();
            let bare = upper.trim_end_matches("UTC").trim_end_matches("+00:00").trim_end_matches(['Z', ' ']);
            let (date, time) = bare.split_once(['T', ' ']).unwrap_or((bare, "0:0"));
            let (year, rest) = date.split_once(['-', '/', '.']).filter(|(year, _)| year.len() == 4)?;
            let (month, day) = rest.split_once(['-', '/', '.'])?;
            let month = month.parse::<u8>().ok()?.try_into().ok()?;
            let date = Date::from_calendar_date(year.parse().ok()?, month, day.parse().ok()?).ok()?;
            let (hour, rest) = time.trim().split_once(':')?;
            let (minute, second) = rest.split_once(':').unwrap_or((rest, "0"));
            let time = Time::from_hms(hour.parse().ok()?, minute.parse().ok()?, second.parse().ok()?).ok()?;
            Some(Self(UtcDateTime::new(date, time).unix_timestamp() * 1000))
        };
        read().ok_or_else(|| {
            Error::invalid(format!(
                "`{text}` is not a time in UTC; put the year first, as in 2027-03-01 or 2027-03-01 18:00"
            ))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::Timestamp;

    #[test]
    fn a_time_reads_as_people_type_it_unless_that_is_ambiguous() {
        let read = |text: &str| text.parse::<Timestamp>().map(Timestamp::rfc3339).ok();
        for text in ["2028-02-29", " 2028/2/29 ", "2028.02.29 00:00 utc", "2028-02-29T00:00:00Z"] {
            assert_eq!(read(text).unwrap(), "2028-02-29T00:00:00Z", "{text}");
        }
        for text in ["01/02/2028", "28-02-01", "2027-02-29", "2028-02-29T10:00:00+02:00", "soon"] {
            assert_eq!(read(text), None, "{text}");
        }
        let late: Timestamp = "2028-02-29 23:59".parse().unwrap();
        assert_eq!(late.to_string().parse(), Ok(late));
        assert_eq!(late.start_of_month().rfc3339(), "2028-02-01T00:00:00Z");
    }
}
