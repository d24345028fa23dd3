//! Links to a run's records in external logs.

use assay_model::experiments::{ExternalEvidence, Tracking};
use leptos::prelude::*;

#[component]
pub fn RunEvidence(evidence: Vec<ExternalEvidence>, tracking: Option<Tracking>) -> impl IntoView {
    drop((evidence, tracking));
}
