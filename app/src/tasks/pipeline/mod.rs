//! `/tasks/pipelines/:id`: one version of a pipeline, with its tasks and its runs.

mod header;
mod run_dialog;
mod task_card;

use assay_model::tasks::{GetPipeline, Pipeline, PipelineRun, PipelineSpec, WritePipelineFile};
pub use header::VersionBadge;
use leptos::prelude::*;

use self::{
    header::{DeclareDialog, Dialogs, Header},
    run_dialog::RunDialog,
    task_card::task_card,
};
use super::{
    editor::describe_group,
    links,
    run::{IN_FLIGHT, has_lost_calls, is_simulated, scope, spent},
};
use crate::{
    api::Query,
    components::{
        CopyButton, Disclosure, Empty, JobStateBadge, Loaded, SectionHeader, SimulatedBadge, Table, when,
    },
    location::{use_id, use_parameter},
};

const COLUMNS: &[&str] = &["Run", "State", "Started", "#Spent"];

#[component]
pub fn PipelinePage() -> impl IntoView {
    let (id, version) = (use_id("this pipeline"), use_parameter::<u32>("version"));
    let query = Query::optional(move || Ok(Some(GetPipeline { id: id.get()?, version: version.get() })));
    let file = Query::after(query, |pipeline| {
        Some(WritePipelineFile { spec: PipelineSpec { table: None, ..pipeline.spec } })
    });
    query.poll_while(|pipeline| pipeline.runs.iter().any(|run| run.job.state.is_active()));
    let dialogs = Dialogs::default();
    let content = move |pipeline: Pipeline| {
        let cards = pipeline.tasks.iter().filter_map(|status| task_card(&pipeline, status)).collect_view();
        let (groups, runs) = (groups(&pipeline.spec), runs(&pipeline.runs));
        view! {
            <Header pipeline dialogs />
            {cards}
            {groups}
            <SectionHeader title="Runs" />
            {runs}
        }
    };
    let run = move || query.get().map(|pipeline| view! { <RunDialog pipeline open=dialogs.run /> });
    let declare = move || view! { <DeclareDialog query open=dialogs.declare /> };
    view! {
        <Loaded query essential=true children=content />
        <Loaded query=file children=toml />
        {when(move || dialogs.run.get(), run)}
        {when(move || dialogs.declare.get(), declare)}
    }
    .into_any()
}

fn groups(spec: &PipelineSpec) -> AnyView {
    if spec.groups.is_empty() {
        return ().into_any();
    }
    let items = spec.groups.iter().map(|group| view! { <li>{describe_group(group)}</li> }).collect_view();
    view! {
        <SectionHeader title="Groups" />
        <ul class="bullets" aria-label="Groups">
            {items}
        </ul>
    }
    .into_any()
}

fn runs(runs: &[PipelineRun]) -> AnyView {
    if runs.is_empty() {
        let about = "Try it on a sample first. A later run buys none of the sample's judgments again.";
        return view! { <Empty title="This version has not run yet" about /> }.into_any();
    }
    let rows = runs.iter().map(run_row).collect_view();
    let in_flight = runs.iter().any(has_lost_calls).then(|| view! { <p class="muted small">{IN_FLIGHT}</p> });
    view! {
        <Table label="Runs" stacks=true columns=COLUMNS>
            {rows}
        </Table>
        {in_flight}
    }
    .into_any()
}

fn run_row(run: &PipelineRun) -> AnyView {
    let (job, state, simulated) = (&run.job, run.job.state, is_simulated(run));
    view! {
        <tr>
            <td class="lead">
                <a class="row-link" href=links::run(job.id)>
                    {scope(run)}
                </a>
            </td>
            <td>
                <span class="badges">
                    <JobStateBadge state />
                    <SimulatedBadge simulated />
                </span>
            </td>
            <td class="muted">{format!("{} by {}", job.created_at, job.created_by)}</td>
            <td class="numeric">{spent(run)}</td>
        </tr>
    }
    .into_any()
}

fn toml(text: String) -> AnyView {
    view! {
        <Disclosure summary="This version as TOML">
            <pre>{text.clone()}</pre>
            <div>
                <CopyButton text />
            </div>
        </Disclosure>
    }
    .into_any()
}
