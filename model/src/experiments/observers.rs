//! Observers tie each run to its record in the logs of a proxy or gateway that it passed through.

use std::collections::BTreeMap;

use super::SourceCredentials;
use crate::{ExperimentId, JobId, RunId};

keywords! {
    pub enum EvidenceStatus as "evidence status" {
        /// The response, or the one matching record, gave an ID or a link.
        Available = "available", "Available";
        /// A link was built from a template. Nothing shows that a record is behind it.
        Linked = "linked", "Linked";
        Unavailable = "unavailable", "Unavailable";
    }
}

records! {
    #[derive(Default)]
    #[serde(deny_unknown_fields)]
    pub struct Observer {
        /// A label, which its evidence carries as `platform`.
        pub name: String,
        /// Sent with each run. Values take `{experiment_id}`, `{batch_id}` and `{run_id}`.
        #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
        pub headers: BTreeMap<String, String>,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub record_id_header: Option<String>,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub record_id_pointer: Option<String>,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub url_header: Option<String>,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub url_pointer: Option<String>,
        /// A transport's correlation ID, which is never taken for a record's.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub request_id_header: Option<String>,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub request_id_pointer: Option<String>,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub url_template: Option<String>,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub batch_url_template: Option<String>,
        /// With one, it alone says which record is the run's.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub lookup: Option<Lookup>,
    }

    /// Finds a run's one record in a JSON log API.
    #[derive(Default)]
    #[serde(deny_unknown_fields)]
    pub struct Lookup {
        pub source_base_url: String,
        pub source_path: String,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub token_env: Option<String>,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub source_user_env: Option<String>,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub source_password_env: Option<String>,
        /// The whole answer unless set.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub records_pointer: Option<String>,
        pub match_pointer: String,
        pub match_value: String,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub record_id_pointer: Option<String>,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub url_pointer: Option<String>,
        /// 1 to 5, and 1 unless set.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub attempts: Option<u32>,
        /// 0 to 5, and 1 unless set.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub interval_seconds: Option<f64>,
    }

    /// What one observer found of one run.
    pub struct ExternalEvidence {
        pub platform: String,
        pub status: EvidenceStatus,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub request_id: Option<String>,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub record_id: Option<String>,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub url: Option<String>,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub batch_url: Option<String>,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub error: Option<String>,
    }

    /// What identifies a run outside Assay. Its IDs are those that the run had when it was sent.
    pub struct Tracking {
        pub experiment_id: ExperimentId,
        pub batch_id: JobId,
        pub run_id: RunId,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub response_id: Option<String>,
        /// Those that observers added.
        #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
        pub request_headers: BTreeMap<String, String>,
        /// The standard request IDs, and those that observers read.
        #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
        pub response_headers: BTreeMap<String, String>,
        /// As they were configured then. The store leaves them out where they are the batch's.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub observers: Option<Vec<Observer>>,
    }

    /// A batch's way into one observer's logs.
    pub struct BatchLogs {
        pub platform: String,
        pub batch_url: Option<String>,
        /// Of its first few runs that have a link.
        pub runs: Vec<RunLink>,
    }

    pub struct RunLink {
        pub position: u32,
        pub status: EvidenceStatus,
        pub url: String,
    }

    pub struct ProviderObservers {
        pub provider: String,
        /// 0 until they are first set.
        pub revision: u32,
        pub observers: Vec<Observer>,
    }
}

inputs! {
    pub struct ListObservers {}

    pub struct SetObservers {
        pub provider: String,
        pub revision: u32,
        pub observers: Vec<Observer>,
    }
}

impl Lookup {
    pub fn credentials(&self) -> SourceCredentials {
        SourceCredentials {
            token_env: self.token_env.clone(),
            user_env: self.source_user_env.clone(),
            password_env: self.source_password_env.clone(),
        }
    }
}
