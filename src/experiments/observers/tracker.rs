//! A provider's observers at work on one batch: before a run is sent, as it ends, and once it is saved.

use std::collections::BTreeMap;

use assay_model::{
    Error, ExperimentId, JobId, Result, RunId,
    experiments::{ExternalEvidence, Observer, Tracking},
};
use futures::future::join_all;

use super::{
    evidence::{Facts, Record, checked_id, conclude},
    lookup::Finder,
    response::Response,
    store,
};
use crate::{
    Engine,
    calls::{Completion, catalog::Endpoint, credential_in_url},
    experiments::sources::template,
    secrets,
};

/// Kept for every run, with or without observers.
const REQUEST_ID_HEADERS: [&str; 5] =
    ["x-request-id", "request-id", "x-correlation-id", "x-amzn-requestid", "apim-request-id"];
const MAX_KEPT_HEADER_BYTES: usize = 8192;

pub struct Tracker {
    experiment: ExperimentId,
    batch: JobId,
    observers: Vec<Observer>,
    /// One for each observer.
    finders: Vec<Option<Finder>>,
    /// The observers have changed since the batch began, so its snapshot does not describe these runs.
    has_changed: bool,
}

/// What is saved with a run's result.
pub struct Tracked {
    pub tracking: Tracking,
    pub evidence: Vec<ExternalEvidence>,
    pub unresolved: Option<Unresolved>,
}

/// A run that still has lookups to make.
pub struct Unresolved {
    run: RunId,
    found: Vec<(Facts, ExternalEvidence)>,
}

impl Tracker {
    /// Only a provider's present observers ever act. A batch's `snapshot` may have come from anywhere.
    pub async fn new(
        engine: &Engine,
        provider: &str,
        experiment: ExperimentId,
        batch: JobId,
        snapshot: &[Observer],
    ) -> Result<Self> {
        let observers = store::observers(&engine.db, provider).await?.observers;
        let mut finders = Vec::new();
        for observer in &observers {
            finders.push(match &observer.lookup {
                Some(lookup) => Some(Finder::new(&engine.calls, lookup).await),
                None => None,
            });
        }
        Ok(Self { experiment, batch, has_changed: observers != snapshot, observers, finders })
    }

    /// By their names in lower case, so that a header that two observers set is sent once.
    pub fn headers(&self, run: RunId) -> Result<BTreeMap<String, String>> {
        let fill = |(name, value): (&String, &String)| {
            Ok((name.to_ascii_lowercase(), template::text(value.trim(), &self.facts(run).ids())?))
        };
        self.observers.iter().flat_map(|observer| &observer.headers).map(fill).collect()
    }

    /// It neither waits nor fails, so nothing comes between a paid result and its saving.
    pub fn track(
        &self,
        run: RunId,
        request_headers: BTreeMap<String, String>,
        Completion { outcome, response }: &Completion,
        endpoint: &Endpoint,
    ) -> Tracked {
        let scrubbed = |text: &str| {
            let mut text = text.to_owned();
            endpoint.scrub(&mut text);
            text
        };
        let kept = self.read_headers().filter_map(|name| {
            let value = outcome.header(name).filter(|value| value.len() <= MAX_KEPT_HEADER_BYTES)?;
            Some((name.to_ascii_lowercase(), scrubbed(value)))
        });
        let mut response_headers: BTreeMap<String, String> = kept.collect();
        let response = Response::new(&response_headers, response.as_deref().unwrap_or_default());
        let response_id = match &outcome.result {
            Ok(reply) => reply.id.as_deref().map(scrubbed),
            // A stream that broke off has said its ID already.
            Err(_) => response.read(None, Some("/id")),
        };
        let response_id = response_id.and_then(|id| checked_id(id).ok());

        let found = Vec::from_iter(self.observers.iter().map(|observer| {
            let started = outcome.started_at.0;
            let facts = Facts {
                start_time: (started / 1000).to_string(),
                end_time: ((started + i64::from(outcome.latency_ms)) / 1000 + 1).to_string(),
                response_id: response_id.clone(),
                ..self.facts(run)
            };
            observe(observer, facts, &response)
        }));
        for value in response_headers.values_mut().filter(|value| credential_in_url(value).is_some()) {
            secrets::REDACTED.clone_into(value);
        }
        let tracking = Tracking {
            experiment_id: self.experiment,
            batch_id: self.batch,
            run_id: run,
            response_id,
            request_headers,
            response_headers,
            observers: self.has_changed.then(|| self.observers.clone()),
        };
        let evidence = found.iter().map(|(_, evidence)| evidence.clone()).collect();
        let unresolved = self.finders.iter().any(Option::is_some).then_some(Unresolved { run, found });
        Tracked { tracking, evidence, unresolved }
    }

    /// Makes a run's lookups, and gives all of its evidence anew.
    pub async fn resolve(&self, Unresolved { run, found }: Unresolved) -> (RunId, Vec<ExternalEvidence>) {
        let mut lookups = Vec::new();
        for ((observer, finder), (facts, evidence)) in self.observers.iter().zip(&self.finders).zip(found) {
            lookups.push(async move {
                let Some(finder) = finder else { return evidence };
                let record = finder.find(&facts).await.map_err(|error| error.within("the lookup failed"));
                conclude(observer, &facts, record)
            });
        }
        (run, join_all(lookups).await)
    }

    fn facts(&self, run: RunId) -> Facts {
        Facts {
            experiment_id: self.experiment.to_string(),
            batch_id: self.batch.to_string(),
            run_id: run.to_string(),
            ..Facts::default()
        }
    }

    fn read_headers(&self) -> impl Iterator<Item = &str> {
        let named = self.observers.iter().flat_map(|observer| {
            [&observer.record_id_header, &observer.url_header, &observer.request_id_header]
        });
        named.flatten().map(String::as_str).chain(REQUEST_ID_HEADERS)
    }
}

/// What the response alone shows. It stands for good if a lookup is then cancelled, or its process dies.
pub fn observe(observer: &Observer, mut facts: Facts, response: &Response) -> (Facts, ExternalEvidence) {
    let read = |header: &Option<String>, pointer: &Option<String>| {
        response.read(header.as_deref(), pointer.as_deref())
    };
    let id = read(&observer.record_id_header, &observer.record_id_pointer);
    facts.record_id = id.clone().and_then(|id| checked_id(id).ok());
    facts.request_id =
        read(&observer.request_id_header, &observer.request_id_pointer).and_then(|id| checked_id(id).ok());
    let record = match observer.lookup {
        Some(_) => Err(Error::upstream("the lookup has not finished")),
        None => Ok(Record { id, url: read(&observer.url_header, &observer.url_pointer) }),
    };
    let evidence = conclude(observer, &facts, record);
    (facts, evidence)
}
