//! One call: the rows that the model saw, and what it said of them.

use assay_model::{
    Keyword,
    tasks::{Finding, HandJudgment, HandRow, JudgmentState, OpenJudgment, Operator},
};
use leptos::prelude::*;
use serde_json::Value;

use crate::{
    api::Task,
    components::{Badge, Button, Disclosure, Glyph, LongText, Notice, SimulatedBadge, TaskError, Tone},
    format::{cost, count, percent, sentence},
    location::use_address,
};

#[component]
pub fn JudgmentCard(judgment: HandJudgment, kind: Operator) -> impl IntoView {
    let about = provenance(&judgment);
    let HandJudgment { id, state, hand, findings, error, raw, simulated, .. } = judgment;
    let (address, task) = (use_address(), Task::new());
    let open =
        move || task.run(OpenJudgment { id }, move |made| address.go(format!("/experiments/{}", made.id)));
    let is_answered = state == JudgmentState::Answered;
    let (tone, glyph) =
        if is_answered { (Tone::Neutral, Glyph::Check) } else { (Tone::Warning, Glyph::Alert) };
    let names: Vec<String> = hand.iter().enumerate().map(name).collect();
    let nothing = (is_answered && findings.is_empty())
        .then(|| view! { <p class="muted">"The model related none of these rows."</p> });
    let findings = findings.into_iter().map(|one| finding(one, kind, &names)).collect_view();
    let error = error.map(|error| view! { <Notice tone=Tone::Warning>{sentence(&error)}</Notice> });
    let raw = raw.map(|text| {
        view! {
            <Disclosure summary="The answer as it came">
                <pre>
                    <LongText text />
                </pre>
            </Disclosure>
        }
    });
    let summary = format!("The {} that the model saw", count(hand.len() as u64, "row"));
    view! {
        <article class="card card-body judgment" aria-label="Judgment">
            <div class="row">
                <Badge label=state.label() tone glyph />
                <SimulatedBadge simulated />
                <span class="muted small grow">{about}</span>
                <Button label="Open as experiment" on_click=open disabled=task.pending />
            </div>
            <TaskError task />
            {error}
            {nothing}
            {findings}
            <Disclosure summary>
                <dl class="facts">{names.into_iter().zip(hand).map(shown_row).collect_view()}</dl>
            </Disclosure>
            {raw}
        </article>
    }
    .into_any()
}

fn provenance(judgment: &HandJudgment) -> String {
    let mut parts = vec![judgment.model.to_string()];
    parts.extend(judgment.prompt_revision.map(|revision| format!("prompt revision {revision}")));
    let payer = if judgment.is_reused { ", paid by another run" } else { "" };
    parts.extend([format!("cost: {}{payer}", cost(judgment.cost_usd)), judgment.created_at.to_string()]);
    parts.join(" · ")
}

fn name((place, row): (usize, &HandRow)) -> String {
    row.key.clone().unwrap_or_else(|| format!("(another run's row {})", place + 1))
}

fn shown_row((name, row): (String, HandRow)) -> AnyView {
    let fields: Vec<_> = row.fields.iter().map(|(column, cell)| format!("{column}: {cell}")).collect();
    view! {
        <div>
            <dt class="code">{name}</dt>
            <dd>
                <LongText text=fields.join(" · ") />
            </dd>
        </div>
    }
    .into_any()
}

fn finding(
    Finding { rows, value, confidence, reason }: Finding,
    kind: Operator,
    names: &[String],
) -> AnyView {
    let rows: Vec<&str> =
        rows.iter().filter_map(|&place| names.get(place as usize)).map(String::as_str).collect();
    let claim = match (kind, value) {
        (Operator::SemFilter, Some(Value::Bool(true))) => format!("{}: keep", rows.join(", ")),
        (Operator::SemFilter, Some(Value::Bool(false))) => format!("{}: drop", rows.join(", ")),
        (_, Some(Value::String(text))) => format!("{}: {text}", rows.join(", ")),
        (_, Some(value)) => format!("{}: {value}", rows.join(", ")),
        (Operator::SemCluster, None) => format!("The same: {}", rows.join(", ")),
        (Operator::SemSort, None) => format!("In order: {}", rows.join(", ")),
        (_, None) => rows.join(" is narrower than "),
    };
    view! {
        <div>
            <strong>{claim}</strong>
            <span class="muted">{format!(" · confidence {}", percent(confidence.into()))}</span>
            <p>{reason}</p>
        </div>
    }
    .into_any()
}
