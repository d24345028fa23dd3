//! A period's figures, charts and breakdown.

use assay_model::{
    Money, Timestamp,
    traffic::{Breakdown, Facet, Figures, Percentiles, Traffic},
};
use leptos::prelude::*;

use crate::{
    components::{Chart, Fact, Legend, Line, Marks, Notice, SimulatedBadge, Table, Tone},
    format::{count, duration, number, spend},
    location::use_address,
};

type Measure = fn(&Figures) -> Option<u64>;

#[component]
pub fn Overview(traffic: Traffic, by: Breakdown) -> impl IntoView {
    let Traffic { start, step_ms, total, series, breakdown, .. } = traffic;
    let steps = (0..series.first().map_or(0, |series| series.points.len()) as i64).map(|step| {
        let time = start.plus(step * i64::from(step_ms)).to_string();
        time[5..if i64::from(step_ms) < Timestamp::DAY { 16 } else { 10 }].to_owned()
    });
    let steps: Vec<String> = steps.collect();
    let chart = |title, summary: String, marks, measure: Measure, format: fn(u64) -> String| {
        let lines = series.iter().map(|series| Line {
            label: series.facet.label.clone(),
            values: series.points.iter().map(measure).collect(),
        });
        view! { <Chart title summary marks steps=steps.clone() lines={lines.collect()} format /> }.into_any()
    };
    let time: fn(u64) -> String = |milliseconds| duration(milliseconds as u32);
    let charts = [
        chart("Requests", number(total.requests), Marks::Bars, |point| Some(point.requests), number),
        chart("Errors", errors(&total), Marks::Bars, |point| Some(point.errors), number),
        chart(
            "Spend",
            cost(&total),
            Marks::Bars,
            |point| Some(point.cost_usd.0.unsigned_abs()),
            |nanos| Money(nanos as i64).to_string(),
        ),
        chart(
            "Median latency",
            median(total.latency),
            Marks::Lines,
            |point| Some(point.latency?.median_ms.into()),
            time,
        ),
        chart(
            "95th percentile latency",
            slowest(total.latency),
            Marks::Lines,
            |point| Some(point.latency?.p95_ms.into()),
            time,
        ),
        chart(
            "Median time to first token",
            median(total.first_token),
            Marks::Lines,
            |point| Some(point.first_token?.median_ms.into()),
            time,
        ),
    ];
    let caveats = [
        (total.unpriced_calls, "is unknown, and is not in the spend."),
        (total.estimated_calls, "is an estimate, or the most that it could have been."),
    ];
    let caveats = caveats
        .iter()
        .filter(|(calls, _)| *calls > 0)
        .map(|(calls, text)| format!("The cost of {} {text} ", count(*calls, "call")));
    let caveats = caveats.collect::<String>()
        + if total.simulated { "These figures include simulated calls." } else { "" };
    view! {
        <dl class="figures large">
            <Fact name="Requests" value=number(total.requests) />
            <Fact name="Errors" value=errors(&total) />
            <Fact name="Spend" value=cost(&total) />
            <Fact name="Median latency" value=median(total.latency) />
            <Fact name="Median first token" value=median(total.first_token) />
        </dl>
        {(!caveats.is_empty()).then(|| view! { <Notice tone=Tone::Warning>{caveats}</Notice> })}
        <Legend labels={series.iter().map(|series| series.facet.label.clone()).collect()} />
        <div class="charts">{charts}</div>
        <BreakdownTable rows=breakdown by />
    }
    .into_any()
}

#[component]
fn BreakdownTable(mut rows: Vec<(Facet, Figures)>, by: Breakdown) -> impl IntoView {
    const SHOWN: usize = 25;
    macro_rules! columns {
        ($first:literal) => {
            &[$first, "#Requests", "#Errors", "#Median", "#95th percentile", "#First token", "#Spend"]
        };
    }
    let columns: &'static [&str] = match by {
        Breakdown::Model => columns!("Model"),
        Breakdown::Key => columns!("Key"),
        Breakdown::Purpose => columns!("Purpose"),
    };
    let hidden = rows.split_off(rows.len().min(SHOWN)).len() as u64;
    let address = use_address();
    let row = move |(Facet { label, value }, figures): (Facet, Figures)| {
        let name = match value.is_empty() {
            true => view! { <span class="muted name">{label}</span> }.into_any(),
            false => view! {
                <a class="name" href=move || address.with(&[(&by.to_string(), &value), ("before", "")])>
                    {label}
                </a>
            }
            .into_any(),
        };
        let cells = [
            number(figures.requests),
            errors(&figures),
            median(figures.latency),
            slowest(figures.latency),
            median(figures.first_token),
            cost(&figures),
        ];
        let cell = |(cell, column): (String, &&'static str)| {
            view! {
                <td class="numeric" data-label=column.trim_start_matches('#')>
                    {cell}
                </td>
            }
        };
        view! {
            <tr>
                <td class="lead">
                    <span class="row tight">{name} <SimulatedBadge simulated=figures.simulated /></span>
                </td>
                {cells.into_iter().zip(&columns[1..]).map(cell).collect_view()}
            </tr>
        }
        .into_any()
    };
    view! {
        <Table label="Breakdown" stacks=true columns>
            {rows.into_iter().map(row).collect_view()}
        </Table>
        {(hidden > 0)
            .then(|| {
                view! {
                    <p class="muted small">
                        {format!("{} more with less traffic. The filters list them all.", number(hidden))}
                    </p>
                }
            })}
    }
    .into_any()
}

fn errors(figures: &Figures) -> String {
    match (figures.errors * 1000).checked_div(figures.requests).filter(|_| figures.errors > 0) {
        Some(0) => format!("{} (under 0.1%)", number(figures.errors)),
        Some(tenths) => format!("{} ({}.{}%)", number(figures.errors), tenths / 10, tenths % 10),
        None => number(figures.errors),
    }
}

fn cost(figures: &Figures) -> String {
    spend(Some(figures.cost_usd), figures.unpriced_calls)
}

fn median(times: Option<Percentiles>) -> String {
    times.map_or("–".to_owned(), |times| duration(times.median_ms))
}

fn slowest(times: Option<Percentiles>) -> String {
    times.map_or("–".to_owned(), |times| duration(times.p95_ms))
}
