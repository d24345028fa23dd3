//! Asking a log API for the one record that matches a run.

use std::{
    sync::atomic::{AtomicUsize, Ordering},
    time::{Duration, Instant},
};

use assay_model::{Error, Result, experiments::Lookup};
use serde_json::Value;
use tokio::sync::Semaphore;

use super::{
    evidence::{Facts, Record},
    response::scalar,
};
use crate::{
    calls::{Calls, FetchLimits, Fetcher},
    experiments::sources::template,
    json,
    support::blocking,
};

const LIMITS: FetchLimits = FetchLimits { time: Duration::from_secs(5), bytes: 8 << 20 };
const MAX_REQUESTS_AT_ONCE: usize = 16;
/// A service that has stopped answering would otherwise keep a large batch waiting for hours.
const MAX_TIMEOUTS_IN_A_ROW: usize = 2 * MAX_REQUESTS_AT_ONCE;

/// One observer's lookups in one batch.
pub struct Finder {
    lookup: Lookup,
    fetcher: Result<Fetcher>,
    requests: Semaphore,
    timeouts_in_a_row: AtomicUsize,
}

impl Finder {
    pub async fn new(calls: &Calls, lookup: &Lookup) -> Self {
        Self {
            lookup: lookup.clone(),
            fetcher: calls.fetcher(&lookup.source_base_url, &lookup.credentials()).await,
            requests: Semaphore::new(MAX_REQUESTS_AT_ONCE),
            timeouts_in_a_row: AtomicUsize::new(0),
        }
    }

    /// Only an answer without a match is asked for again.
    pub async fn find(&self, facts: &Facts) -> Result<Record> {
        let Lookup { source_base_url, source_path, match_value, match_pointer, .. } = &self.lookup;
        let url = template::url_under(source_base_url, source_path, &facts.values())?;
        let wanted = template::text(match_value, &facts.values())?;
        let attempts = self.lookup.attempts.unwrap_or(1);
        let interval = Duration::try_from_secs_f64(self.lookup.interval_seconds.unwrap_or(1.0));
        for attempt in 1..=attempts {
            let (answer, lookup, wanted) = (self.ask(&url).await?, self.lookup.clone(), wanted.clone());
            if let Some(record) = blocking(move || only_match(&lookup, &answer, &wanted)).await? {
                return Ok(record);
            }
            if attempt < attempts {
                tokio::time::sleep(interval.clone().unwrap_or_default()).await;
            }
        }
        let tries = if attempts == 1 { "1 attempt".to_owned() } else { format!("{attempts} attempts") };
        Err(Error::upstream(format!("no record had {wanted} at {match_pointer} after {tries}")))
    }

    async fn ask(&self, url: &str) -> Result<String> {
        let fetcher = self.fetcher.as_ref().map_err(Error::clone)?;
        let _request = self.requests.acquire().await.map_err(Error::internal)?;
        if self.timeouts_in_a_row.load(Ordering::Relaxed) >= MAX_TIMEOUTS_IN_A_ROW {
            return Err(Error::upstream(format!(
                "the service was not asked, since it had timed out {MAX_TIMEOUTS_IN_A_ROW} times in a row"
            )));
        }
        let started = Instant::now();
        let fetched = fetcher.get(url, LIMITS).await;
        if fetched.is_err() && started.elapsed() >= LIMITS.time {
            self.timeouts_in_a_row.fetch_add(1, Ordering::Relaxed);
        } else {
            self.timeouts_in_a_row.store(0, Ordering::Relaxed);
        }
        Ok(fetched?.text)
    }
}

pub fn only_match(lookup: &Lookup, answer: &str, wanted: &str) -> Result<Option<Record>> {
    let answer: Value = json::parse(answer, "the answer")?;
    let pointer = lookup.records_pointer.as_deref().unwrap_or_default();
    let records = match answer.pointer(pointer) {
        Some(Value::Array(records)) => records.as_slice(),
        Some(record @ Value::Object(_)) => std::slice::from_ref(record),
        // How Go writes a list without items.
        Some(Value::Null) => &[],
        _ => return Err(Error::upstream(format!("the answer has no list of records at `{pointer}`"))),
    };
    let is_match =
        |record: &&Value| scalar(record, &lookup.match_pointer).is_some_and(|value| value == wanted);
    let record = match Vec::from_iter(records.iter().filter(is_match)).as_slice() {
        [] => return Ok(None),
        [record] => *record,
        many => {
            return Err(Error::upstream(format!("{} records match, and exactly one must", many.len())));
        }
    };
    let read = |pointer: &Option<String>| scalar(record, pointer.as_ref()?);
    let found = Record { id: read(&lookup.record_id_pointer), url: read(&lookup.url_pointer) };
    match (lookup.record_id_pointer.as_ref().or(lookup.url_pointer.as_ref()), &found) {
        (Some(pointer), Record { id: None, url: None }) => {
            Err(Error::upstream(format!("the matching record has nothing at `{pointer}`")))
        }
        _ => Ok(Some(found)),
    }
}
