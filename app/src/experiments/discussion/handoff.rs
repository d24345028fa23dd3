//! The two ways to hand a review over: as text for a conversation, or to the configured agent.

use assay_model::{
    Error, Money, Result, ReviewId,
    experiments::{AgentState, DispatchReview, GetAgent, GetHandoff, Handoff, ReviewKind},
    jobs::DEFAULT_CAP,
};
use leptos::prelude::*;

use super::state::use_reviewing;
use crate::{
    api::{Query, Task},
    components::{CopyButton, Form, FormActions, Input, Loaded, Modal, Notice, TextField, parsed, when},
};

#[derive(Clone, Copy)]
pub struct Agent {
    state: Query<AgentState>,
    is_ready: RwSignal<bool>,
    cap: RwSignal<String>,
}

pub fn use_agent() -> Agent {
    let (state, is_ready) = (Query::new(|| GetAgent {}), RwSignal::new(false));
    Effect::new(move || {
        is_ready.set(state.get().is_some_and(|state| state.name.is_some() && state.may_dispatch))
    });
    Agent { state, is_ready, cap: RwSignal::default() }
}

impl Agent {
    pub fn is_ready(self) -> bool {
        self.is_ready.get()
    }

    pub fn cap(self, kind: ReviewKind) -> Result<Option<Money>> {
        match kind {
            ReviewKind::Comment => Ok(None),
            ReviewKind::RequestChanges => parsed(self.cap, "max_cost_usd"),
        }
    }
}

/// Who the review would go to and what that may spend, or why it cannot go.
#[component]
pub fn AgentFields(agent: Agent, #[prop(into)] kind: Signal<ReviewKind>) -> impl IntoView {
    let cap = move || {
        view! {
            <TextField
                label="Cap for the agent's replays, in dollars"
                name="max_cost_usd"
                value=agent.cap
                input=Input::Number
                placeholder=DEFAULT_CAP.exact()
            />
        }
    };
    let obstacle = |why: String, command: &'static str| {
        view! {
            <Notice>
                <p>{why}</p>
                <p>
                    <code>{command}</code>
                </p>
            </Notice>
        }
        .into_any()
    };
    let fields = move |state: AgentState| {
        match state.name {
        None => obstacle(
            "No agent is configured. To send reviews to one, run this on Assay's machine:".to_owned(),
            "assay agent configure --backend codex --cwd PROJECT",
        ),
        Some(name) if !state.may_dispatch => obstacle(
            format!("Only administrators may send reviews to {name}. To allow members, configure it again with:"),
            "assay agent configure --members …",
        ),
        Some(name) => view! {
            {when(move || kind.get() == ReviewKind::RequestChanges, cap)}
            <p class="muted small">
                {format!(
                    "Send to Agent runs {name} on Assay's machine. Assay does not count what the agent's own model costs.",
                )}
            </p>
        }
        .into_any(),
    }
    };
    view! { <Loaded query=agent.state children=fields /> }.into_any()
}

#[component]
pub fn SendDialog(review: ReviewId, refusal: Option<Error>) -> impl IntoView {
    let (reviewing, agent, task) = (use_reviewing(), use_agent(), Task::new());
    task.error.set(refusal.map(|error| error.within("the review is saved, but was not sent")));
    let kind = Memo::new(move |_| {
        let discussion = reviewing.discussion.read();
        discussion.reviews.iter().find(|own| own.id == review).map_or(ReviewKind::Comment, |own| own.kind)
    });
    let dispatch = move || {
        Ok(DispatchReview {
            experiment: reviewing.experiment()?,
            review,
            max_cost_usd: agent.cap(kind.get())?,
        })
    };
    let submit = move || {
        task.submit(dispatch(), move |_| {
            reviewing.sending.set(None);
            reviewing.query.reload();
        });
    };
    view! {
        <Modal title="Send to Agent" on_close=move || reviewing.sending.set(None)>
            <Form task on_submit=submit>
                <AgentFields agent kind />
                <FormActions submit="Send" disabled=Signal::derive(move || !agent.is_ready()) />
            </Form>
        </Modal>
    }
    .into_any()
}

#[component]
pub fn CopyDialog(review: ReviewId) -> impl IntoView {
    let reviewing = use_reviewing();
    let handoff =
        Query::optional(move || Ok(Some(GetHandoff { experiment: reviewing.experiment()?, review })));
    let content = |Handoff { text }| {
        view! {
            <pre class="handoff" tabindex="0" aria-label="Handoff">
                {text.clone()}
            </pre>
            <div class="row">
                <CopyButton text at_once=true />
            </div>
        }
    };
    view! {
        <Modal title="Copy to conversation" on_close=move || reviewing.copying.set(None)>
            <p class="muted">
                "Paste this into a conversation with your coding agent. It has the commands that answer the review."
            </p>
            <Loaded query=handoff children=content />
        </Modal>
    }
    .into_any()
}
