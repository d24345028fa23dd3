//! An experiment: an imported request with its changes.

use serde_json::Value;

use super::{Candidate, ImportFormat, Provenance, Scenario, Summary};
use crate::{ExperimentId, Timestamp, conversation::Protocol};

records! {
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
        /// It holds text from the gateway, so members do not see it.
        pub admin_only: bool,
        pub format: ImportFormat,
        pub protocol: Protocol,
        pub model: Option<String>,
        /// What the import changed, rebuilt or noticed.
        pub notes: Vec<String>,
        pub has_historical_response: bool,
        /// Each bundle that it has travelled in, oldest first.
        pub provenance: Vec<Provenance>,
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
