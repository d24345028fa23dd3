//! Finds text in a bundle that looks as if it holds a secret. A warning says where, never what.

use std::collections::BTreeSet;

use super::format::{Bundle, Record};
use crate::{
    db::Param,
    secrets::{self, Known},
};

/// Each scan has a fixed cost, so short texts are scanned together.
const BYTES_AT_ONCE: usize = 256 << 10;

/// `known` are this workspace's own keys, which need not have a shape that the scanner knows.
pub fn secrets_in(bundle: &Bundle, known: &Known) -> Vec<String> {
    let mut warnings = Vec::new();
    macro_rules! scan {
        ($($noun:literal $records:expr;)+) => { $(warnings.extend(warning($noun, $records, known));)+ };
    }
    scan! {
        "the title or import notes" std::slice::from_ref(&bundle.experiment);
        "the imported request, its original or its response" std::slice::from_ref(&bundle.source);
        "candidates" &bundle.candidates;
        "scenarios" &bundle.scenarios;
        "jobs' messages" &bundle.jobs;
        "batches' observers" &bundle.batches;
        "requests that runs sent" &bundle.run_requests;
        "runs' errors or log links" &bundle.runs;
        "runs' responses" &bundle.run_outputs;
        "review summaries" &bundle.reviews;
        "snippets that comments quote" &bundle.threads;
        "comments" &bundle.comments;
        "replies" &bundle.replies;
        "the agent's output" &bundle.dispatch_output;
    }
    warnings
}

fn warning<R: Record>(noun: &str, records: &[R], known: &Known) -> Option<String> {
    let (mut kinds, mut pending) = (BTreeSet::new(), String::new());
    for record in records {
        let columns = R::COLUMNS.iter().zip(record.values());
        for (_, value) in columns.filter(|(name, _)| !name.ends_with("id") && !name.ends_with("hash")) {
            if let Param::Text(Some(text)) = value {
                pending.extend([&text, "\n"]);
            }
        }
        if pending.len() > BYTES_AT_ONCE {
            kinds.extend(kinds_in(&std::mem::take(&mut pending), known));
        }
    }
    kinds.extend(kinds_in(&pending, known));
    let kinds: Vec<&str> = kinds.into_iter().collect();
    (!kinds.is_empty()).then(|| format!("There may be a secret in {noun}: {}.", kinds.join(", ")))
}

fn kinds_in(text: &str, known: &Known) -> Vec<&'static str> {
    // Much of it is JSON, where the letter of an escape would pass for the start of a key that follows.
    let text = ["\\n", "\\r", "\\t"].iter().fold(text.to_owned(), |text, escape| text.replace(escape, "\n"));
    let report = secrets::scan_text(&text);
    // The scan has a budget, and size must not hide a key.
    let beyond = report.incomplete.then(|| secrets::first_kind(&text)).flatten();
    let own = known.are_in(&text).then_some("one of this workspace's own keys");
    report.types.into_iter().chain(beyond).chain(own).collect()
}
