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
        Curl = "curl", "curl command";
        Har = "har", "HAR";
        Batch = "batch", "OpenAI batch";
        Langfuse = "langfuse", "Langfuse";
        LiteLlm = "litellm", "LiteLLM";
        Bifrost = "bifrost", "Bifrost";
        OpenTelemetry = "otel", "OpenTelemetry";
    }
}

records! {
    /// JSON Pointers, from the root of the imported record, for shapes that Assay does not know.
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
        /// Which request of many: its number or its ID. `#3` is always a number, and `id:3` an ID.
        #[serde(deserialize_with = "text_or_number")]
        #[schemars(with = "Option<String>")]
        pub entry: Option<String>,
    }

    pub struct ImportEntries {
        /// How many requests the file holds.
        pub total: u32,
        /// How many of them match the search.
        pub matching: u32,
        /// In the file's order.
        pub entries: Vec<ImportEntry>,
    }

    pub struct ImportEntry {
        /// From 1, counting only model calls.
        pub number: u32,
        /// The record's own ID, such as a batch's `custom_id`.
        pub id: Option<String>,
        /// The start of the last user message. Empty if the request could not be read.
        pub title: String,
        pub model: Option<String>,
        /// As the file gives it.
        pub time: Option<String>,
        pub has_response: bool,
        /// Why it cannot be imported.
        pub problem: Option<String>,
    }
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

    /// Stores nothing. Files go to `POST /upload/entries`, with `search`, `offset` and `limit` in its query.
    pub struct ListImportEntries {
        #[serde(default)]
        pub text: String,
        pub reference: Option<String>,
        pub response: Option<String>,
        #[serde(default)]
        pub options: ImportOptions,
        /// Words that the number, ID, title, model or time must all hold, in any case.
        pub search: Option<String>,
        /// How many matches to skip.
        #[serde(default)]
        pub offset: u32,
        /// 100 unless set.
        pub limit: Option<u32>,
    }
}

/// The most requests that one file may hold.
pub const MAX_IMPORT_ENTRIES: u32 = 100_000;

impl From<ImportExperiment> for ListImportEntries {
    fn from(ImportExperiment { text, reference, response, options }: ImportExperiment) -> Self {
        Self { text, reference, response, options, search: None, offset: 0, limit: None }
    }
}

impl ImportEntry {
    pub fn matches(&self, search: &str) -> bool {
        let [id, model, time] = [&self.id, &self.model, &self.time].map(|text| text.as_deref().unwrap_or(""));
        let text = format!("#{} {id} {} {model} {time}", self.number, self.title).to_lowercase();
        search.to_lowercase().split_whitespace().all(|word| text.contains(word))
    }
}

fn text_or_number<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Option<String>, D::Error> {
    match serde::Deserialize::deserialize(deserializer)? {
        serde_json::Value::Null => Ok(None),
        serde_json::Value::String(text) => Ok(Some(text)),
        serde_json::Value::Number(number) => Ok(Some(format!("#{number}"))),
        _ => Err(serde::de::Error::custom("`entry` is a number or an ID")),
    }
}
