//! Links to runs' records in external logs.

use assay_model::{
    Keyword,
    experiments::{BatchLogs, EvidenceStatus, ExternalEvidence, RunLink, Tracking},
};
use leptos::prelude::*;

use crate::{
    components::{Badge, Disclosure, Fact, Glyph, Tone},
    format,
};

#[component]
pub fn RunEvidence(evidence: Vec<ExternalEvidence>, tracking: Option<Tracking>) -> impl IntoView {
    let logs = (!evidence.is_empty()).then(|| {
        view! {
            <section class="stack" aria-label="External logs">
                <h3>"External logs"</h3>
                {evidence.into_iter().map(|evidence| view! { <Evidence evidence /> }).collect_view()}
            </section>
        }
    });
    view! {
        {logs}
        {tracking.map(|tracking| view! { <TrackingFacts tracking /> })}
    }
    .into_any()
}

/// For a row of the history: a line for each observer.
#[component]
pub fn BatchLinks(logs: Vec<BatchLogs>) -> impl IntoView {
    let line = |BatchLogs { platform, batch_url, runs }| {
        let is_empty = batch_url.is_none() && runs.is_empty();
        let run = |RunLink { position, status, url }| {
            let doubt = if status == EvidenceStatus::Available { "" } else { " (unconfirmed)" };
            link(format!("Run {}{doubt}", u64::from(position) + 1), url)
        };
        view! {
            <div class="row batch-logs">
                <span class="muted">{platform} {if is_empty { ": no link" } else { ":" }}</span>
                {batch_url.map(|url| link("All runs".to_owned(), url))}
                {runs.into_iter().map(run).collect_view()}
            </div>
        }
    };
    logs.into_iter().map(line).collect_view().into_any()
}

#[component]
fn Evidence(evidence: ExternalEvidence) -> impl IntoView {
    let ExternalEvidence { platform, status, request_id, record_id, url, batch_url, error } = evidence;
    let (tone, glyph, action) = match status {
        EvidenceStatus::Available => (Tone::Good, Glyph::Check, "Open the record"),
        EvidenceStatus::Linked => (Tone::Neutral, Glyph::Search, "Open the logs"),
        EvidenceStatus::Unavailable => (Tone::Warning, Glyph::Alert, "Open the logs"),
    };
    let caveat = (status == EvidenceStatus::Linked)
        .then(|| "The link was built from a template, so there may be no record behind it.".to_owned());
    let notes = caveat.into_iter().chain(error.as_deref().map(format::sentence));
    view! {
        <div class="evidence">
            <div class="row">
                <strong>{platform}</strong>
                <Badge label=status.label() tone glyph />
                <span class="grow"></span>
                {url.map(|url| link(action.to_owned(), url))}
                {batch_url.map(|url| link("All runs".to_owned(), url))}
            </div>
            {facts(
                [("Record ID", record_id), ("Request ID", request_id)]
                    .map(known)
                    .into_iter()
                    .flatten()
                    .collect(),
            )}
            {notes.map(|note| view! { <p class="muted small">{note}</p> }).collect_view()}
        </div>
    }
    .into_any()
}

#[component]
fn TrackingFacts(tracking: Tracking) -> impl IntoView {
    let ids = [
        ("Run ID", Some(tracking.run_id.to_string())),
        ("Batch ID", Some(tracking.batch_id.to_string())),
        ("Experiment ID", Some(tracking.experiment_id.to_string())),
        ("Response ID", tracking.response_id),
    ];
    let sent = tracking.request_headers.into_iter().map(|(name, value)| (format!("Sent {name}"), value));
    let received =
        tracking.response_headers.into_iter().map(|(name, value)| (format!("Received {name}"), value));
    let all = ids.into_iter().filter_map(known).chain(sent).chain(received).collect();
    let observers = tracking.observers.filter(|observers| !observers.is_empty()).map(|observers| {
        view! {
            <p class="muted small">"Its observers, as they were configured then:"</p>
            <pre>{serde_json::to_string_pretty(&observers).unwrap_or_default()}</pre>
        }
    });
    view! { <Disclosure summary="Tracking">{facts(all)} {observers}</Disclosure> }.into_any()
}

fn known((name, value): (&str, Option<String>)) -> Option<(String, String)> {
    Some((name.to_owned(), value?))
}

fn facts(facts: Vec<(String, String)>) -> AnyView {
    let fact = |(name, value): (String, String)| view! { <Fact name value /> };
    (!facts.is_empty())
        .then(|| view! { <dl class="facts">{facts.into_iter().map(fact).collect_view()}</dl> })
        .into_any()
}

/// The engine stores only http(s) URLs without credentials. The title shows where one leads.
fn link(label: String, url: String) -> AnyView {
    view! {
        <a href=url.clone() title=url target="_blank" rel="external noopener noreferrer">
            {label}
        </a>
    }
    .into_any()
}
