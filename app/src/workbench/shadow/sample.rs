//! One sample's drawer: its matches, and its text on request.

use assay_model::{
    CallId, Keyword,
    shadow::{CandidateAnswer, DeleteSample, GetSample, GetSampleText, Sample, SampleMatch, SampleText},
};
use leptos::prelude::*;

use crate::{
    api::{Query, Task},
    components::{
        Badge, Button, DeleteButton, Fact, Loaded, MessageView, Modal, OpenAsExperiment, Placement,
        SimulatedBadge, Timeline,
    },
    format::{count, sentence},
    location::use_address,
};

#[component]
pub fn SampleDrawer(id: CallId, on_change: Callback<()>) -> impl IntoView {
    let (address, sample) = (use_address(), Query::new(move || GetSample { id }));
    let close = move || address.set(&[("sample", "")]);
    let delete = Callback::new(move |task: Task| {
        task.run(DeleteSample { id }, move |()| {
            on_change.run(());
            close();
        })
    });
    view! {
        <Modal title="Sample" placement=Placement::Drawer on_close=close>
            <div class="drawer-scroll">
                <Loaded query=sample let:sample>
                    <Details sample delete />
                </Loaded>
            </div>
        </Modal>
    }
    .into_any()
}

#[component]
fn Details(sample: Sample, delete: Callback<Task>) -> impl IntoView {
    let (id, is_shown) = (sample.id, RwSignal::new(false));
    let text = Query::optional(move || Ok(is_shown.get().then_some(GetSampleText { id })));
    let facts = [
        ("Time", sample.created_at.to_string()),
        ("Kept until", sample.expires_at.to_string()),
        ("Key", sample.key),
        ("Route", sample.route),
        ("Task", sample.task.label().to_owned()),
        ("Answered by", sample.model.to_string()),
        ("Request", count(sample.request_bytes, "byte")),
        ("Answer", count(sample.answer_bytes, "byte")),
    ];
    let matches = match sample.matches.is_empty() {
        true => view! { <p class="muted">"It has not been replayed yet."</p> }.into_any(),
        false => view! {
            <ul class="list" aria-label="Matches">
                {sample.matches.into_iter().map(one_match).collect_view()}
            </ul>
        }
        .into_any(),
    };
    let show = |SampleText { messages, answer, candidates }| {
        view! {
            <Timeline messages />
            <MessageView speaker="Served answer" parts=answer.parts />
            {candidates.into_iter().map(candidate).collect_view()}
        }
    };
    view! {
        <SimulatedBadge simulated=sample.simulated />
        <dl class="facts">
            {facts.into_iter().map(|(name, value)| view! { <Fact name value /> }).collect_view()}
        </dl>
        <h3>"Matches"</h3>
        {matches}
        <h3>"Text"</h3>
        <div class="row">
            <Button label="Load sample text" disabled=is_shown on_click=move || is_shown.set(true) />
            <OpenAsExperiment id />
            <DeleteButton
                thing="this sample"
                caption="Delete the sample"
                consequence="Its results stay in the league."
                on_confirm=delete
            />
        </div>
        <Loaded query=text children=show />
    }
    .into_any()
}

fn one_match(SampleMatch { candidate, outcome, judge, note, .. }: SampleMatch) -> AnyView {
    view! {
        <li>
            <div class="list-main">
                <div class="row tight">
                    <span class="code">{candidate.to_string()}</span>
                    <Badge label=outcome.label() />
                </div>
                {note.map(|note| view! { <div>{sentence(&note)}</div> })}
                {judge.map(|judge| view! { <div class="muted small">{format!("Judged by {judge}")}</div> })}
            </div>
        </li>
    }
    .into_any()
}

fn candidate(CandidateAnswer { model, answer, reasons }: CandidateAnswer) -> AnyView {
    let reasons = (!reasons.is_empty()).then(|| {
        view! {
            <p class="muted small">"The judge's reasons"</p>
            <ul class="bullets small">
                {reasons.into_iter().map(|reason| view! { <li>{reason}</li> }).collect_view()}
            </ul>
        }
    });
    view! {
        <MessageView speaker=format!("Candidate {model}") parts=answer.parts />
        {reasons}
    }
    .into_any()
}
