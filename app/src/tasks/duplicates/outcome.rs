//! How far the search is, and what it found.

use assay_model::tasks::{PipelineRun, PipelineSpec, RunOptions, RunPipeline, StepResult};
use leptos::prelude::*;

use crate::{
    api::Task,
    components::{Button, Emphasis, Fact, LinkButton, Notice, TaskError, Tone},
    format::{count, number},
    location::use_address,
    tasks::{
        links,
        results::RowFilters,
        run::{Followed, RunProgress, call_bar, unshown_rows},
    },
};

#[component]
pub fn Outcome(run: PipelineRun, followed: Followed) -> impl IntoView {
    let bar = move || followed.latest.get().and_then(|run| run.steps.first().map(call_bar)).into_any();
    let (back, stored) = (links::duplicates_like(run.table, run.job.id), links::pipeline(run.pipeline, None));
    let result = untrack(|| followed.step()).and_then(|step| step.result);
    let found = result.map(|result| found(&run, &result, followed));
    view! {
        <div class="stack duplicates-progress">
            <RunProgress run followed is_plain=true />
            {bar}
        </div>
        <div class="row">
            <LinkButton label="Change the settings" href=back />
            <LinkButton label="Start on another table" href=links::DUPLICATES />
            <LinkButton label="Manage or delete" href=stored emphasis=Emphasis::Quiet />
        </div>
        {found}
    }
    .into_any()
}

fn found(run: &PipelineRun, result: &StepResult, followed: Followed) -> AnyView {
    let (groups, members) = result.clusters.unwrap_or_default();
    let unchecked = (result.unchecked_rows > 0).then(|| unchecked(run, result.unchecked_rows));
    let unshown = unshown_rows(result);
    let figures = [
        ("Groups of duplicates", groups),
        ("Rows in them", members),
        ("Rows in all", result.rows),
        ("Unchecked rows", result.unchecked_rows),
    ];
    let figure = |(name, value): (&'static str, u32)| view! { <Fact name value=number(value) /> };
    view! {
        <section class="stack" aria-label="Outcome">
            <dl class="figures large">{figures.into_iter().map(figure).collect_view()}</dl>
            {unchecked}
            {unshown}
            <div class="row">
                <a
                    class="button primary"
                    href=links::download(run.job.id, PipelineSpec::DUPLICATES, &[])
                    download
                >
                    "Download"
                </a>
                <span class="muted">
                    "Your rows, unchanged and in their format, with each one's group and status."
                </span>
            </div>
        </section>
        <div class="toolbar">
            <RowFilters followed />
        </div>
    }
    .into_any()
}

fn unchecked(run: &PipelineRun, rows: u32) -> AnyView {
    let (address, task, job) = (use_address(), Task::new(), &run.job);
    let is_finished = !job.state.is_active() && !job.can_resume();
    let advice = match is_finished {
        true => format!("Checking them buys no saved answer again, and spends at most {}.", job.cap_usd),
        false => "Resume goes on with them.".to_owned(),
    };
    let text = format!(
        "The check of {} is unfinished, so duplicates of them may be missing. {advice}",
        count(rows, "row")
    );
    let options =
        RunOptions { max_cost_usd: job.cap_is_explicit.then_some(job.cap_usd), ..RunOptions::default() };
    let again = RunPipeline { id: run.pipeline, version: Some(run.version), options };
    let on_click = move || {
        task.run(again.clone(), move |run| {
            address.push(&[("run", &run.job.id.to_string()), ("status", ""), ("offset", "")]);
        });
    };
    let offer = is_finished.then(
        || view! { <Button label="Check them" emphasis=Emphasis::Primary on_click disabled=task.pending /> },
    );
    view! {
        <Notice tone=Tone::Warning>
            <div class="row">
                <span class="grow">{text}</span>
                {offer}
            </div>
        </Notice>
        <TaskError task />
    }
    .into_any()
}
