//! `/tasks/duplicates`: from a file to its duplicates on one page, in words that need no pipeline.

mod entries;
mod form;
mod outcome;

use assay_model::{
    JobId,
    tasks::{DataTable, GetPipelineRun, PipelineRun, TablePreview},
};
use leptos::prelude::*;

use self::{entries::use_earlier, form::Settings, outcome::Outcome};
use super::{
    links,
    results::{Results, use_rows},
    run::Followed,
    tables::{ChosenTable, TableSource, use_table_choice},
};
use crate::{
    api::Query,
    components::{Loaded, PageHeader, use_model_names},
    location::use_parameter,
};

const ABOUT: &str =
    "A model finds the rows of a table that describe the same thing. You see the price first.";

#[component]
pub fn DuplicatesPage() -> impl IntoView {
    let id = use_parameter::<JobId>("run");
    let (models, (tables, chosen)) = (use_model_names(), use_table_choice());
    let run = Query::optional(move || Ok(id.get().map(|id| GetPipelineRun { id })));
    let (followed, earlier) = (Followed::new(run), use_earlier(id));
    let rows = use_rows(followed, || true);
    let source = |tables: Vec<DataTable>| view! { <TableSource page=links::DUPLICATES tables /> };
    // Hidden rather than dropped during a run, so that going back finds the form as it was left.
    let settings = move |preview: TablePreview| {
        let table = preview.table.clone();
        view! {
            <div class="stack" hidden=move || id.read().is_some()>
                <ChosenTable page=links::DUPLICATES preview />
                <Settings table earlier models />
            </div>
        }
    };
    let outcome = move |run: PipelineRun| view! { <Outcome run followed /> };
    view! {
        <PageHeader title="Find duplicates" about=ABOUT />
        <Loaded query=tables essential=true children=source />
        <Loaded query=chosen essential=true children=settings />
        <Loaded query=run essential=true children=outcome />
        <Results rows followed is_plain=true />
    }
    .into_any()
}
