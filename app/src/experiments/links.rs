//! The addresses of an experiment's pages.

use assay_model::{
    CandidateId, ExperimentId, JobId, RunId, ScenarioId,
    experiments::{CandidateRef, ScenarioRef},
};

use crate::{format::or_empty, location::link};

pub fn experiment(id: ExperimentId) -> String {
    format!("/experiments/{id}")
}

pub fn review(id: ExperimentId, candidate: Option<CandidateRef>, scenario: Option<ScenarioRef>) -> String {
    link(&experiment(id), &[("candidate", &or_empty(candidate)), ("scenario", &or_empty(scenario))])
}

pub fn new_candidate(id: ExperimentId, from: Option<CandidateId>) -> String {
    link(&format!("/experiments/{id}/candidates/new"), &[("from", &or_empty(from))])
}

pub fn new_scenario(id: ExperimentId, from: Option<ScenarioId>) -> String {
    link(&format!("/experiments/{id}/scenarios/new"), &[("from", &or_empty(from))])
}

pub fn history(id: ExperimentId) -> String {
    format!("/experiments/{id}/runs")
}

/// The drawer of a batch, on the given run or else its first.
pub fn run(id: ExperimentId, batch: JobId, run: Option<RunId>) -> String {
    link(&history(id), &[("batch", &batch.to_string()), ("run", &or_empty(run))])
}
