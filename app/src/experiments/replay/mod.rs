//! The replay dialog: what to run and where, and what that will cost before it starts.

mod model_choice;
mod plan;
mod versions;

use assay_model::{
    Error, Result,
    checks::CheckKind,
    experiments::{CandidateRef, DEFAULT_CONCURRENCY, Experiment, PlanReplay, Replay, StartReplay},
    jobs::DEFAULT_CAP,
    providers::{ListModelChoices, ModelChoices},
};
use leptos::prelude::*;

use self::{
    model_choice::{ModelChoice, ModelFields, NoProvider},
    plan::PlanView,
    versions::{VersionFields, Versions},
};
use super::frame::use_opened;
use crate::{
    api::{Query, Task, preview},
    components::{Dialog, Form, FormActions, Input, Loaded, Notice, TextField, Tone, parsed, whole_number},
};

#[component]
pub fn ReplayDialog() -> impl IntoView {
    let opened = use_opened();
    let providers = Query::new(|| ListModelChoices {});
    let content = move |providers: Vec<ModelChoices>| {
        opened.experiment.get().map(|experiment| match providers.is_empty() && !experiment.synthetic {
            true => view! { <NoProvider /> }.into_any(),
            false => view! { <ReplayForm experiment providers /> }.into_any(),
        })
    };
    view! {
        <Dialog title="Replay" open=opened.replay_open>
            <Loaded query=providers children=content />
        </Dialog>
    }
    .into_any()
}

#[derive(Clone, Copy)]
struct Fields {
    experiment: assay_model::ExperimentId,
    versions: Versions,
    /// `None` for a synthetic experiment, which runs on the built-in simulator.
    model: Option<ModelChoice>,
    repeats: RwSignal<String>,
    concurrency: RwSignal<String>,
    cap: RwSignal<String>,
}

#[component]
fn ReplayForm(experiment: Experiment, providers: Vec<ModelChoices>) -> impl IntoView {
    let (opened, task) = (use_opened(), Task::new());
    let fields = Fields {
        experiment: experiment.id,
        versions: Versions::of(&experiment),
        model: (!experiment.synthetic).then(|| ModelChoice::new(&experiment, providers)),
        repeats: RwSignal::new("1".to_owned()),
        concurrency: RwSignal::default(),
        cap: RwSignal::default(),
    };
    let replay = Memo::new(move |_| fields.read());
    // Start waits for the plan of exactly these fields, so that nothing is spent unannounced.
    let (plan, unplanned) = preview(Memo::new(move |_| Ok(Some(PlanReplay(replay.get()?)))), task);
    let submit = move || {
        task.submit(replay.get().map(StartReplay), move |batch| {
            if let Some(model) = fields.model {
                model.remember();
            }
            opened.watched.set(Some(batch.job.id));
            opened.experiment.reload();
            opened.replay_open.set(false);
        });
    };
    let mut checks = experiment.scenarios.iter().flat_map(|scenario| &scenario.checks);
    let needs_judge =
        checks.any(|check| check.check_type.kind == CheckKind::LlmRubric && check.provider.is_none());
    let model = match fields.model {
        Some(choice) => view! { <ModelFields choice needs_judge /> }.into_any(),
        None => view! {
            <Notice tone=Tone::Accent>
                "This experiment is synthetic. It runs on the built-in simulator, and its results say nothing about a real model."
            </Notice>
        }
        .into_any(),
    };
    view! {
        <Form task on_submit=submit>
            <VersionFields versions=fields.versions />
            {model}
            <div class="columns replay-limits">
                <TextField label="Repeats" name="repeats" value=fields.repeats input=Input::Number />
                <TextField
                    label="Calls at once"
                    name="concurrency"
                    value=fields.concurrency
                    input=Input::Number
                    placeholder=DEFAULT_CONCURRENCY.to_string()
                />
                <TextField
                    label="Cap in dollars"
                    name="max_cost_usd"
                    value=fields.cap
                    input=Input::Number
                    placeholder=DEFAULT_CAP.exact()
                />
            </div>
            <section class="plan" class:stale=move || unplanned.get() aria-label="Plan" aria-live="polite">
                {move || match plan.get() {
                    Some(plan) => view! { <PlanView plan /> }.into_any(),
                    None => {
                        view! {
                            <p class="muted">
                                "The calls and their cost appear here before anything is spent."
                            </p>
                        }
                            .into_any()
                    }
                }}
            </section>
            <FormActions submit="Start" disabled=unplanned />
        </Form>
    }
    .into_any()
}

impl Fields {
    fn read(self) -> Result<Replay> {
        let (candidates, scenarios) = self.versions.chosen();
        if candidates.is_empty() {
            return Err(Error::invalid("choose the baseline or a candidate").at("candidates"));
        }
        if scenarios.is_empty() {
            return Err(Error::invalid("choose at least one scenario").at("scenarios"));
        }
        Ok(Replay {
            skip_baseline: !candidates.contains(&CandidateRef::Baseline),
            candidates: Some(candidates),
            scenarios: Some(scenarios),
            repeats: whole_number(self.repeats, "repeats")?,
            model: self.model.map(ModelChoice::model).transpose()?,
            judge: self.model.map_or(Ok(None), |choice| parsed(choice.judge, "judge"))?,
            concurrency: whole_number(self.concurrency, "concurrency")?,
            max_cost_usd: parsed(self.cap, "max_cost_usd")?,
            ..Replay::of(self.experiment)
        })
    }
}
