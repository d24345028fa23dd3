//! The editor of a draft, and `/tasks/pipelines/:id/edit`.

mod dialogs;
mod draft;
mod form;
mod function;
mod parameters;
mod rows;
mod schema;
mod task_draft;
mod task_form;

use assay_model::{
    PipelineId,
    tasks::{DataTable, GetPipeline, GroupSpec, ListOperators, OperatorGuide, Pipeline, PipelineSpec},
};
pub use draft::default_id;
use leptos::prelude::*;

use self::form::PipelineForm;
use super::links;
use crate::{
    api::Query,
    browser::use_hydrated,
    components::{Empty, LinkButton, Loaded, PageHeader, use_model_names, when},
    format::listed,
    location::use_id,
};

#[component]
pub fn EditPipelinePage() -> impl IntoView {
    let id = use_id("this pipeline");
    let (models, guides) = (use_model_names(), Query::new(|| ListOperators {}));
    let pipeline = Query::optional(move || Ok(Some(GetPipeline { id: id.get()?, version: None })));
    let content = move |Pipeline { id, version, is_declared, revision, spec, table, .. }| {
        let (name, back) = (spec.name.clone(), links::pipeline(id, None));
        let body = match is_declared {
            true => view! {
                <Empty
                    title="This version is declared"
                    about="It is frozen. Start a new version to change it."
                >
                    <LinkButton label="Go to the pipeline" href=links::pipeline(id, None) />
                </Empty>
            }
            .into_any(),
            false => view! { <Editor spec table saved=Some((id, revision)) guides models /> }.into_any(),
        };
        view! {
            <a class="way-back" href=back>
                {name}
            </a>
            <PageHeader title=format!("Edit version {version}") />
            {body}
        }
    };
    view! { <Loaded query=pipeline essential=true children=content /> }.into_any()
}

/// It appears after hydration, so it may sit inside a `Loaded`.
#[component]
pub fn Editor(
    spec: PipelineSpec,
    table: DataTable,
    /// The stored draft that it changes, with its revision. `None` creates a pipeline.
    saved: Option<(PipelineId, u32)>,
    guides: Query<Vec<OperatorGuide>>,
    models: Signal<Vec<String>>,
    #[prop(optional_no_strip)] on_stored: Option<Callback<()>>,
) -> impl IntoView {
    let hydrated = use_hydrated();
    let form = move |guides: Vec<OperatorGuide>| {
        view! { <PipelineForm spec=spec.clone() table=table.clone() saved guides models on_stored /> }
    };
    when(move || hydrated.get(), move || view! { <Loaded query=guides children=form.clone() /> })
}

/// `Products: cluster, prepared by clean, contract`.
pub fn describe_group(GroupSpec { name, task, predecessors, .. }: &GroupSpec) -> String {
    match predecessors.is_empty() {
        true => format!("{name}: {task}"),
        false => format!("{name}: {task}, prepared by {}", listed(predecessors)),
    }
}
