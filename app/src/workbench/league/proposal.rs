//! `/workbench/league/proposal`: the changes to task scores that the evidence supports.

use assay_model::{
    Keyword,
    league::{
        Application, ApplyProposal, HeldBack, MIN_COMPARISONS, Proposal, ProposeUpdate, RollBack, ScoreChange,
    },
};
use leptos::prelude::*;

use crate::{
    api::{Query, Task},
    components::{
        Badge, Checkbox, DeleteButton, Empty, Form, FormActions, LinkButton, Loaded, Notice, PageHeader,
        SectionHeader, SimulatedBadge, Table, TaskError, Tone,
    },
    format::{cost, number, sentence},
    workbench::cells::{figure, model_cell, qualified},
};

const CHANGES: &[&str] = &["Model", "Task", "#Score", "#Rating", "#Comparisons"];
const HELD_BACK: &[&str] = &["Model", "Task", "#Score", "Why", "#More comparisons"];

#[component]
pub fn ProposalPage() -> impl IntoView {
    let (proposal, task, made) = (Query::new(|| ProposeUpdate {}), Task::new(), RwSignal::new(None));
    task.on_conflict(move || proposal.reload());
    let on_change = Callback::new(move |version: Option<u32>| {
        made.set(version);
        proposal.reload();
    });
    let notice = move || {
        made.get().map(|version| view! { <Notice tone=Tone::Good>{format!("Applied as version {version} of the policy.")}</Notice> })
    };
    let show = move |Proposal { revision, policy_version, changes, held_back, suggestions, applied }| {
        let changes = match changes.is_empty() {
            true => view! {
                <TaskError task />
                <Empty
                    title="No change is proposed"
                    about=format!(
                        "A score changes only with {MIN_COMPARISONS} new comparisons in its task, and a difference that chance does not explain.",
                    )
                />
            }
            .into_any(),
            false => view! { <Changes changes revision policy_version task on_change /> }.into_any(),
        };
        let held_back = (!held_back.is_empty()).then(|| {
            view! {
                <SectionHeader title="Held back" about="The evidence does not support these yet." />
                <Table label="Held back" stacks=true columns=HELD_BACK>
                    {held_back.into_iter().map(held).collect_view()}
                </Table>
            }
        });
        let suggestions = (!suggestions.is_empty()).then(|| {
            view! {
                <SectionHeader
                    title="Suggestions"
                    about="The order of other auto routes never changes by itself."
                >
                    <LinkButton label="Edit routes" href="/gateway/routes" />
                </SectionHeader>
                <ul class="bullets">
                    {suggestions.iter().map(|text| view! { <li>{sentence(text)}</li> }).collect_view()}
                </ul>
            }
        });
        let applied = (!applied.is_empty()).then(|| {
            view! {
                <SectionHeader title="Applied" />
                <ul class="list" aria-label="Applied">
                    {applied.into_iter().map(|applied| application(applied, on_change)).collect_view()}
                </ul>
            }
        });
        view! {
            <PageHeader
                title="Proposed update"
                about="It changes only the task scores behind auto:intelligence."
            >
                <LinkButton label="See the policy" href="/gateway/policy" />
            </PageHeader>
            {notice}
            {changes}
            {held_back}
            {suggestions}
            {applied}
        }
    };
    view! { <Loaded query=proposal essential=true on_retry=move || proposal.reload() children=show /> }
        .into_any()
}

#[component]
fn Changes(
    changes: Vec<ScoreChange>,
    revision: String,
    policy_version: u32,
    task: Task,
    on_change: Callback<Option<u32>>,
) -> impl IntoView {
    let confirmed = RwSignal::new(false);
    let apply = move || {
        let operation = ApplyProposal { revision: revision.clone(), confirmed: confirmed.get() };
        task.run(operation, move |applied| on_change.run(Some(applied.version)));
    };
    let row = |change: ScoreChange| {
        view! {
            <tr>
                {model_cell(&change.model, change.simulated)} <td>{change.task.label()}</td>
                {figure("Score", step(change.from, Some(change.to)))}
                {figure("Rating", format!("{:.0}", change.rating))}
                {figure("Comparisons", number(change.comparisons))}
            </tr>
        }
    };
    view! {
        <Table label="Changes" stacks=true columns=CHANGES>
            {changes.into_iter().map(row).collect_view()}
        </Table>
        <Form task on_submit=apply>
            <Checkbox
                label=format!(
                    "Use these scores for live traffic. Version {policy_version} of the policy is kept as a backup.",
                )
                checked=confirmed
            />
            <FormActions submit="Apply" disabled=Signal::derive(move || !confirmed.get()) />
        </Form>
    }
    .into_any()
}

fn held(HeldBack { task, model, from, to, reason, more_comparisons, more_cost_usd }: HeldBack) -> AnyView {
    let more = more_comparisons
        .map(|more| (format!("about {}", number(more)), format!("cost {}", cost(more_cost_usd))));
    view! {
        <tr>
            {model_cell(&model, false)} <td>{task.label()}</td> {figure("Score", step(from, to))}
            <td class="lead">{sentence(&reason)}</td> {qualified("More comparisons", more)}
        </tr>
    }
    .into_any()
}

fn application(applied: Application, on_change: Callback<Option<u32>>) -> AnyView {
    let Application { version, changes, created_by, created_at, is_rolled_back } = applied;
    let on_confirm =
        Callback::new(move |task: Task| task.run(RollBack { version }, move |()| on_change.run(None)));
    let action = match is_rolled_back {
        true => view! { <Badge label="Rolled back" /> }.into_any(),
        false => view! {
            <DeleteButton
                verb="Roll back"
                thing=format!("version {version}")
                caption="Roll back"
                consequence="Its scores are put back, as a new version of the policy."
                is_final=false
                on_confirm
            />
        }
        .into_any(),
    };
    let change = |ScoreChange { task, model, from, to, simulated, .. }| {
        view! {
            <div class="row tight small">
                <span class="code">{model.to_string()}</span>
                <span>{format!("{}: {}", task.label(), step(from, Some(to)))}</span>
                <SimulatedBadge simulated />
            </div>
        }
    };
    view! {
        <li>
            <div class="list-main">
                <strong>{format!("Version {version}")}</strong>
                <span class="muted">{format!(" by {created_by}, {created_at}")}</span>
                {changes.into_iter().map(change).collect_view()}
            </div>
            {action}
        </li>
    }
    .into_any()
}

fn step(from: Option<u8>, to: Option<u8>) -> String {
    let from = from.map_or("none".to_owned(), |from| from.to_string());
    to.map_or(from.clone(), |to| format!("{from} → {to}"))
}
