//! `/workbench/audit`: blind votes on pairs that the judge has decided.

use assay_model::{
    Keyword,
    league::{AuditDraw, AuditPair, DrawAudit, VoteAudit, Winner},
};
use leptos::{ev, prelude::*};

use crate::{
    api::{Query, Task},
    components::{
        Button, Card, Disclosure, Empty, LinkButton, Loaded, MessageView, PageHeader, TaskError, Timeline,
    },
    format::{count, number},
};

const KEYS: [(&str, Winner); 3] = [("l", Winner::Left), ("t", Winner::Tie), ("r", Winner::Right)];

#[component]
pub fn AuditPage() -> impl IntoView {
    let (draw, task) = (Query::new(|| DrawAudit {}), Task::new());
    // The pair may have expired, or have had a vote in another tab.
    Effect::watch(move || task.failed.track(), move |(), _, _| draw.reload(), false);
    let next = Callback::new(move |()| draw.reload());
    let show = move |AuditDraw { pair, waiting, voted }| {
        let pair = match pair {
            Some(pair) => view! { <Pair pair task next /> }.into_any(),
            None => view! {
                <Empty
                    title="Nothing to vote on"
                    about="Pairs appear here once the judge has compared them, for as long as their samples are kept."
                >
                    <LinkButton label="Go to evaluation" href="/workbench/evaluation" />
                </Empty>
            }
            .into_any(),
        };
        view! {
            <PageHeader
                title="Audit"
                about="Vote blind on pairs drawn at random. Your votes measure the judge, and correct the league's win rates."
            >
                <p role="status">{format!("{} given, {} waiting", count(voted, "vote"), number(waiting))}</p>
            </PageHeader>
            <TaskError task />
            {pair}
        }
    };
    view! { <Loaded query=draw essential=true on_retry=next children=show /> }.into_any()
}

#[component]
fn Pair(pair: AuditPair, task: Task, next: Callback<()>) -> impl IntoView {
    let AuditPair { id, task: kind, messages, left, right } = pair;
    let has_vote = RwSignal::new(false);
    let vote = move |winner| {
        if !has_vote.get_untracked() {
            task.run(VoteAudit { id, winner }, move |()| {
                has_vote.try_set(true);
                next.run(());
            });
        }
    };
    Effect::new(move || {
        let listener = window_event_listener(ev::keydown, move |event| {
            let is_plain = !(event.ctrl_key() || event.meta_key() || event.alt_key() || event.repeat());
            if let Some((_, winner)) =
                KEYS.iter().find(|(key, _)| is_plain && event.key().eq_ignore_ascii_case(key))
            {
                vote(*winner);
            }
        });
        on_cleanup(move || listener.remove());
    });
    let disabled = Signal::derive(move || has_vote.get() || task.pending.get());
    let button = move |(_, winner): (&str, Winner)| view! { <Button label=winner.label() disabled on_click=move || vote(winner) /> };
    view! {
        <Disclosure summary=format!("Conversation ({})", kind.label().to_lowercase()) open=true>
            <div>
                <Timeline messages />
            </div>
        </Disclosure>
        <div class="columns wide-columns">
            <Card title="Left">
                <MessageView speaker="Answer" parts=left />
            </Card>
            <Card title="Right">
                <MessageView speaker="Answer" parts=right />
            </Card>
        </div>
        <div class="row ballot" role="group" aria-label="Which answer is better?">
            <strong>"Which is better?"</strong>
            {KEYS.into_iter().map(button).collect_view()}
            <span class="muted small">"Or press L, T or R."</span>
        </div>
    }
    .into_any()
}
