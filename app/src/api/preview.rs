//! An operation that changes nothing, asked again whenever typing in a form pauses.

use assay_model::{Operation, Result};
use leptos::{prelude::*, task::spawn_local};

use super::{Task, call};
use crate::browser::after_typing;

/// The latest answer, and whether the form has moved on from it. A refusal shows in the form of `task`.
pub fn preview<O: Operation>(
    operation: Memo<Result<Option<O>>>,
    task: Task,
) -> (RwSignal<Option<O::Output>>, Signal<bool>) {
    let (answer, answered) = (RwSignal::new(None), RwSignal::new(None));
    let ask = move || {
        let asked = operation.get();
        spawn_local(async move {
            let output = match asked.clone() {
                Ok(Some(operation)) => call(operation).await.map(Some),
                other => other.map(|_| None),
            };
            if operation.try_get_untracked().as_ref() == Some(&asked) {
                task.error.set(output.as_ref().err().cloned());
                answer.set(output.ok().flatten());
                answered.set(Some(asked));
            }
        });
    };
    after_typing(move || drop(operation.get()), ask);
    (answer, Signal::derive(move || answer.read().is_none() || answered.get() != Some(operation.get())))
}
