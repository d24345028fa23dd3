//! One answer under its label, and its rating.

use assay_model::{Keyword, lab::TrialState};
use leptos::{ev::KeyboardEvent, prelude::*};
use wasm_bindgen::JsCast;
use web_sys::{Element, HtmlElement};

use super::runner::{Answer, Runner};
use crate::{
    browser::{focus_soon, use_hydrated},
    components::{Badge, Card, Tone, when},
};

const SCALE: std::ops::RangeInclusive<u8> = 1..=5;

#[component]
pub fn AnswerCard(
    runner: Runner,
    answer: Answer,
    /// The keyboard has rated all that is there, and waits for the next answer.
    is_awaited: StoredValue<bool>,
) -> impl IntoView {
    let hydrated = use_hydrated();
    let text = move || answer.kept.read().text.clone().unwrap_or_default();
    let remark = move || {
        let is_blank = answer.kept.read().text.as_ref().map(|text| text.trim().is_empty());
        match (answer.state.get(), is_blank) {
            (TrialState::Failed, _) => "There is nothing to rate. The report says what went wrong.",
            (state, _) if !state.needs_rating() || !hydrated.get() => "",
            (_, None) => "This answer's text is not in this tab. Only the tab that ran it has it.",
            (_, Some(true)) => "The answer has no visible text.",
            (_, Some(false)) => "",
        }
    };
    let criteria = move || {
        if is_awaited.try_update_value(std::mem::take) == Some(true) {
            focus_soon(format!("input[name='{}-0']", answer.label.get_value()));
        }
        let criteria = runner.criteria.get_value().into_iter().enumerate();
        criteria.map(|(place, name)| criterion(runner, answer, place, name, is_awaited)).collect_view()
    };
    let badge = move || state_badge(answer.state.get());
    view! {
        <Card title=format!("Answer {}", answer.label.get_value()) aside=move || badge>
            <div class="text grow">{text}</div>
            <p class="muted">{remark}</p>
            {when(move || answer.state.get().needs_rating(), criteria)}
        </Card>
    }
    .into_any()
}

pub fn state_badge(state: TrialState) -> AnyView {
    let tone = match state {
        TrialState::Queued | TrialState::Cancelled => Tone::Neutral,
        TrialState::Running => Tone::Accent,
        TrialState::Completed => Tone::Good,
        TrialState::Interrupted => Tone::Warning,
        TrialState::Failed => Tone::Bad,
    };
    view! { <Badge label=state.label() tone /> }.into_any()
}

fn criterion(
    runner: Runner,
    answer: Answer,
    place: usize,
    name: String,
    is_awaited: StoredValue<bool>,
) -> AnyView {
    let hydrated = use_hydrated();
    let rate = move |score| runner.change(answer, |kept| kept.scores.extend([(place, score)]));
    let on_key = move |event: KeyboardEvent| {
        let is_plain = !(event.ctrl_key() || event.meta_key() || event.alt_key() || event.repeat());
        if let Some(score) = event.key().parse().ok().filter(|score| is_plain && SCALE.contains(score)) {
            event.prevent_default();
            rate(score);
            if focus_next(&event_target(&event)).is_none() {
                is_awaited.set_value(true);
                let _ = event_target::<HtmlElement>(&event).blur();
                focus_soon(".reveal button".to_owned());
            }
        }
    };
    let option = move |score: u8| {
        view! {
            <label>
                <input
                    type="radio"
                    name=format!("{}-{place}", answer.label.get_value())
                    disabled=move || !hydrated.get()
                    prop:checked=move || answer.kept.read().scores.get(&place) == Some(&score)
                    on:change=move |_| rate(score)
                />
                {score}
            </label>
        }
    };
    view! {
        <div class="criterion" role="radiogroup" aria-label=name.clone() on:keydown=on_key>
            <span class="grow">{name.clone()}</span>
            <div class="scale">{SCALE.map(option).collect_view()}</div>
        </div>
    }
    .into_any()
}

/// At once, so that the next digit cannot land on the same criterion.
fn focus_next(from: &Element) -> Option<()> {
    let all = document().query_selector_all(".criterion").ok()?;
    let mut groups = (0..all.length()).filter_map(|index| all.item(index));
    groups.find(|group| group.contains(Some(from)))?;
    let next: Element = groups.next()?.dyn_into().ok()?;
    let find = |selector| next.query_selector(selector).ok()?;
    find("input:checked").or_else(|| find("input"))?.dyn_into::<HtmlElement>().ok()?.focus().ok()
}
