//! One run: its messages, its checks, and the bytes that were exchanged.

use assay_model::{
    Keyword, RunId,
    conversation::Usage,
    experiments::{Run, RunBodies, RunMedia, RunState},
};
use leptos::{html, prelude::*};

use super::{checks::CheckResults, evidence::RunEvidence};
use crate::{
    api::Query,
    components::{
        Button, CopyButton, Emphasis, Fact, Glyph, Loaded, LongText, MessageView, Notice, ParameterTabs,
        SimulatedBadge, Timeline, Tone,
    },
    experiments::counts::{RunStateBadge, state_label},
    format,
    location::use_parameter,
};

const TABS: [(&str, &str); 3] = [("messages", "Messages"), ("checks", "Checks"), ("raw", "Raw JSON")];
const SHORTENED: &str = "Long base64 data is cut short here. The download has the exact bytes.";

/// `run` is an outline, which lacks the bodies.
#[component]
pub fn RunView(run: Run, job_is_active: Memo<bool>) -> impl IntoView {
    let tab = use_parameter::<String>("tab");
    let (state, simulated) = (run.listing.state, run.listing.simulated);
    let model = run.model.to_string();
    let badge = move || {
        view! { <RunStateBadge state label=state_label(state, job_is_active.get()).to_owned() /> }.into_any()
    };
    let content = move || match tab.get().as_deref() {
        Some("checks") => view! { <CheckResults state checks=run.checks.clone() /> }.into_any(),
        Some("raw") => view! { <Raw id=run.listing.id /> }.into_any(),
        _ => view! { <Messages run=run.clone() /> }.into_any(),
    };
    view! {
        <div class="drawer-bar">
            <div class="row">
                {badge} <SimulatedBadge simulated /> <span class="muted small">{model}</span>
            </div>
            <ParameterTabs
                label="Run"
                parameter="tab"
                choices=TABS.map(|(value, label)| (value.to_owned(), label.to_owned())).to_vec()
            />
        </div>
        {content}
    }
    .into_any()
}

#[component]
fn Messages(run: Run) -> impl IntoView {
    let output = NodeRef::<html::Section>::new();
    let locate = move || output.get().map_or((), |output| output.scroll_into_view());
    // The drawer must be laid out before there is anything to scroll.
    Effect::new(move || {
        if let Some(output) = output.get() {
            request_animation_frame(move || output.scroll_into_view());
        }
    });
    let facts = facts(&run).into_iter().map(|(name, value)| view! { <Fact name value /> }).collect_view();
    let calls_tools = run.reply.as_ref().is_some_and(|reply| reply.tool_calls().next().is_some());
    let unsent = run.listing.state == RunState::Pending;
    let note = |note: String| view! { <Notice tone=Tone::Warning>{format::sentence(&note)}</Notice> };
    view! {
        <div class="drawer-scroll">
            <div class="timeline">
                <Timeline messages=run.messages />
                <section class="new-output" aria-label="New output" node_ref=output>
                    {run.reply.map(|reply| view! { <MessageView speaker="New output" parts=reply.parts /> })}
                    {run
                        .listing
                        .error
                        .map(|error| {
                            view! {
                                <Notice tone=Tone::Bad>
                                    <LongText text=format::sentence(&error) />
                                </Notice>
                            }
                        })}
                    {unsent.then(|| view! { <p class="muted">"This run has no answer yet."</p> })}
                    {calls_tools
                        .then(|| {
                            view! {
                                <p class="muted small">
                                    "The model asked for this call. Nothing was carried out."
                                </p>
                            }
                        })}
                </section>
            </div>
            {run.translation_notes.into_iter().map(note).collect_view()}
            <dl class="facts">{facts}</dl>
            <RunEvidence evidence=run.listing.external_evidence tracking=run.tracking />
        </div>
        <footer class="drawer-foot">
            <span class="muted small grow">"Tool calls are shown as data and never executed."</span>
            <Button
                label="Go to the new output"
                glyph=Glyph::Locate
                emphasis=Emphasis::Quiet
                on_click=locate
            />
        </footer>
    }
    .into_any()
}

#[component]
fn Raw(id: RunId) -> impl IntoView {
    let bodies = Query::fetch(move || Some(RunMedia::Bodies.path(id)));
    let json = |text: String| {
        view! {
            <pre>
                <LongText text first=20_000 />
            </pre>
        }
    };
    let content = move |RunBodies { request, is_shortened, response }| {
        let response = response.map(|response| format::pretty_json(&response)).map(|response| {
            view! {
                <div class="row">
                    <h3 class="grow">"Response"</h3>
                    <CopyButton text=response.clone() />
                </div>
                {json(response)}
            }
        });
        view! {
            <div class="drawer-scroll">
                <div class="row">
                    <h3 class="grow">"Request"</h3>
                    <a class="button" href=RunMedia::Request.path(id) download="">
                        "Download"
                    </a>
                    {(!is_shortened).then(|| view! { <CopyButton text=request.clone() /> })}
                </div>
                {is_shortened.then(|| view! { <p class="muted small">{SHORTENED}</p> })}
                {json(request)}
                {response}
            </div>
        }
    };
    view! { <Loaded query=bodies children=content /> }.into_any()
}

/// Only what is known. The cost of a run that was sent is always listed, if only as unknown.
fn facts(run: &Run) -> Vec<(&'static str, String)> {
    let cost = match run.listing.cost {
        Some(cost) => Some(format!("{} · {}", cost.usd, cost.basis.label())),
        None => (run.listing.state != RunState::Pending).then(|| format::cost(None)),
    };
    let known = [
        ("Finish reason", run.reply.as_ref().map(|reply| reply.finish.label().to_owned())),
        ("Time", run.listing.latency_ms.map(format::duration)),
        ("First output after", run.first_token_ms.map(format::duration)),
        ("Tokens", run.usage.map(tokens)),
        ("Cost", cost),
        ("Started", run.started_at.map(|moment| moment.to_string())),
        ("Protocol", Some(run.protocol.label().to_owned())),
        ("HTTP status", run.http_status.map(|status| status.to_string())),
        ("Provider's request ID", run.provider_request_id.clone()),
        ("Request hash", Some(run.request_hash.clone()).filter(|hash| !hash.is_empty())),
    ];
    known.into_iter().filter_map(|(name, value)| Some((name, value?))).collect()
}

fn tokens(usage: Usage) -> String {
    let parts = [
        (usage.cache_read_tokens, "read from the cache"),
        (usage.cache_write_tokens, "written to the cache"),
        (usage.reasoning_tokens, "of reasoning"),
    ];
    let mut text =
        format!("{} in, {} out", format::number(usage.input_tokens), format::number(usage.output_tokens));
    for (tokens, kind) in parts.into_iter().filter(|(tokens, _)| *tokens > 0) {
        text.push_str(&format!(" · {} {kind}", format::number(tokens)));
    }
    text
}
