//! The blind lab.

mod answer;
mod blind;
mod list;
mod report;
mod runner;
mod setup;

use assay_model::{
    Error,
    lab::{GetLab, Lab},
};
use leptos::prelude::*;
use leptos_router::hooks::use_params_map;
pub use list::LabsPage;

use self::{blind::Blind, report::Report};
use crate::{api::Query, components::Loaded};

/// `/workbench/lab/:id`.
#[component]
pub fn LabPage() -> impl IntoView {
    let parameters = use_params_map();
    let id = Memo::new(move |_| parameters.read().get_str("id")?.parse().ok());
    let lab = Query::optional(move || {
        id.get().map(|id| Some(GetLab { id })).ok_or_else(|| Error::not_found("this lab"))
    });
    let on_change = Callback::new(move |()| lab.reload());
    let show = move |mut lab: Lab| match lab.report.take() {
        Some(report) => view! { <Report report is_saved=lab.is_saved on_change /> }.into_any(),
        None => view! { <Blind lab on_change /> }.into_any(),
    };
    view! { <Loaded query=lab essential=true on_retry=on_change children=show /> }.into_any()
}
