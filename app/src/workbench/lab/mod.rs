//! The blind lab.

mod answer;
mod blind;
mod list;
mod report;
mod runner;
mod setup;

use assay_model::lab::{GetLab, Lab};
use leptos::prelude::*;
pub use list::LabsPage;

use self::{blind::Blind, report::Report};
use crate::{api::Query, components::Loaded, location::use_id};

/// `/workbench/lab/:id`.
#[component]
pub fn LabPage() -> impl IntoView {
    let id = use_id("this lab");
    let lab = Query::optional(move || Ok(Some(GetLab { id: id.get()? })));
    let on_change = Callback::new(move |()| lab.reload());
    let show = move |mut lab: Lab| match lab.report.take() {
        Some(report) => view! { <Report report is_saved=lab.is_saved on_change /> }.into_any(),
        None => view! { <Blind lab on_change /> }.into_any(),
    };
    view! { <Loaded query=lab essential=true on_retry=on_change children=show /> }.into_any()
}
