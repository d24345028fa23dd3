//! Keeps a run current while it goes on.

use std::time::Duration;

use assay_model::{
    ErrorKind, JobId,
    tasks::{GetPipelineRun, Operator, PipelineRun, Step, StepState},
};
use leptos::prelude::*;

use crate::{
    api::{Query, call},
    browser::{pause_polling, run_while_shown},
    location::use_parameter,
};

const PAUSE: Duration = Duration::from_millis(700);

/// Read its memos only inside a `Loaded`: before that, the server has no answer.
#[derive(Clone, Copy)]
pub struct Followed {
    /// Reloaded only when the run or a step changes state, so that the page keeps still.
    pub run: Query<PipelineRun>,
    /// With the figures of the last poll.
    pub latest: Memo<Option<PipelineRun>>,
    /// The step that the URL's `task` names, or else the last one with a result.
    pub chosen: Memo<Option<ChosenStep>>,
}

#[derive(Clone, PartialEq)]
pub struct ChosenStep {
    pub run: JobId,
    pub task: String,
    pub kind: Operator,
    pub has_result: bool,
}

impl Followed {
    pub fn new(run: Query<PipelineRun>) -> Self {
        let (polled, task) = (RwSignal::new(None), use_parameter::<String>("task"));
        Effect::new(move || {
            polled.set(None);
            if let Some(shown) = run.get().filter(|run| run.job.state.is_active()) {
                run_while_shown(poll(shown, run, polled));
            }
        });
        Self {
            run,
            latest: Memo::new(move |_| polled.get().or(run.get()).map(current)),
            chosen: Memo::new(move |_| choose(&current(run.get()?), task.get())),
        }
    }

    pub fn step(self) -> Option<Step> {
        let task = self.chosen.get()?.task;
        current(self.run.get()?).steps.into_iter().find(|step| step.task == task)
    }
}

/// A resumed run still carries what its unfinished steps had when it stopped, which is about to be replaced.
fn current(mut run: PipelineRun) -> PipelineRun {
    if run.job.state.is_active() {
        for step in run.steps.iter_mut().filter(|step| !step.state.is_finished()) {
            step.result = None;
            if step.state == StepState::Stopped {
                step.state = StepState::Waiting;
            }
        }
    }
    run
}

fn choose(run: &PipelineRun, task: Option<String>) -> Option<ChosenStep> {
    let named = run.steps.iter().find(|step| Some(&step.task) == task.as_ref());
    let step = named.or(run.steps.iter().rfind(|step| step.result.is_some())).or(run.steps.first())?;
    Some(ChosenStep {
        run: run.job.id,
        task: step.task.clone(),
        kind: step.kind,
        has_result: step.result.is_some(),
    })
}

async fn poll(shown: PipelineRun, run: Query<PipelineRun>, polled: RwSignal<Option<PipelineRun>>) {
    let states = |run: &PipelineRun| (run.job.state, Vec::from_iter(run.steps.iter().map(|step| step.state)));
    loop {
        pause_polling(PAUSE).await;
        match call(GetPipelineRun { id: shown.job.id }).await {
            Ok(latest) if states(&latest) == states(&shown) => polled.set(Some(latest)),
            Err(error) if error.kind == ErrorKind::Unauthenticated => return,
            Err(error) if error.kind != ErrorKind::NotFound => {}
            _ => return run.reload(),
        }
    }
}
