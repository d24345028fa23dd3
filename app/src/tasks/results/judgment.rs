//! One call: what the model said, with what concerns the reader first.

use assay_model::{
    Keyword,
    tasks::{HandJudgment, HandRow, JudgmentState, OpenJudgment, Operator},
};
use leptos::prelude::*;

use super::hand::Hand;
use crate::{
    api::Task,
    components::{Badge, Button, Disclosure, Glyph, LongText, Notice, SimulatedBadge, TaskError, Tone},
    format::{cost, sentence},
    location::use_address,
};

#[component]
pub fn JudgmentCard(
    judgment: HandJudgment,
    kind: Operator,
    /// The key of the row whose findings come first.
    row: Option<String>,
) -> impl IntoView {
    let heading = heading(&judgment, false);
    let HandJudgment { state, hand, findings, error, raw, .. } = judgment;
    let hand = Hand(hand);
    let place = row.and_then(|key| hand.place_of_key(key.trim()));
    let (own, others): (Vec<_>, Vec<_>) =
        findings.into_iter().partition(|finding| place.is_some_and(|place| finding.rows.contains(&place)));
    let nothing = match state == JudgmentState::Answered && own.is_empty() {
        true if others.is_empty() => Some("The model related none of these rows."),
        true if place.is_some() => Some("The model said nothing of this row."),
        _ => None,
    };
    view! {
        <article class="card card-body judgment" aria-label="Judgment">
            {heading}
            {failure(error)}
            {nothing.map(|text| view! { <p class="muted">{text}</p> })}
            {hand.findings(own, kind, Some("This row"))}
            {hand.findings(others, kind, None)}
            {hand.rows()}
            {raw.map(raw_answer)}
        </article>
    }
    .into_any()
}

/// What a call said of two rows. The rest of it is folded.
#[component]
pub fn PairJudgment(judgment: HandJudgment, pair: Vec<HandRow>, is_plain: bool) -> impl IntoView {
    let heading = heading(&judgment, is_plain);
    let HandJudgment { state, hand, findings, error, raw, simulated, .. } = judgment;
    let hand = Hand(hand);
    let places: Option<Vec<u32>> = pair.iter().map(|row| hand.place_of(row)).collect();
    let (own, others): (Vec<_>, Vec<_>) = findings.into_iter().partition(|finding| {
        places.as_ref().is_none_or(|places| places.iter().all(|place| finding.rows.contains(place)))
    });
    let apart = (state == JudgmentState::Answered && own.is_empty())
        .then(|| view! { <p>"In this call, the model did not put the two together."</p> });
    let [own, others] = [own, others].map(|findings| hand.findings(findings, Operator::SemCluster, None));
    let rows = hand.rows();
    view! {
        <article class="card card-body judgment" aria-label="Judgment">
            <div class="row">
                <div class="grow">{failure(error)} {apart} {own}</div>
                <SimulatedBadge simulated />
            </div>
            <Disclosure summary="The rest of this call">
                {others} {rows} {raw.map(raw_answer)} {heading}
            </Disclosure>
        </article>
    }
    .into_any()
}

fn heading(judgment: &HandJudgment, is_plain: bool) -> AnyView {
    let HandJudgment { id, state, simulated, .. } = *judgment;
    let (address, task, about) = (use_address(), Task::new(), provenance(judgment, is_plain));
    let open =
        move || task.run(OpenJudgment { id }, move |made| address.go(format!("/experiments/{}", made.id)));
    let (tone, glyph) = match state {
        JudgmentState::Answered => (Tone::Neutral, Glyph::Check),
        _ => (Tone::Warning, Glyph::Alert),
    };
    view! {
        <div class="row">
            <Badge label=state.label() tone glyph />
            <SimulatedBadge simulated />
            <span class="muted small grow">{about}</span>
            <Button label="Open as experiment" on_click=open disabled=task.pending />
        </div>
        <TaskError task />
    }
    .into_any()
}

fn provenance(judgment: &HandJudgment, is_plain: bool) -> String {
    let revision = judgment.prompt_revision.filter(|_| !is_plain);
    let price = match (judgment.is_reused, is_plain) {
        (true, true) => "a saved answer".to_owned(),
        (true, false) => format!("cost: {}, paid by another run", cost(judgment.cost_usd)),
        (false, _) => format!("cost: {}", cost(judgment.cost_usd)),
    };
    let mut parts = vec![judgment.model.to_string()];
    parts.extend(revision.map(|revision| format!("prompt revision {revision}")));
    parts.extend([price, judgment.created_at.to_string()]);
    parts.join(" · ")
}

fn failure(error: Option<String>) -> AnyView {
    error.map(|error| view! { <Notice tone=Tone::Warning>{sentence(&error)}</Notice> }).into_any()
}

fn raw_answer(text: String) -> AnyView {
    view! {
        <Disclosure summary="The answer as it came">
            <pre>
                <LongText text />
            </pre>
        </Disclosure>
    }
    .into_any()
}
