//! Checking observers as they are saved, by trying each template on a made-up run.

use std::collections::{HashMap, HashSet};

use assay_model::{
    Error, Result,
    experiments::{ExternalEvidence, Lookup, Observer, Tracking},
};

use super::evidence::Facts;
use crate::{
    calls::{Calls, check_added_header, check_kept_header, checked_base_url, checked_url},
    experiments::sources::template,
    json,
    support::short_text,
};

const MAX_OBSERVERS: usize = 8;
const MAX_HEADERS: usize = 16;

/// An error points at its field, such as `observers.0.lookup.attempts`.
pub async fn checked(calls: &Calls, mut observers: Vec<Observer>) -> Result<Vec<Observer>> {
    if observers.len() > MAX_OBSERVERS {
        return Err(Error::invalid(format!("a provider has at most {MAX_OBSERVERS} observers")));
    }
    let mut taken = Taken::default();
    for (index, observer) in observers.iter_mut().enumerate() {
        let place = |error: Error| {
            let field = error.field.clone().unwrap_or_default();
            error
                .within(format_args!("observer {}, {field}", index + 1))
                .at(&format!("observers.{index}.{field}"))
        };
        observer.name = short_text(&observer.name, "name").map_err(place)?;
        check(observer).and_then(|()| taken.add(observer)).map_err(place)?;
        if let Some(lookup) = &observer.lookup {
            calls.check_log_credentials(&lookup.credentials()).await.map_err(|error| {
                let field = match error.field.as_deref() {
                    Some("user_env") => "lookup.source_user_env",
                    Some("password_env") => "lookup.source_password_env",
                    _ => "lookup.token_env",
                };
                place(error.at(field))
            })?;
        }
    }
    Ok(observers)
}

/// For a run from another workspace, whose links a page will show. Its observers are only ever shown as text.
pub fn check_imported_evidence(evidence: &[ExternalEvidence], tracking: Option<&Tracking>) -> Result<()> {
    for url in evidence.iter().flat_map(|one| [&one.url, &one.batch_url]).flatten() {
        // A browser might read another spelling differently.
        if checked_url(url).map_err(|error| error.within("a link to an external log"))?.as_str() != url {
            return Err(Error::invalid("a link to an external log is not written as a plain, encoded URL"));
        }
    }
    let headers =
        tracking.into_iter().flat_map(|tracking| [&tracking.request_headers, &tracking.response_headers]);
    headers
        .flatten()
        .try_for_each(|(name, _)| check_kept_header(name).map_err(|error| error.within("its tracking")))
}

/// What earlier observers have claimed.
#[derive(Default)]
struct Taken {
    names: HashSet<String>,
    headers: HashMap<String, String>,
}

impl Taken {
    fn add(&mut self, observer: &Observer) -> Result<()> {
        if !self.names.insert(observer.name.to_lowercase()) {
            return Err(Error::invalid("another observer has this name; choose another").at("name"));
        }
        for (name, value) in &observer.headers {
            if self
                .headers
                .insert(name.to_ascii_lowercase(), value.clone())
                .is_some_and(|other| other != *value)
            {
                let message =
                    format!("{name} is already set to something else, and a request has one value for it");
                return Err(Error::invalid(message).at("headers"));
            }
        }
        Ok(())
    }
}

fn check(observer: &Observer) -> Result<()> {
    if *observer == (Observer { name: observer.name.clone(), ..Observer::default() }) {
        return Err(Error::invalid("it does nothing; give it a header, a place to read or a link").at("name"));
    }
    if observer.headers.len() > MAX_HEADERS {
        return Err(Error::invalid(format!("an observer adds at most {MAX_HEADERS} headers")).at("headers"));
    }
    let mut facts = made_up_run(observer, "1");
    for (name, value) in &observer.headers {
        let value = template::text(value, &facts.ids());
        at("headers", value.and_then(|value| check_added_header(name, &value)))?;
    }
    each(
        check_kept_header,
        [
            ("record_id_header", &observer.record_id_header),
            ("url_header", &observer.url_header),
            ("request_id_header", &observer.request_id_header),
        ],
    )?;
    each(
        json::check_pointer,
        [
            ("record_id_pointer", &observer.record_id_pointer),
            ("url_pointer", &observer.url_pointer),
            ("request_id_pointer", &observer.request_id_pointer),
        ],
    )?;
    let mut other = made_up_run(observer, "2");
    if let Some(lookup) = &observer.lookup {
        check_lookup(lookup, &facts)?;
        for facts in [&mut facts, &mut other] {
            facts.record_id = lookup.record_id_pointer.as_ref().map(|_| facts.run_id.clone());
        }
    }
    let check_link = |text: &str| {
        let origin = |facts: &Facts| Ok(checked_url(&template::url(text, &facts.values())?)?.origin());
        if origin(&facts)? != origin(&other)? {
            return Err(Error::invalid(
                "a placeholder cannot choose the host; put it in the path or the query",
            ));
        }
        Ok(())
    };
    each(
        check_link,
        [("url_template", &observer.url_template), ("batch_url_template", &observer.batch_url_template)],
    )
}

fn check_lookup(lookup: &Lookup, facts: &Facts) -> Result<()> {
    let base_url = at("lookup.source_base_url", checked_base_url(&lookup.source_base_url))?;
    at("lookup.source_path", template::url_under(&base_url, &lookup.source_path, &facts.values()))?;
    at("lookup.match_pointer", json::check_pointer(&lookup.match_pointer))?;
    each(
        json::check_pointer,
        [
            ("lookup.records_pointer", &lookup.records_pointer),
            ("lookup.record_id_pointer", &lookup.record_id_pointer),
            ("lookup.url_pointer", &lookup.url_pointer),
        ],
    )?;
    let wanted = at("lookup.match_value", template::text(&lookup.match_value, &facts.values()))?;
    let (field, fault) = if lookup.source_path.is_empty() {
        ("lookup.source_path", "it cannot be empty; write it like /api/logs?trace={run_id}")
    } else if wanted.is_empty() {
        ("lookup.match_value", "it cannot be empty; write it like {run_id}")
    } else if lookup.attempts.is_some_and(|attempts| !(1..=5).contains(&attempts)) {
        ("lookup.attempts", "it must be from 1 to 5")
    } else if lookup.interval_seconds.is_some_and(|seconds| !(0.0..=5.0).contains(&seconds)) {
        ("lookup.interval_seconds", "it must be from 0 to 5")
    } else {
        return Ok(());
    };
    Err(Error::invalid(fault).at(field))
}

/// It has only the IDs that the observer reads from a response.
fn made_up_run(observer: &Observer, sample: &str) -> Facts {
    let read = |header: &Option<String>, pointer: &Option<String>| {
        (header.is_some() || pointer.is_some()).then(|| sample.to_owned())
    };
    Facts {
        experiment_id: sample.to_owned(),
        batch_id: sample.to_owned(),
        run_id: sample.to_owned(),
        start_time: sample.to_owned(),
        end_time: sample.to_owned(),
        response_id: Some(sample.to_owned()),
        request_id: read(&observer.request_id_header, &observer.request_id_pointer),
        record_id: read(&observer.record_id_header, &observer.record_id_pointer),
    }
}

fn each<const N: usize>(
    check: impl Fn(&str) -> Result<()>,
    fields: [(&str, &Option<String>); N],
) -> Result<()> {
    fields.into_iter().try_for_each(|(field, value)| at(field, value.as_deref().map_or(Ok(()), &check)))
}

fn at<T>(field: &str, result: Result<T>) -> Result<T> {
    result.map_err(|error| error.at(field))
}
