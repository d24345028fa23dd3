//! One request's drawer: its attempts, and its text where that is kept.

use assay_model::{
    CallId, Keyword, Timestamp,
    traffic::{Attempt, DeleteRequestText, Findings, GetRequest, GetRequestText, RequestText, ServedRequest},
    usage::{CallState, CostBasis, Purpose},
};
use leptos::prelude::*;

use super::requests::OutcomeBadge;
use crate::{
    api::{Query, Task},
    components::{
        Badge, Button, DeleteButton, Fact, Loaded, MessageView, Modal, Notice, OpenAsExperiment, Placement,
        SimulatedBadge, Timeline, Tone,
    },
    format::{cost, count, duration, number, sentence},
    location::use_address,
};

#[component]
pub fn RequestDrawer(id: CallId, #[prop(into)] on_change: Callback<()>) -> impl IntoView {
    let (address, request) = (use_address(), Query::new(move || GetRequest { id }));
    let on_deleted = Callback::new(move |()| {
        request.reload();
        on_change.run(());
    });
    view! {
        <Modal title="Request" placement=Placement::Drawer on_close=move || address.set(&[("request", "")])>
            <div class="drawer-scroll">
                <Loaded query=request let:request>
                    <Details request on_deleted />
                </Loaded>
            </div>
        </Modal>
    }
    .into_any()
}

#[component]
fn Details(request: ServedRequest, on_deleted: Callback<()>) -> impl IntoView {
    let ServedRequest { id, status, error, attempts, findings, notes, text_expires_at, .. } = request;
    let facts = [
        ("Time", Some(request.created_at.to_string())),
        ("Key", Some(request.key.label)),
        ("Asked for", Some(request.asked).filter(|asked| !asked.is_empty())),
        ("Protocol", Some(request.protocol.label().to_owned())),
        ("Task", request.task.map(|task| task.label().to_owned())),
        ("Sent to", request.model.map(|model| model.to_string())),
        ("Why", request.reason.as_deref().map(sentence)),
        ("Latency", Some(duration(request.latency_ms))),
        ("First token", request.first_token_ms.map(duration)),
        ("Cost", Some(cost(request.cost_usd))),
        ("ID", Some(id.to_string())),
    ];
    let facts =
        facts.into_iter().filter_map(|(name, value)| value.map(|value| view! { <Fact name value /> }));
    let attempts = (!attempts.is_empty()).then(|| {
        view! {
            <h3>"Attempts"</h3>
            <ol class="list attempts" aria-label="Attempts">
                {attempts.into_iter().map(attempt).collect_view()}
            </ol>
        }
    });
    let text = match text_expires_at {
        Some(expires_at) => view! { <KeptText id expires_at on_deleted /> }.into_any(),
        None => view! {
            <p class="muted">
                "Its text is not kept. Text is stored only for keys that opt in under Settings → Users and keys, until it expires or is deleted."
            </p>
        }.into_any(),
    };
    view! {
        <OutcomeBadge status />
        {error.map(|error| view! { <Notice tone=Tone::Bad>{sentence(&error)}</Notice> })}
        <dl class="facts">{facts.collect_view()}</dl>
        {findings.map(secrets)}
        {notes.into_iter().map(|note| view! { <Notice>{sentence(&note)}</Notice> }).collect_view()}
        {attempts}
        {text}
    }
    .into_any()
}

fn attempt(Attempt { model, note, call }: Attempt) -> AnyView {
    let (state, tone) = match call.as_ref().map(|call| call.state) {
        None => ("Passed over", Tone::Neutral),
        Some(CallState::Completed) if note.is_some() => ("Not accepted", Tone::Warning),
        Some(state @ CallState::Completed) => (state.label(), Tone::Good),
        Some(state @ (CallState::Failed | CallState::Interrupted)) => (state.label(), Tone::Bad),
        Some(state) => (state.label(), Tone::Warning),
    };
    let figures = call.as_ref().map(|call| {
        let basis = call.cost.map(|cost| cost.basis).filter(|basis| matches!(basis, CostBasis::Estimated | CostBasis::Reserved));
        let figures = [
            (call.purpose != Purpose::Gateway).then(|| call.purpose.label().to_owned()),
            call.latency_ms.map(duration),
            call.usage.map(|usage| format!("{} in, {} out", number(usage.input_tokens), count(usage.output_tokens, "token"))),
            Some(call.cost.map_or("cost unknown".to_owned(), |cost| cost.usd.to_string())),
            basis.map(|basis| basis.label().to_lowercase()),
        ];
        view! { <div class="muted small">{figures.into_iter().flatten().collect::<Vec<_>>().join(" · ")}</div> }
    });
    view! {
        <li>
            <div class="list-main">
                <div class="row tight">
                    <span class="code">{model.to_string()}</span>
                    <Badge label=state tone />
                    <SimulatedBadge simulated=call.is_some_and(|call| call.simulated) />
                </div>
                {note.map(|note| view! { <div>{sentence(&note)}</div> })}
                {figures}
            </div>
        </li>
    }
    .into_any()
}

fn secrets(findings: Findings) -> AnyView {
    let Findings { high, heuristic, types, paths, incomplete } = findings;
    let least = if incomplete { "at least " } else { "" };
    let found = match (high, heuristic) {
        (_, 0) => count(high, "secret"),
        (0, _) => count(heuristic, "possible secret"),
        _ => [count(high, "secret"), count(heuristic, "possible one")].join(" and "),
    };
    let text = format!("The scanner found {least}{found}: {}.", types.join(", "));
    view! {
        <Notice tone=Tone::Warning>
            <p>{text}</p>
            <p class="code">{paths.join(", ")}</p>
        </Notice>
    }
    .into_any()
}

/// The text is fetched only on a click.
#[component]
fn KeptText(id: CallId, expires_at: Timestamp, on_deleted: Callback<()>) -> impl IntoView {
    let is_shown = RwSignal::new(false);
    let text = Query::optional(move || Ok(is_shown.get().then_some(GetRequestText { id })));
    let delete =
        Callback::new(move |task: Task| task.run(DeleteRequestText { id }, move |()| on_deleted.run(())));
    let show = |RequestText { messages, reply, error }| {
        view! {
            <Timeline messages />
            {reply.map(|reply| view! { <MessageView speaker="Answer" parts=reply.parts /> })}
            {error.map(|error| view! { <Notice tone=Tone::Bad>{error}</Notice> })}
        }
    };
    view! {
        <h3>"Text"</h3>
        <p class="muted">{format!("Kept until {expires_at}, without its secrets.")}</p>
        <div class="row">
            <OpenAsExperiment id />
            <Button label="Show the text" disabled=is_shown on_click=move || is_shown.set(true) />
            <DeleteButton
                thing="this request's text"
                caption="Delete the text"
                consequence="Its figures stay."
                on_confirm=delete
            />
        </div>
        <Loaded query=text children=show />
    }
    .into_any()
}
