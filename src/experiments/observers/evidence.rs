//! Deciding what an observer has of a run: available, linked or unavailable. No I/O.

use assay_model::{
    Error, Result,
    experiments::{EvidenceStatus, ExternalEvidence, Observer},
};

use crate::{calls::checked_url, experiments::sources::template, secrets};

const MAX_ID_BYTES: usize = 512;

/// What templates can say of a run.
#[derive(Clone, Default)]
pub struct Facts {
    pub experiment_id: String,
    pub batch_id: String,
    pub run_id: String,
    /// Unix seconds.
    pub start_time: String,
    pub end_time: String,
    pub response_id: Option<String>,
    pub request_id: Option<String>,
    pub record_id: Option<String>,
}

/// What a response or a matching record says, before it is checked.
#[derive(Default)]
pub struct Record {
    pub id: Option<String>,
    pub url: Option<String>,
}

impl Facts {
    /// What is known before the run is sent.
    pub fn ids(&self) -> [(&'static str, Option<&str>); 3] {
        [
            ("experiment_id", Some(&self.experiment_id)),
            ("batch_id", Some(&self.batch_id)),
            ("run_id", Some(&self.run_id)),
        ]
    }

    pub fn values(&self) -> Vec<(&'static str, Option<&str>)> {
        let later = [
            ("record_id", self.record_id.as_deref()),
            ("request_id", self.request_id.as_deref()),
            ("response_id", self.response_id.as_deref()),
            ("start_time", Some(self.start_time.as_str())),
            ("end_time", Some(self.end_time.as_str())),
        ];
        self.ids().into_iter().chain(later).collect()
    }
}

/// `record` is the lookup's outcome where there is a lookup, and otherwise what the response gave.
pub fn conclude(observer: &Observer, facts: &Facts, record: Result<Record>) -> ExternalEvidence {
    let (record, failure) = match record {
        Ok(record) => (record, None),
        Err(error) => (Record::default(), Some(error)),
    };
    let mut faults = Vec::new();
    let mut keep = |thing: &str, value: Option<Result<String>>| {
        value?.map_err(|error| faults.push(error.within(thing).message)).ok()
    };
    let record_id = keep("the record's ID was dropped", record.id.map(checked_id));
    let own_url =
        keep("the record's link was dropped", record.url.map(|url| checked_url(&url).map(Into::into)));
    let is_obtained = record_id.is_some() || own_url.is_some();

    let facts = Facts { record_id, ..facts.clone() };
    let build = |template: &String| template::url(template, &facts.values());
    let url_template = observer.url_template.as_ref().filter(|_| failure.is_none());
    let url = own_url.or_else(|| keep("no link was built", url_template.map(build)));
    let batch_url = keep("no link to the batch was built", observer.batch_url_template.as_ref().map(build));

    let seeks_a_record = observer.lookup.is_some() || !response_places(observer).is_empty();
    let has_only_a_batch = !seeks_a_record && observer.url_template.is_none() && batch_url.is_some();
    let status = match (is_obtained, url.is_some() || has_only_a_batch) {
        (true, _) => EvidenceStatus::Available,
        (false, true) => EvidenceStatus::Linked,
        (false, false) => EvidenceStatus::Unavailable,
    };
    let error = match (failure, status) {
        (Some(failure), _) => Some(failure.message),
        (None, EvidenceStatus::Unavailable) => {
            Some(Vec::from_iter(missing(observer, faults.is_empty()).into_iter().chain(faults)).join("; "))
        }
        (None, _) => (!faults.is_empty()).then(|| faults.join("; ")),
    };
    let Facts { request_id, record_id, .. } = facts;
    ExternalEvidence { platform: observer.name.clone(), status, request_id, record_id, url, batch_url, error }
}

/// An ID from outside is stored, shown and put into URLs.
pub fn checked_id(id: String) -> Result<String> {
    if id.len() > MAX_ID_BYTES || id.contains(char::is_control) {
        Err(Error::invalid(format!("it is not one line of at most {MAX_ID_BYTES} bytes")))
    } else if id.contains(secrets::REDACTED) || secrets::first_kind(&id).is_some() {
        Err(Error::invalid("it holds a key"))
    } else {
        Ok(id)
    }
}

/// Where in a response the observer looks for its record.
fn response_places(observer: &Observer) -> Vec<&str> {
    let Observer { record_id_header, record_id_pointer, url_header, url_pointer, .. } = observer;
    [record_id_header, record_id_pointer, url_header, url_pointer]
        .into_iter()
        .flatten()
        .map(String::as_str)
        .collect()
}

fn missing(observer: &Observer, has_no_other_cause: bool) -> Option<String> {
    match (&observer.lookup, response_places(observer).as_slice()) {
        (Some(_), _) => Some("the matching record gave no ID or link".to_owned()),
        (None, []) => {
            has_no_other_cause.then(|| "the observer reads no record and builds no link".to_owned())
        }
        (None, places) => Some(format!("the response gave no ID or link in {}", places.join(" or "))),
    }
}
