//! Candidates change the prompt, and scenarios change the input. Both are immutable patches.

use std::{fmt, str::FromStr};

use serde_json::Value;

use super::EditGroup;
use crate::{CandidateId, Error, ExperimentId, ScenarioId, Timestamp, checks::Check};

/// Declares a choice between the unchanged source, which has a name, and a stored change.
macro_rules! source_or_id {
    ($(#[$meta:meta])* $name:ident, $source:ident = $text:literal, $id:ident) => {
        $(#[$meta])*
        #[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub enum $name {
            #[default]
            $source,
            Id($id),
        }

        impl $name {
            pub fn id(self) -> Option<$id> {
                match self {
                    Self::$source => None,
                    Self::Id(id) => Some(id),
                }
            }
        }

        impl From<Option<$id>> for $name {
            fn from(id: Option<$id>) -> Self {
                id.map_or(Self::$source, Self::Id)
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                match self {
                    Self::$source => formatter.write_str($text),
                    Self::Id(id) => id.fmt(formatter),
                }
            }
        }

        impl FromStr for $name {
            type Err = Error;

            fn from_str(text: &str) -> Result<Self, Error> {
                if text.eq_ignore_ascii_case($text) { Ok(Self::$source) } else { text.parse().map(Self::Id) }
            }
        }

        as_string!($name);
    };
}

source_or_id! {
    /// `baseline`, or a candidate's ID.
    CandidateRef, Baseline = "baseline", CandidateId
}

source_or_id! {
    /// `original`, or a scenario's ID.
    ScenarioRef, Original = "original", ScenarioId
}

keywords! {
    pub enum FieldGroup as "field group" {
        Instructions = "instructions", "Instructions";
        Conversation = "conversation", "Conversation";
        Tools = "tools", "Tool descriptions";
        /// Its text is a JSON value, such as `0.2`. Empty text removes the setting.
        Settings = "settings", "Settings";
    }
}

records! {
    pub struct Candidate {
        pub id: CandidateId,
        pub label: String,
        /// Markdown.
        pub rationale: String,
        /// The rationale as HTML that is safe to insert in a page.
        pub rationale_html: String,
        /// RFC 6902 operations and `replace-text`, always from the experiment's source.
        pub patch: Vec<Value>,
        pub groups: Vec<EditGroup>,
        /// Of its groups, which alone can change.
        pub revision: u32,
        pub created_by: String,
        pub created_at: Timestamp,
    }

    pub struct Scenario {
        pub id: ScenarioId,
        pub label: String,
        pub patch: Vec<Value>,
        pub checks: Vec<Check>,
        pub created_by: String,
        pub created_at: Timestamp,
    }

    /// A piece of the request that a form can edit as plain text.
    pub struct EditableField {
        /// Opaque. Send it back in a [`FieldEdit`].
        pub key: String,
        pub label: String,
        pub group: FieldGroup,
        pub text: String,
        /// False for something that the request lacks, such as a system prompt. Text there adds it.
        pub present: bool,
    }

    #[serde(deny_unknown_fields)]
    pub struct FieldEdit {
        pub key: String,
        pub text: String,
    }
}

inputs! {
    /// The editable fields of the source after `patch`, which is empty to start from the source.
    pub struct GetEditableFields {
        pub experiment: ExperimentId,
        #[serde(default)]
        pub patch: Vec<Value>,
    }

    /// The diff that a candidate or scenario would have. Stores nothing.
    pub struct PreviewChange {
        pub experiment: ExperimentId,
        #[serde(default)]
        pub patch: Vec<Value>,
        #[serde(default)]
        pub edits: Vec<FieldEdit>,
    }

    /// `edits` apply after `patch`. With any, Assay derives one patch from the source to the result.
    pub struct CreateCandidate {
        pub experiment: ExperimentId,
        pub label: String,
        #[serde(default)]
        pub rationale: String,
        #[serde(default)]
        pub patch: Vec<Value>,
        #[serde(default)]
        pub edits: Vec<FieldEdit>,
        /// The operations of `patch`, by requirement.
        #[serde(default)]
        pub groups: Vec<EditGroup>,
    }

    pub struct CreateScenario {
        pub experiment: ExperimentId,
        pub label: String,
        #[serde(default)]
        pub patch: Vec<Value>,
        #[serde(default)]
        pub edits: Vec<FieldEdit>,
        #[serde(default)]
        pub checks: Vec<Check>,
    }

    /// Deletes its runs too.
    pub struct DeleteCandidate {
        pub id: CandidateId,
    }

    /// Deletes its runs too.
    pub struct DeleteScenario {
        pub id: ScenarioId,
    }
}
