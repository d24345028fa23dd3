//! `/tasks/runs/:id`: a run's steps, and the results and judgments of one of them.

mod follow;
mod spending;
mod step;
mod steps;

use assay_model::tasks::{DeletePipelineRun, GetPipeline, GetPipelineRun, Pipeline, PipelineRun};
pub use follow::{ChosenStep, Followed};
use leptos::prelude::*;
pub use spending::{IN_FLIGHT, has_lost_calls, spent};
pub use step::unshown_rows;
pub use steps::{RunProgress, StepBadge, call_bar, is_simulated, row_counts};

use self::{
    step::{JUDGMENTS, StepHeader},
    steps::Steps,
};
use super::{
    links,
    results::{Judgments, Results, use_judgments, use_rows},
};
use crate::{
    api::{Query, Task},
    components::{DeleteButton, Loaded, Notice, PageHeader, Tone},
    format::{count, sentence},
    location::{use_address, use_id, use_parameter},
};

#[component]
pub fn RunPage() -> impl IntoView {
    let (id, view) = (use_id("this run"), use_parameter::<String>("view"));
    let run = Query::optional(move || Ok(Some(GetPipelineRun { id: id.get()? })));
    let pipeline =
        Query::after(run, |run| Some(GetPipeline { id: run.pipeline, version: Some(run.version) }));
    let followed = Followed::new(run);
    let shows_judgments = Memo::new(move |_| {
        view.read().as_deref() == Some(JUDGMENTS)
            && followed.chosen.get().is_some_and(|step| step.kind.is_semantic())
    });
    let rows = use_rows(followed, move || !shows_judgments.get());
    let judgments = use_judgments(followed, shows_judgments);
    let way_back = |pipeline: Pipeline| {
        let text = format!("{}, version {}", pipeline.spec.name, pipeline.version);
        view! {
            <a class="way-back" href=links::pipeline(pipeline.id, Some(pipeline.version))>
                {text}
            </a>
        }
    };
    let content = move |run: PipelineRun| view! { <Overview run followed shows_judgments /> };
    view! {
        <Loaded query=pipeline children=way_back />
        <Loaded query=run essential=true children=content />
        <Loaded query=pipeline let:pipeline>
            <Outdated pipeline followed />
        </Loaded>
        <Results rows followed />
        <Judgments judgments followed />
    }
    .into_any()
}

/// `Sample of 50 rows, seed 1, up to clean`.
pub fn scope(run: &PipelineRun) -> String {
    let rows = match run.sample {
        Some(sample) => format!("Sample of {}, seed {}", count(sample.size, "row"), sample.seed),
        None => "Full run".to_owned(),
    };
    run.target.iter().fold(rows, |rows, target| format!("{rows}, up to {target}"))
}

#[component]
fn Overview(run: PipelineRun, followed: Followed, shows_judgments: Memo<bool>) -> impl IntoView {
    let (address, id, pipeline) =
        (use_address(), run.job.id, links::pipeline(run.pipeline, Some(run.version)));
    let on_confirm = Callback::new(move |task: Task| {
        let pipeline = pipeline.clone();
        task.run(DeletePipelineRun { id }, move |()| address.go(pipeline));
    });
    let consequence = "Its results go with it, and so do the judgments that no other run uses.";
    let delete = (!run.job.state.is_active())
        .then(|| view! { <DeleteButton thing="this run" caption="Delete" consequence on_confirm /> });
    let (title, started) = (scope(&run), format!("Started {} by {}", run.job.created_at, run.job.created_by));
    let step = move || {
        followed.chosen.track();
        untrack(|| followed.step().map(|step| view! { <StepHeader run=id step followed shows_judgments /> }))
            .into_any()
    };
    view! {
        <PageHeader title>
            <span class="muted">{started}</span>
            {delete}
        </PageHeader>
        <RunProgress run followed />
        <Steps followed />
        {step}
    }
    .into_any()
}

#[component]
fn Outdated(pipeline: Pipeline, followed: Followed) -> impl IntoView {
    let notice = move || {
        let chosen = followed.chosen.get()?;
        let status = pipeline.tasks.iter().find(|status| status.id == chosen.task)?;
        status.latest.as_ref().filter(|(run, _)| *run == chosen.run)?;
        let text = format!("Outdated. {}", sentence(status.outdated.as_ref()?));
        Some(view! { <Notice tone=Tone::Warning>{text}</Notice> })
    };
    (move || notice().into_any()).into_any()
}
