//! A revealed lab: who won, and each trial's measurements.

use assay_model::{
    Keyword,
    lab::{LabReport, LabStanding, Measurement, SaveLab},
};
use leptos::prelude::*;

use super::{
    answer::state_badge,
    list::{DeleteLabButton, ExportLink},
};
use crate::{
    api::Task,
    components::{Badge, Button, Emphasis, Glyph, Notice, PageHeader, SectionHeader, Table, TaskError, Tone},
    format::{cost, duration, listed, number, sentence},
    location::use_address,
    workbench::cells::{figure, model_cell, qualified},
};

const STANDINGS: &[&str] = &["Model", "#Rating out of 5", "By criterion", "#Rated", "#Failed"];
const MEASUREMENTS: &[&str] = &[
    "Answer",
    "Model",
    "Outcome",
    "#Scores",
    "#First visible",
    "#Duration",
    "#Output tokens",
    "#Tokens a second",
    "#Cost",
];

#[component]
pub fn Report(report: LabReport, is_saved: bool, on_change: Callback<()>) -> impl IntoView {
    let LabReport { id, created_at, case, effort, criteria, models, measurements } = report;
    let (address, task) = (use_address(), Task::new());
    let save = move || task.run(SaveLab { id }, move |_| on_change.run(()));
    let saving = match is_saved {
        true => view! { <Badge label="Saved" tone=Tone::Good glyph=Glyph::Check /> }.into_any(),
        false => view! { <Button label="Save report" emphasis=Emphasis::Primary disabled=task.pending on_click=save /> }.into_any(),
    };
    let on_deleted = Callback::new(move |()| address.go("/workbench/lab".to_owned()));
    let standings = models.into_iter().map(|model| {
        let simulated =
            measurements.iter().any(|trial| trial.model == model.model && trial.figures.simulated);
        standing(model, &criteria, simulated)
    });
    let standings = standings.collect_view();
    let effort = effort.map_or("each model's default", Keyword::label).to_lowercase();
    let expiry = if is_saved { "" } else { " It is deleted after a day unless you save it." };
    let title = case.clone();
    view! {
        <PageHeader title>{saving} <ExportLink id /> <DeleteLabButton id case on_deleted /></PageHeader>
        <p class="muted">
            {format!(
                "Started {created_at}. Effort: {effort}. The report holds ratings and numbers, never text.{expiry}",
            )}
        </p>
        <TaskError task />
        <Table label="Standings" stacks=true columns=STANDINGS>
            {standings}
        </Table>
        <Notice>
            "Small samples are exploratory. Compare repeated runs, under similar context sizes and load."
        </Notice>
        <SectionHeader
            title="Measurements"
            about="First visible is as your browser saw it. Speed rests on the tokens that the provider reported, which may include reasoning."
        />
        <Table label="Measurements" stacks=true columns=MEASUREMENTS>
            {measurements.into_iter().map(measurement).collect_view()}
        </Table>
    }
    .into_any()
}

fn standing(standing: LabStanding, criteria: &[String], simulated: bool) -> AnyView {
    let LabStanding { model, rated, failed, rating, scores } = standing;
    let rating = rating.map(|(mean, low, high)| {
        (
            format!("{mean:.2}"),
            if rated > 1 { format!("runs from {low:.2} to {high:.2}") } else { String::new() },
        )
    });
    let means =
        criteria.iter().zip(scores).map(|(name, mean)| view! { <div>{format!("{name}: {mean:.1}")}</div> });
    view! {
        <tr>
            {model_cell(&model, simulated)} {qualified("Rating", rating)}
            <td class="small lead">{means.collect_view()}</td> {figure("Rated", number(rated))}
            {figure("Failed", number(failed))}
        </tr>
    }
    .into_any()
}

fn measurement(
    Measurement { label, model, state, scores, first_visible_ms, figures }: Measurement,
) -> AnyView {
    let known = |name, value: Option<String>| figure(name, value.unwrap_or_else(|| "unknown".to_owned()));
    view! {
        <tr>
            <td data-label="Answer">{label}</td>
            {model_cell(&model, figures.simulated)}
            <td class="targets">
                {state_badge(state)}
                {figures.error.map(|error| view! { <div class="small">{sentence(&error)}</div> })}
            </td>
            {qualified("Scores", (!scores.is_empty()).then(|| (listed(&scores), String::new())))}
            {known("First visible", first_visible_ms.map(duration))}
            {known("Duration", figures.duration_ms.map(duration))}
            {known("Output tokens", figures.output_tokens.map(number))}
            {known("Tokens a second", figures.tokens_per_second.map(|speed| format!("{speed:.1}")))}
            {figure("Cost", cost(figures.cost_usd))}
        </tr>
    }
    .into_any()
}
