//! What heads the chosen step's results: its figures, its exports and the filters.

use assay_model::{
    JobId, Keyword,
    tasks::{ExportRows, Step, StepResult, StepState, TableFormat},
};
use leptos::prelude::*;

use super::Followed;
use crate::{
    components::{Disclosure, Fact, Notice, ParameterTabs, SimulatedBadge, Tone, when},
    format::{count, number},
    tasks::{
        links,
        results::{JudgmentFilters, RowFilters},
    },
};

pub const JUDGMENTS: &str = "judgments";
const FORMATS: [TableFormat; 3] = [TableFormat::Csv, TableFormat::Lines, TableFormat::Xlsx];

#[component]
pub fn StepHeader(run: JobId, step: Step, followed: Followed, shows_judgments: Memo<bool>) -> impl IntoView {
    let Step { task, kind, state, result, spending, prompt_revision, .. } = step;
    let (has_result, simulated) = (result.is_some(), spending.simulated);
    let title = format!("Results of {task}");
    let note = explanation(state, has_result).map(|(tone, text)| view! { <Notice tone>{text}</Notice> });
    let unshown = result.as_ref().and_then(unshown_rows);
    let figures = result.map(|result| figures(&result, prompt_revision));
    let exports = has_result.then(|| exports(run, task));
    let views =
        [("", "Rows"), (JUDGMENTS, "Judgments")].map(|(value, label)| (value.to_owned(), label.to_owned()));
    let views = kind
        .is_semantic()
        .then(|| view! { <ParameterTabs label="View" parameter="view" choices=views.to_vec() /> });
    let row_filters = move || view! { <RowFilters followed /> };
    view! {
        <section class="stack section-header" aria-label="Step">
            <div class="row">
                <h2>{title}</h2>
                <SimulatedBadge simulated />
            </div>
            {note}
            {figures}
            {unshown}
            {exports}
            <div class="toolbar">
                {views} {when(move || has_result && !shows_judgments.get(), row_filters)}
                {when(move || shows_judgments.get(), || view! { <JudgmentFilters /> })}
            </div>
        </section>
    }
    .into_any()
}

/// They read as unique, though the model never said so.
pub fn unshown_rows(result: &StepResult) -> Option<AnyView> {
    let (their, were) = match result.unshown_rows {
        0 => return None,
        1 => ("its", "was"),
        _ => ("their", "were"),
    };
    let text = format!(
        "{} had no likely partner by {their} words, and {were} not shown to the model. An embedding model finds \
         duplicates that share no words.",
        count(result.unshown_rows, "row")
    );
    Some(view! { <Notice>{text}</Notice> }.into_any())
}

fn explanation(state: StepState, has_result: bool) -> Option<(Tone, &'static str)> {
    Some(match state {
        StepState::Completed => return None,
        StepState::Waiting => (Tone::Neutral, "This step has not started."),
        StepState::Running => (Tone::Neutral, "Its rows appear here when it has finished."),
        StepState::Incomplete => (
            Tone::Warning,
            "Some calls gave no valid answer, so their rows are marked Unchecked. A new run asks only about those.",
        ),
        StepState::Depleted => (
            Tone::Warning,
            "Depleted: no rows are left after this step. Nothing is redrawn. Run again with a larger sample or \
             another seed, or edit the rule that dropped the rows.",
        ),
        StepState::Stopped if has_result => (
            Tone::Warning,
            "The run stopped during this step, so its unfinished rows are marked Unchecked. Resume goes on with it.",
        ),
        StepState::Stopped => {
            (Tone::Warning, "The run stopped before this step had a result. Resume goes on with it.")
        }
    })
}

fn figures(result: &StepResult, prompt_revision: Option<u32>) -> AnyView {
    let mut figures = vec![("Rows", number(result.rows))];
    if let Some((clusters, members)) = result.clusters {
        figures.extend([("Clusters", number(clusters)), ("Rows in them", number(members))]);
    }
    if result.unchecked_rows > 0 {
        figures.push(("Unchecked rows", number(result.unchecked_rows)));
    }
    if let Some((pairs, passed)) = result.candidates {
        figures.extend([("Candidate pairs", number(pairs)), ("Past the gate", number(passed))]);
    }
    figures.extend(prompt_revision.map(|revision| ("Prompt revision", number(revision))));
    let figure = |(name, value): (&'static str, String)| view! { <Fact name value /> };
    view! { <dl class="figures">{figures.into_iter().map(figure).collect_view()}</dl> }.into_any()
}

fn exports(run: JobId, task: String) -> AnyView {
    let line = move |rows: &ExportRows| {
        let link = |format: TableFormat| {
            let href = links::download(run, &task, &[("format", format.as_str()), ("rows", rows.as_str())]);
            view! {
                <a class="button" href=href download>
                    {format.label()}
                </a>
            }
        };
        view! {
            <div class="row" role="group" aria-label=rows.label()>
                <span class="export-name">{rows.label()}</span>
                {FORMATS.into_iter().map(link).collect_view()}
            </div>
        }
        .into_any()
    };
    view! { <Disclosure summary="Export">{ExportRows::ALL.iter().map(line).collect_view()}</Disclosure> }
        .into_any()
}
