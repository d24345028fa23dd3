//! What an import takes.

use std::collections::BTreeMap;

use crate::conversation::Protocol;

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
        /// The log source that fetches `reference`, and whose mapping applies where `mapping` is silent.
        pub source: Option<String>,
    }

    pub struct ImportEntries {}
}

inputs! {
    /// Files go to `POST /upload/experiment`: multipart `file`, `response` and `options` (JSON).
    pub struct ImportExperiment {
        #[serde(default)]
        pub text: String,
        /// In place of `text`: a record's ID or URL at the log source that `options` names.
        pub reference: Option<String>,
        /// A historical response: JSON, or the text of a stream.
        pub response: Option<String>,
        #[serde(default)]
        pub options: ImportOptions,
    }

    pub struct ListImportEntries(pub ImportExperiment);
}
