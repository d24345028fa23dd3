//! The order in which tasks can run.

use std::collections::BTreeSet;

use assay_model::{
    Error, Result,
    checks::excerpt,
    tasks::{Operator, PipelineSpec, TaskSpec},
};

use super::{Faults, task::fault};

/// Tasks on a cycle, or after one, are left out.
pub(super) fn dependency_order<'a>(spec: &'a PipelineSpec, faults: &mut Faults) -> Vec<&'a TaskSpec> {
    for (place, task) in spec.tasks.iter().enumerate() {
        faults.note(check_id(&task.id).map_err(|error| error.at(&format!("tasks.{}.id", task.id))));
        if spec.tasks[..place].iter().any(|other| other.id == task.id) {
            faults.note::<()>(Err(fault(task, "id", "another task has this ID")));
        }
        if let Some(unknown) = task.after.iter().find(|id| spec.task(id).is_none()) {
            faults.note::<()>(Err(fault(
                task,
                "after",
                format_args!("there is no task `{}` to read from", excerpt(unknown)),
            )));
        }
    }
    // A contracted row stands for several, so it has no one partner in a branch that was not contracted alike.
    let contractions = |id: &String| {
        let contracts = with_ancestors(spec, id).into_iter().filter(|task| task.kind == Operator::Contract);
        BTreeSet::from_iter(contracts.map(|task| task.id.as_str()))
    };
    for task in &spec.tasks {
        for pair in task.after.windows(2) {
            if let Some(odd) = contractions(&pair[0]).symmetric_difference(&contractions(&pair[1])).next() {
                let message = format!(
                    "only some of what it joins is contracted by `{odd}`; contract before the branches part, or after they join"
                );
                faults.note::<()>(Err(fault(task, "after", message)));
            }
        }
    }
    let (mut ordered, mut waiting): (Vec<&TaskSpec>, Vec<&TaskSpec>) =
        (Vec::new(), spec.tasks.iter().collect());
    let blocker = |task: &TaskSpec, waiting: &[&'a TaskSpec]| {
        waiting.iter().copied().find(|other| task.after.contains(&other.id))
    };
    while let Some(ready) = waiting.iter().position(|task| blocker(task, &waiting).is_none()) {
        ordered.push(waiting.remove(ready));
    }
    // Following blockers from any task that is left ends on a cycle.
    let walk = |start: Option<&'a TaskSpec>| std::iter::successors(start, |&task| blocker(task, &waiting));
    if let Some(start) = walk(waiting.first().copied()).nth(waiting.len()) {
        let others = walk(Some(start)).skip(1).take_while(|task| task.id != start.id);
        let cycle: Vec<&str> =
            [start].into_iter().chain(others).chain([start]).map(|task| task.id.as_str()).collect();
        faults.note::<()>(Err(fault(
            start,
            "after",
            format_args!("it is on a cycle: {}", cycle.join(" reads ")),
        )));
    }
    ordered
}

pub(super) fn check_id(id: &str) -> Result<()> {
    if (1..=64).contains(&id.len())
        && id.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
    {
        return Ok(());
    }
    Err(Error::invalid(format!("`{}` is not an ID: use up to 64 letters, digits, - and _", excerpt(id))))
}

/// A task, and then all that it depends on.
pub fn with_ancestors<'a>(spec: &'a PipelineSpec, id: &str) -> Vec<&'a TaskSpec> {
    let mut found = Vec::from_iter(spec.task(id));
    while let Some(parent) = spec.tasks.iter().find(|task| {
        found.iter().all(|known| known.id != task.id)
            && found.iter().any(|known| known.after.contains(&task.id))
    }) {
        found.push(parent);
    }
    found
}
