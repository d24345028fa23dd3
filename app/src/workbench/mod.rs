//! The model league and the blind lab, for administrators.

mod cells;
mod lab;
mod league;
mod shadow;

pub use lab::{LabPage, LabsPage};
pub use league::{AuditPage, LeaguePage, ProposalPage};
use leptos::prelude::*;
pub use shadow::{EvaluationPage, SamplesPage};

use crate::auth::AdminFrame;

const PAGES: &[(&str, &str)] = &[
    ("League", "/workbench/league"),
    ("Audit", "/workbench/audit"),
    ("Samples", "/workbench/samples"),
    ("Evaluation", "/workbench/evaluation"),
    ("Lab", "/workbench/lab"),
];

#[component]
pub fn WorkbenchFrame() -> impl IntoView {
    view! { <AdminFrame label="Workbench" pages=PAGES /> }.into_any()
}
