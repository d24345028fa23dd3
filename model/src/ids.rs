//! Identifiers. Each is a UUIDv7, so sorting by ID sorts by creation.

use std::{fmt, str::FromStr};

use uuid::Uuid;

use crate::Error;

macro_rules! ids {
    ($($(#[$meta:meta])* $name:ident $noun:literal;)+) => {$(
        $(#[$meta])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
        #[derive(serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
        pub struct $name(pub Uuid);

        impl From<Uuid> for $name {
            fn from(id: Uuid) -> Self {
                Self(id)
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.fmt(formatter)
            }
        }

        impl FromStr for $name {
            type Err = Error;

            fn from_str(text: &str) -> Result<Self, Error> {
                let invalid = |_| Error::invalid(format!("`{text}` is not the ID of {}", $noun));
                text.trim().parse().map(Self).map_err(invalid)
            }
        }
    )+};
}

ids! {
    UserId "a user";
    KeyId "a key";
    /// Also names the gateway's request whose first call it is.
    CallId "a call";
    /// Also names the batch of runs that a replay job makes.
    JobId "a job";
    ExperimentId "an experiment";
    CandidateId "a candidate";
    ScenarioId "a scenario";
    RunId "a run";
    ReviewId "a review";
    ThreadId "a thread";
    CommentId "a comment";
    ReplyId "a reply";
    LabId "a lab";
    MatchId "a match";
    TableId "a table";
    PipelineId "a pipeline";
    JudgmentId "a judgment";
}
