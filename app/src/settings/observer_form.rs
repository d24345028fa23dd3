//! The fields of one observer.

use assay_model::{
    Error, Result,
    experiments::{Lookup, Observer},
};
use leptos::prelude::*;

use super::pairs::{PairFields, Pairs};
use crate::{
    components::{
        Checkbox, CredentialFields, CredentialsDraft, Disclosure, Input, TextField, optional_text, when,
        whole_number,
    },
    format::or_empty,
};

/// What errors call a field, its label and its placeholder. A draft keeps its texts in these tables' order.
type Field = (&'static str, &'static str, &'static str);

const RESPONSE: [Field; 6] = [
    ("record_id_header", "Record ID header", "X-Log-Id"),
    ("record_id_pointer", "Record ID pointer", "/capture/entry_id"),
    ("url_header", "Link header", "X-Log-Url"),
    ("url_pointer", "Link pointer", "/capture/view_url"),
    ("request_id_header", "Request ID header", "X-Request-Id"),
    ("request_id_pointer", "Request ID pointer", "/request_id"),
];
const LINKS: [Field; 2] = [
    ("url_template", "Link to a run", "https://logs.example.com/records/{record_id}"),
    ("batch_url_template", "Link to a batch", "https://logs.example.com/search?batch={batch_id}"),
];
const ADDRESS: [Field; 2] = [
    ("lookup.source_base_url", "Base URL of the log API", "https://logs.example.com"),
    ("lookup.source_path", "Path", "/api/logs?trace={run_id}"),
];
const MATCHING: [Field; 7] = [
    ("lookup.match_pointer", "Pointer to match", "/trace_id"),
    ("lookup.match_value", "Value to match", "{run_id}"),
    ("lookup.record_id_pointer", "Pointer to the match's ID", "/id"),
    ("lookup.url_pointer", "Pointer to the match's link", "/url"),
    ("lookup.records_pointer", "Pointer to the list of records", "The whole answer"),
    ("lookup.attempts", "Attempts (1 to 5)", "1"),
    ("lookup.interval_seconds", "Seconds between them (0 to 5)", "1"),
];

#[derive(Clone, Copy)]
pub struct ObserverDraft {
    /// Its place among the provider's observers.
    index: usize,
    name: RwSignal<String>,
    headers: Pairs,
    response: [RwSignal<String>; 6],
    links: [RwSignal<String>; 2],
    has_lookup: RwSignal<bool>,
    address: [RwSignal<String>; 2],
    credentials: CredentialsDraft,
    matching: [RwSignal<String>; 7],
}

#[component]
pub fn ObserverFields(draft: ObserverDraft) -> impl IntoView {
    let lookup = move || {
        let names = ["lookup.token_env", "lookup.source_user_env", "lookup.source_password_env"];
        view! {
            <div class="columns">{draft.fields(&ADDRESS, &draft.address)}</div>
            <CredentialFields draft=draft.credentials names=names.map(|name| draft.path(name)) />
            <div class="columns">{draft.fields(&MATCHING, &draft.matching)}</div>
        }
    };
    let reads_response = draft.response.iter().any(|text| !text.read_untracked().is_empty());
    view! {
        <TextField
            label="Name"
            name=draft.path("name")
            value=draft.name
            placeholder="Gateway logs"
            required=true
        />
        <div>
            <h3>"Headers to send"</h3>
            <p class="muted">"A value can hold {run_id}, {batch_id} and {experiment_id}."</p>
        </div>
        <PairFields
            pairs=draft.headers
            name=draft.path("headers")
            columns=[("Header", "X-Trace-Id"), ("Value", "{run_id}")]
            add="Add a header"
        />
        <h3>"Finding the record"</h3>
        <Disclosure summary="Read it from the response" open=reads_response>
            <div class="columns">{draft.fields(&RESPONSE, &draft.response)}</div>
        </Disclosure>
        <Checkbox label="Look it up in a log API" checked=draft.has_lookup />
        {when(move || draft.has_lookup.get(), lookup)}
        <div>
            <h3>"Links"</h3>
            <p class="muted">
                "They can also hold {record_id}, {request_id}, {response_id}, {start_time} and {end_time}."
            </p>
        </div>
        {draft.fields(&LINKS, &draft.links)}
    }
    .into_any()
}

impl ObserverDraft {
    pub fn of(observer: Observer, index: usize) -> Self {
        let text = |value: Option<String>| RwSignal::new(or_empty(value));
        let has_lookup = RwSignal::new(observer.lookup.is_some());
        let lookup = observer.lookup.unwrap_or_default();
        let credentials = CredentialsDraft::of(lookup.credentials());
        let response = [
            observer.record_id_header,
            observer.record_id_pointer,
            observer.url_header,
            observer.url_pointer,
            observer.request_id_header,
            observer.request_id_pointer,
        ];
        let matching = [
            Some(lookup.match_pointer),
            Some(lookup.match_value),
            lookup.record_id_pointer,
            lookup.url_pointer,
            lookup.records_pointer,
            lookup.attempts.map(|attempts| attempts.to_string()),
            lookup.interval_seconds.map(|seconds| seconds.to_string()),
        ];
        Self {
            index,
            name: RwSignal::new(observer.name),
            headers: Pairs::of(&observer.headers),
            response: response.map(text),
            links: [observer.url_template, observer.batch_url_template].map(text),
            has_lookup,
            address: [lookup.source_base_url, lookup.source_path].map(RwSignal::new),
            credentials,
            matching: matching.map(text),
        }
    }

    pub fn read(self) -> Result<Observer> {
        let [
            record_id_header,
            record_id_pointer,
            url_header,
            url_pointer,
            request_id_header,
            request_id_pointer,
        ] = self.response.map(optional_text);
        let [url_template, batch_url_template] = self.links.map(optional_text);
        Ok(Observer {
            name: self.name.get(),
            headers: self.headers.read(&self.path("headers"))?,
            record_id_header,
            record_id_pointer,
            url_header,
            url_pointer,
            request_id_header,
            request_id_pointer,
            url_template,
            batch_url_template,
            lookup: self.has_lookup.get().then(|| self.read_lookup()).transpose()?,
        })
    }

    fn read_lookup(self) -> Result<Lookup> {
        let required = |text| or_empty(optional_text(text));
        let [source_base_url, source_path] = self.address.map(required);
        let [match_pointer, match_value, record_id, url, records, attempts, interval] = self.matching;
        let seconds = |text: String| {
            text.parse().ok().filter(|seconds: &f64| seconds.is_finite()).ok_or_else(|| {
                Error::invalid(format!("`{text}` is not a number; write it like 0.5"))
                    .at(&self.path("lookup.interval_seconds"))
            })
        };
        let credentials = self.credentials.read();
        Ok(Lookup {
            source_base_url,
            source_path,
            token_env: credentials.token_env,
            source_user_env: credentials.user_env,
            source_password_env: credentials.password_env,
            records_pointer: optional_text(records),
            match_pointer: required(match_pointer),
            match_value: required(match_value),
            record_id_pointer: optional_text(record_id),
            url_pointer: optional_text(url),
            attempts: whole_number(attempts, &self.path("lookup.attempts"))?,
            interval_seconds: optional_text(interval).map(seconds).transpose()?,
        })
    }

    fn fields(self, fields: &[Field], values: &[RwSignal<String>]) -> AnyView {
        let field = |(&(name, label, placeholder), &value): (&Field, &RwSignal<String>)| {
            view! { <TextField label name=self.path(name) value input=Input::Code placeholder /> }.into_any()
        };
        fields.iter().zip(values).map(field).collect_view().into_any()
    }

    fn path(self, field: &str) -> String {
        format!("observers.{}.{field}", self.index)
    }
}
