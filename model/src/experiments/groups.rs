//! A candidate's edits, grouped by the requirement that each one meets.

use super::Markdown;
use crate::{CandidateId, ExperimentId, diff::Diff};

pub const MAX_GROUPS: usize = 50;

records! {
    #[derive(Default)]
    #[serde(deny_unknown_fields)]
    pub struct EditGroup {
        /// What these edits are to achieve, in one line.
        pub requirement: String,
        /// Their places in the candidate's patch, from 0. An edit belongs to at most one group.
        pub edits: Vec<u32>,
        /// Markdown, like `expected_effect`.
        #[serde(default)]
        pub rationale: String,
        #[serde(default)]
        pub expected_effect: String,
        /// HTTP or HTTPS links, such as to the source line that makes this text.
        #[serde(default)]
        pub sources: Vec<String>,
    }

    /// One operation of a patch, for choosing its group.
    pub struct EditSummary {
        /// The place in words, or its JSON Pointer.
        pub place: String,
        /// Excerpts. Either is empty where the edit only adds or only removes.
        pub before: String,
        pub after: String,
    }

    pub struct GroupedDiff {
        pub requirement: String,
        pub rationale: Markdown,
        pub expected_effect: Markdown,
        pub sources: Vec<String>,
        /// The rows of the plain prompt diff that this group changed, with their context. It has no folds.
        pub diff: Diff,
    }
}

inputs! {
    /// In the order of the patch.
    pub struct ListEdits {
        pub experiment: ExperimentId,
        pub candidate: CandidateId,
    }

    /// Replaces a candidate's groups. Its patch, and so every comment's anchor, stays as it is.
    pub struct GroupEdits {
        pub experiment: ExperimentId,
        pub candidate: CandidateId,
        pub revision: u32,
        pub groups: Vec<EditGroup>,
    }
}
