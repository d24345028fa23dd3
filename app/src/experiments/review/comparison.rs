//! One diff of the review page, under the names of its two sides.

use std::{mem::take, sync::Arc};

use assay_model::{
    CandidateId, Keyword,
    experiments::{Artifact, Comparison, GroupedDiff, Markdown, Side},
};
use leptos::prelude::*;

use crate::{
    components::{
        Button, DiffLayout, DiffStat, DiffView, Emphasis, Notes, ParameterTabs, SimulatedBadge, when,
    },
    experiments::{
        discussion::{Board, Place},
        frame::use_opened,
        links,
    },
    location::use_parameter,
};

/// An answer is worth reading even where it did not change.
const OUTCOME_LINES: usize = 20;

/// `grouping` is the candidate whose edits are being grouped.
#[component]
pub fn ComparisonView(comparison: Comparison, grouping: RwSignal<Option<CandidateId>>) -> impl IntoView {
    let mut comparison = comparison;
    let (diff, groups) = (Arc::new(take(&mut comparison.diff)), take(&mut comparison.groups));
    let Comparison { artifact, candidate, left, right, .. } = comparison.clone();
    let (view_parameter, edits_parameter) =
        (use_parameter::<String>("view"), use_parameter::<String>("edits"));
    let layout = Signal::derive(move || match view_parameter.read().as_deref() {
        Some("unified") => DiffLayout::Unified,
        _ => DiffLayout::Split,
    });
    let has_groups = !groups.is_empty();
    let is_grouped = Memo::new(move |_| has_groups && edits_parameter.read().as_deref() != Some("plain"));
    let board = Board::new(comparison, &diff, &groups, is_grouped);
    let (added, removed) = (diff.added, diff.removed);
    let is_same = added + removed == 0 && left.missing.is_none() && right.missing.is_none();
    let about = move || match (is_same, artifact.is_outcome()) {
        (true, _) => "No differences",
        (false, true) if board.is_composing() => "These runs stay on show while you comment",
        (false, true) => "From the latest completed runs",
        (false, false) => "",
    };
    let unfolded = if artifact.is_outcome() { OUTCOME_LINES } else { 0 };
    let plain =
        move || view! { <DiffView diff=diff.clone() layout unfolded notes=board.notes(Place::Plain) /> };
    let grouped = move || {
        let one_of = groups.len();
        let group =
            |(index, group)| view! { <Group group one_of layout notes=board.notes(Place::Group(index)) /> };
        groups.iter().cloned().enumerate().map(group).collect_view()
    };
    let regroup = candidate.id().filter(|_| artifact == Artifact::Prompt && !is_same).map(|id| {
        view! { <Button label="Group edits" emphasis=Emphasis::Quiet on_click=move || grouping.set(Some(id)) /> }
    });
    let switch = has_groups.then(|| {
        let choices = vec![(String::new(), "Grouped".to_owned()), ("plain".to_owned(), "Plain".to_owned())];
        view! { <ParameterTabs label="Edits" parameter="edits" choices /> }
    });
    view! {
        <section class="card" aria-label=format!("{} diff", artifact.label())>
            <header>
                <h2>{artifact.label()}</h2>
                <span class="muted small grow">{about}</span>
                {regroup}
                {switch}
                <DiffStat added removed />
            </header>
            <div class="diff-sides">
                <SideLabel side=left sign="−" />
                <SideLabel side=right sign="+" />
            </div>
            {when(move || !is_grouped.get(), plain)}
            {when(move || is_grouped.get(), grouped)}
            {board.beneath()}
        </section>
    }
    .into_any()
}

#[component]
fn Group(group: GroupedDiff, one_of: usize, layout: Signal<DiffLayout>, notes: Notes) -> impl IntoView {
    let GroupedDiff { requirement, rationale, expected_effect, sources, diff } = group;
    let fact = |name: &'static str, value: AnyView| {
        view! {
            <div>
                <dt>{name}</dt>
                <dd>{value}</dd>
            </div>
        }
    };
    let prose = |name, Markdown { text, html }| {
        (!text.trim().is_empty())
            .then(|| fact(name, view! { <div class="prose" inner_html=html></div> }.into_any()))
    };
    let source = |url: String| {
        view! {
            <a href=url.clone() target="_blank" rel="noopener noreferrer">
                {url.clone()}
            </a>
        }
    };
    let sources = (!sources.is_empty())
        .then(|| fact("Sources", sources.into_iter().map(source).collect_view().into_any()));
    view! {
        <section class="edit-group" aria-label=requirement.clone()>
            <header>
                <div class="row">
                    <h3 class="grow">{requirement.clone()}</h3>
                    <DiffStat added=diff.added removed=diff.removed />
                </div>
                <dl class="facts">
                    {prose("Rationale", rationale)} {prose("Expected effect", expected_effect)} {sources}
                </dl>
            </header>
            <DiffView diff layout one_of notes />
        </section>
    }
    .into_any()
}

#[component]
fn SideLabel(side: Side, sign: &'static str) -> impl IntoView {
    let run = side.run.zip(use_opened().id.get_untracked()).map(|(run, experiment)| {
        view! {
            <a href=links::run(experiment, run.batch, Some(run.id)) title="Open this run">
                {run.model.to_string()}
            </a>
            <SimulatedBadge simulated=run.simulated />
        }
    });
    view! {
        <div class="row">
            <span class="diff-side">
                <span class="muted code">{sign}</span>
                <strong>{side.label}</strong>
            </span>
            {side.missing.map(|reason| view! { <span class="muted">{reason}</span> })}
            {run}
        </div>
    }
    .into_any()
}
