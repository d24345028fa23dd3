//! The calls and cost of a run, shown before it starts.

use assay_model::{
    Money, Result,
    tasks::{EstimateRun, RunEstimate, TaskEstimate},
};
use leptos::prelude::*;

use crate::{
    api::{Task, preview},
    components::{Fact, FormActions, Notice, Table, Tone},
    format,
};

const COLUMNS: &[&str] = &["Task", "Model", "#Calls", "#Cost"];

/// The end of a form that starts a run. Its button waits for the price of exactly these fields.
#[component]
pub fn PricedSubmit(
    asked: Memo<Result<Option<EstimateRun>>>,
    task: Task,
    submit: &'static str,
) -> impl IntoView {
    let (estimate, is_stale) = preview(asked, task);
    let is_refused = move || estimate.read().as_ref().is_some_and(|estimate| estimate.refusal.is_some());
    let disabled = Signal::derive(move || is_stale.get() || is_refused());
    let content = move || match estimate.get() {
        Some(estimate) => price(estimate),
        None => {
            view! { <p class="muted">"The calls and their cost appear here before anything is spent."</p> }
                .into_any()
        }
    };
    view! {
        <section class="plan" class:stale=move || is_stale.get() aria-label="Price" aria-live="polite">
            {content}
        </section>
        <FormActions submit disabled />
    }
    .into_any()
}

fn price(RunEstimate { rows, tasks, cost_usd, cap_usd, refusal }: RunEstimate) -> AnyView {
    let total = [0, 1, 2].map(|bound| tasks.iter().map(|task| u64::from(task.calls[bound])).sum());
    let (rows, calls, basis) = match (rows, cost_usd) {
        (None, _) => (None, None, "The connector does not say how many rows it has.".to_owned()),
        (Some(rows), None) => (
            Some(rows),
            Some(total),
            "A model has no price. An administrator can set one in Settings.".to_owned(),
        ),
        (Some(rows), Some([_, likely, _])) => (
            Some(rows),
            Some(total),
            format!(
                "Most likely {likely}, from the rows and the prices. Answers that are already saved cost nothing."
            ),
        ),
    };
    let warning = match refusal {
        Some(refusal) => Some((Tone::Bad, format::sentence(&refusal))),
        None => cost_usd.filter(|[_, _, high]| *high > cap_usd).map(|_| {
            (
                Tone::Warning,
                "It may reach its cap. It then stops, and you can resume it with a higher one.".to_owned(),
            )
        }),
    };
    let shares = (tasks.len() > 1).then(|| {
        let names_tasks = tasks.iter().any(|share| share.task != tasks[0].task);
        let (label, columns) = match names_tasks {
            true => ("Price of each task", COLUMNS),
            false => ("Price of each model", &COLUMNS[1..]),
        };
        view! {
            <Table label stacks=true columns>
                {tasks.into_iter().map(|one| share(one, names_tasks)).collect_view()}
            </Table>
        }
    });
    let unknown = || "unknown".to_owned();
    view! {
        <dl class="figures">
            <Fact name="Rows" value=rows.map_or_else(unknown, format::number) />
            <Fact name="Calls" value=calls.map_or_else(unknown, call_range) />
            <Fact name="Estimated cost" value=cost_range(cost_usd) />
            <Fact name="Cap" value=cap_usd.to_string() />
        </dl>
        <p class="muted small">{basis}</p>
        {shares}
        {warning.map(|(tone, text)| view! { <Notice tone>{text}</Notice> })}
    }
    .into_any()
}

fn share(TaskEstimate { task, model, calls, cost_usd }: TaskEstimate, names_task: bool) -> AnyView {
    view! {
        <tr>
            {names_task.then(|| view! { <td>{task}</td> })} <td class="code targets">{model.to_string()}</td>
            <td class="numeric" data-label="Calls">
                {call_range(calls.map(u64::from))}
            </td> <td class="numeric">{cost_range(cost_usd)}</td>
        </tr>
    }
    .into_any()
}

fn call_range(calls: [u64; 3]) -> String {
    range(calls.map(format::number))
}

fn cost_range(cost: Option<[Money; 3]>) -> String {
    range([0, 1, 2].map(|bound| format::cost(cost.map(|cost| cost[bound]))))
}

fn range([low, _, high]: [String; 3]) -> String {
    if low == high { low } else { format!("{low} to {high}") }
}
