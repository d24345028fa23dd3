//! One task's standings.

use assay_model::{
    Keyword,
    league::{Board, HeadToHead, Standing},
};
use leptos::prelude::*;

use super::{
    drawings::{Frontier, Intervals, interval},
    matrix::WinMatrix,
    share,
};
use crate::{
    components::{Fact, Notice, SimulatedBadge, Table},
    format::{cost, count, duration, number, percent},
    workbench::cells::{figure, model_cell, qualified},
};

const COLUMNS: &[&str] = &[
    "Model",
    "#Rating",
    "#Elo",
    "#Won–lost–tied",
    "#Win rate",
    "#Audited",
    "#Median latency",
    "#Mean cost",
    "#Failed",
    "#Cut off",
    "#Left out",
];

#[component]
pub fn BoardView(board: Board) -> impl IntoView {
    let Board { task, simulated, standings, pairs, outcomes } = board;
    let groups: Vec<_> = standings.chunk_by(|one, next| group_of(one) == group_of(next)).collect();
    let is_split = groups.iter().filter(|group| group.first().and_then(group_of).is_some()).count() > 1;
    let groups = groups.into_iter().map(|standings| group(standings, &pairs, is_split)).collect_view();
    let outcomes = outcomes
        .into_iter()
        .map(|(outcome, times)| view! { <Fact name=outcome.label() value=number(times) /> });
    let name = format!("{}{}", task.label(), if simulated { ", simulated" } else { "" });
    view! {
        <section class="stack board" aria-label=name>
            <header class="row section-header">
                <h2>{task.label()}</h2>
                <SimulatedBadge simulated />
            </header>
            {is_split
                .then(|| {
                    view! {
                        <Notice>
                            "No match connects these groups, so a rating in one cannot be compared with a rating in another."
                        </Notice>
                    }
                })}
            {groups}
            <h3>"How the candidates' matches ended"</h3>
            <dl class="figures">{outcomes.collect_view()}</dl>
            <p class="muted small">
                "Audited is the win rate corrected by your votes, once five are on the model's matches. "
                "Left out is the share of drawn traffic that limits, secrets and media kept out of the rating."
            </p>
        </section>
    }
    .into_any()
}

fn group_of(standing: &Standing) -> Option<u32> {
    standing.rating.as_ref().map(|rating| rating.group)
}

fn group(standings: &[Standing], pairs: &[HeadToHead], is_split: bool) -> AnyView {
    let number = standings.first().and_then(group_of);
    let heading = match number {
        Some(number) => is_split.then(|| format!("Group {number}")),
        None => Some("Without a judged match".to_owned()),
    };
    let drawings = number.map(|_| {
        view! {
            <div class="charts">
                <Intervals standings=standings.to_vec() />
                <Frontier standings=standings.to_vec() />
            </div>
            <WinMatrix
                models={standings.iter().map(|standing| standing.model.clone()).collect()}
                pairs=pairs.to_vec()
            />
        }
    });
    let rows = standings.iter().map(row).collect_view();
    view! {
        {heading.map(|heading| view! { <h3>{heading}</h3> })}
        <Table label="Standings" stacks=true columns=COLUMNS>
            {rows}
        </Table>
        {drawings}
    }
    .into_any()
}

fn row(standing: &Standing) -> AnyView {
    let rating = standing.rating.as_ref();
    let record = rating.map(|rating| {
        (
            format!("{}–{}–{}", rating.wins, rating.losses, rating.ties),
            count(rating.comparisons(), "comparison"),
        )
    });
    let audited = standing
        .audited_win_rate
        .map(share)
        .unwrap_or_else(|| ("–".to_owned(), count(standing.audited, "vote")));
    let replays = standing.replays;
    let rate = |times: u32| {
        (replays > 0)
            .then(|| (percent(f64::from(times) / f64::from(replays)), format!("{times} of {replays}")))
    };
    view! {
        <tr>
            {model_cell(&standing.model, false)}
            {qualified("Rating", rating.map(|rating| (format!("{:.0}", rating.rating), interval(rating))))}
            {qualified("Elo", rating.map(|rating| (format!("{:.0}", rating.elo), String::new())))}
            {qualified("Won–lost–tied", record)} {qualified("Win rate", standing.win_rate.map(share))}
            {qualified("Audited", Some(audited))}
            {figure("Median latency", standing.median_latency_ms.map_or("unknown".to_owned(), duration))}
            {figure("Mean cost", cost(standing.mean_cost_usd))} {qualified("Failed", rate(standing.failed))}
            {qualified("Cut off", rate(standing.truncated))} {figure("Left out", percent(standing.left_out))}
        </tr>
    }
    .into_any()
}
