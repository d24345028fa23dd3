//! An experiment and how it is imported.

use std::collections::BTreeMap;

use serde_json::Value;

use super::{Candidate, Scenario, Summary};
use crate::{ExperimentId, Timestamp, conversation::Protocol};

keywords! {
    pub enum ImportFormat as "import format" {
        /// A request body in any of the three protocols.
        Request = "request", "Request";
        /// `{"request", "response"}`, where either may be an HTTP envelope with a `body`.
        Capture = "capture", "Capture";
        /// A log record with the request in `params`, or wherever the mapping says.
        Log = "log", "Log";
    }
}

records! {
    /// JSON Pointers, from the root of the imported document, for shapes that Assay does not know.
    #[derive(Default)]
    #[serde(default, deny_unknown_fields)]
    pub struct Mapping {
        pub request_pointer: Option<String>,
        pub response_pointer: Option<String>,
        /// Top-level request fields to set, each from a pointer.
        pub fields: BTreeMap<String, String>,
    }

    #[derive(Default)]
    #[serde(default, deny_unknown_fields)]
    pub struct ImportOptions {
        /// Taken from the request unless set.
        pub title: Option<String>,
        /// Recognised by shape unless set.
        pub format: Option<ImportFormat>,
        /// Recognised by shape unless set.
        pub protocol: Option<Protocol>,
        pub mapping: Mapping,
    }

    pub struct ExperimentListing {
        pub id: ExperimentId,
        pub title: String,
        /// The demo: made-up inputs, replayed only against the simulator.
        pub synthetic: bool,
        /// The model that the imported request names.
        pub model: Option<String>,
        pub candidates: u32,
        pub batches: u32,
        pub runs: u32,
        pub created_at: Timestamp,
    }

    pub struct ExperimentPage {
        pub experiments: Vec<ExperimentListing>,
        /// Pass it as `before` for the next page.
        pub next: Option<ExperimentId>,
    }

    pub struct Experiment {
        pub id: ExperimentId,
        pub title: String,
        pub revision: u32,
        pub synthetic: bool,
        pub format: ImportFormat,
        pub protocol: Protocol,
        pub model: Option<String>,
        /// What the import changed, rebuilt or noticed.
        pub notes: Vec<String>,
        pub has_historical_response: bool,
        pub created_by: String,
        pub created_at: Timestamp,
        /// Oldest first, here and in `scenarios`.
        pub candidates: Vec<Candidate>,
        pub scenarios: Vec<Scenario>,
        pub batches: u32,
        pub summaries: Vec<Summary>,
    }

    pub struct Source {
        /// The imported text, unchanged but for credentials.
        pub original: String,
        /// What the baseline sends.
        pub request: Value,
        /// The historical response: JSON, or the text of a stream.
        pub response: Option<String>,
    }
}

inputs! {
    /// Files go to `POST /upload/experiment`: multipart `file`, `response` and `options` (JSON).
    pub struct ImportExperiment {
        pub text: String,
        /// A historical response: JSON, or the text of a stream.
        pub response: Option<String>,
        #[serde(default)]
        pub options: ImportOptions,
    }

    pub struct LoadDemo {}

    /// Newest first, 50 to a page.
    #[derive(Default)]
    pub struct ListExperiments {
        /// Matches the title, the model or the ID, in any case.
        pub search: Option<String>,
        pub before: Option<ExperimentId>,
    }

    pub struct GetExperiment {
        pub id: ExperimentId,
    }

    pub struct GetSource {
        pub id: ExperimentId,
    }

    pub struct RenameExperiment {
        pub id: ExperimentId,
        pub revision: u32,
        pub title: String,
    }

    /// Deletes its candidates, scenarios and runs. The ledger keeps their cost.
    pub struct DeleteExperiment {
        pub id: ExperimentId,
    }
}
