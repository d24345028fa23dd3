//! Points in time.

use std::fmt;

records! {
    /// Milliseconds since the Unix epoch. `Display` gives `2027-01-02 13:45 UTC`.
    #[derive(Copy, Eq, PartialOrd, Ord)]
    pub struct Timestamp(pub i64);
}

impl fmt::Display for Timestamp {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let moment =
            time::UtcDateTime::from_unix_timestamp(self.0 / 1000).unwrap_or(time::UtcDateTime::UNIX_EPOCH);
        write!(formatter, "{} {:02}:{:02} UTC", moment.date(), moment.hour(), moment.minute())
    }
}
