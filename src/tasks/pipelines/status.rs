//! Whether a task's latest result still holds.

use assay_model::{
    JobId,
    checks::excerpt,
    tasks::{PipelineSpec, Step, StepState},
};

use crate::tasks::{graph::with_ancestors, store::runs};

pub fn latest_step<'a>(runs: &'a [runs::Stored], task: &str) -> Option<(&'a runs::Stored, &'a Step)> {
    runs.iter().find_map(|stored| {
        Some((stored, step_of(stored, task).filter(|step| step.state != StepState::Waiting)?))
    })
}

fn step_of<'a>(stored: &'a runs::Stored, task: &str) -> Option<&'a Step> {
    stored.run.steps.iter().find(|step| step.task == task)
}

/// Why a task's result in `own` no longer holds.
pub fn outdated(
    spec: &PipelineSpec,
    task: &str,
    own: &runs::Stored,
    runs: &[runs::Stored],
) -> Option<String> {
    if (spec.table, &spec.key) != (own.spec.table, &own.spec.key) {
        return Some("The table or its key has changed since.".to_owned());
    }
    let digest = |stored, id| Some(&step_of(stored, id)?.result.as_ref()?.digest);
    let id_of = |stored: &runs::Stored| -> JobId { stored.run.job.id };
    with_ancestors(spec, task).into_iter().find_map(|other| {
        let (id, name) = (other.id.as_str(), excerpt(&other.id));
        if own.spec.task(id) != Some(other) {
            return Some(if id == task {
                "It was edited since.".to_owned()
            } else {
                format!("It depends on {name}, which was edited since.")
            });
        }
        // A run for another branch passes through shared tasks, which counts only if their rows changed.
        let mut later = runs.iter().take_while(|later| id_of(later) != id_of(own));
        let reruns = |later: &runs::Stored| later.run.target.as_deref() == Some(id);
        let changed = latest_step(runs, id).is_some_and(|(latest, _)| digest(latest, id) != digest(own, id));
        (changed || later.any(reruns)).then(|| format!("It depends on {name}, which has run again since."))
    })
}
