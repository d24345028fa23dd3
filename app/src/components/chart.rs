//! Figures over equal steps of time, as stacked bars or as lines. It needs no script.

use leptos::prelude::*;

use super::{Disclosure, Table};

/// The drawing's height in its own units. Each step is ten wide.
const HEIGHT: u64 = 1_000;

#[derive(Clone, Copy, PartialEq)]
pub enum Marks {
    Bars,
    Lines,
}

/// One series. Its position picks its colour, its pattern and its dashes.
pub struct Line {
    pub label: String,
    /// One for each step. `None` is a step with nothing to measure.
    pub values: Vec<Option<u64>>,
}

#[component]
pub fn Chart(
    title: &'static str,
    /// The whole period's figure, in words.
    summary: String,
    marks: Marks,
    /// Each step's name.
    steps: Vec<String>,
    lines: Vec<Line>,
    format: fn(u64) -> String,
) -> impl IntoView {
    let at = |step: usize| lines.iter().filter_map(move |line| Some((&line.label, line.values[step]?)));
    let peak = |step| match marks {
        Marks::Bars => at(step).map(|(_, value)| value).fold(0, u64::saturating_add),
        Marks::Lines => at(step).map(|(_, value)| value).max().unwrap_or(0),
    };
    let highest = (0..steps.len()).map(peak).max().unwrap_or(0);
    let top = round_up(highest);
    let paths = match marks {
        Marks::Bars => bars(&lines, top),
        Marks::Lines => lines.iter().map(|line| polyline(line, top)).collect(),
    };
    // Each series has a drawing of its own, so that its pattern is not stretched with the path.
    let path = |(index, d): (usize, String)| {
        view! {
            <svg
                class=format!("series-{index}")
                viewBox=format!("0 0 {} {HEIGHT}", steps.len() * 10)
                preserveAspectRatio="none"
            >
                <path d=d />
            </svg>
        }
    };
    let describe = |(step, name): (usize, &String)| {
        let values = at(step).filter(|(_, value)| marks == Marks::Lines || *value > 0);
        let values: Vec<_> = values.map(|(label, value)| format!("{label}: {}", format(value))).collect();
        (name.clone(), values.join("\n"))
    };
    let figures: Vec<_> = steps.iter().enumerate().map(describe).collect();
    let column = |(name, values): &(String, String)| view! { <div title=format!("{name}\n{values}")></div> };
    let columns = figures.iter().map(column).collect_view();
    let scale = [top, top / 2, 0]
        .map(|value| view! { <span>{(highest > 0 || value == 0).then(|| format(value))}</span> });
    let ends = [steps.first(), steps.last()].map(|name| view! { <span>{name.cloned()}</span> });
    view! {
        <figure class="chart" aria-label=title>
            <figcaption>
                <h3>{title}</h3>
                <span class="muted">{summary}</span>
            </figcaption>
            <div class="chart-scale" aria-hidden="true">
                {scale}
            </div>
            <div
                class=if marks == Marks::Bars { "chart-plot bars" } else { "chart-plot lines" }
                aria-hidden="true"
            >
                {paths.into_iter().enumerate().map(path).collect_view()}
                {columns}
            </div>
            <div class="chart-times" aria-hidden="true">
                {ends}
            </div>
            {figure_table(figures)}
        </figure>
    }
    .into_any()
}

/// In the order of the series, which is also the order in which bars are stacked.
#[component]
pub fn Legend(labels: Vec<String>) -> impl IntoView {
    let entry = |(index, label): (usize, String)| {
        view! {
            <li class=format!("series-{index}")>
                <span class="swatch"></span>
                <svg viewBox="0 0 28 10" aria-hidden="true">
                    <path d="M2 5h24" />
                </svg>
                {label}
            </li>
        }
    };
    view! {
        <ul class="legend lines" aria-label="Series">
            {labels.into_iter().enumerate().map(entry).collect_view()}
        </ul>
    }
    .into_any()
}

fn figure_table(mut figures: Vec<(String, String)>) -> AnyView {
    figures.retain(|(_, values)| !values.is_empty());
    if figures.is_empty() {
        return ().into_any();
    }
    let row = |(name, values): (String, String)| {
        view! {
            <tr>
                <td class="nowrap">{name}</td>
                <td class="chart-values">{values}</td>
            </tr>
        }
    };
    view! {
        <Disclosure summary="Figures">
            <Table label="Figures over time" columns=&["Time", "Figures"]>
                {figures.into_iter().map(row).collect_view()}
            </Table>
        </Disclosure>
    }
    .into_any()
}

/// A round number whose half is whole.
fn round_up(value: u64) -> u64 {
    let unit = 10_u64.pow(value.checked_ilog10().unwrap_or(0));
    let tops = [1, 2, 4, 6, 8, 10].map(|times| unit.saturating_mul(times));
    tops.into_iter().find(|&top| top >= value.max(2)).unwrap_or(value)
}

fn y(value: u64, top: u64) -> u64 {
    HEIGHT - (u128::from(value.min(top)) * u128::from(HEIGHT)).div_ceil(top.into()) as u64
}

fn bars(lines: &[Line], top: u64) -> Vec<String> {
    let mut stacked = vec![0_u64; lines.first().map_or(0, |line| line.values.len())];
    let path = |line: &Line| {
        let values = line
            .values
            .iter()
            .enumerate()
            .filter_map(|(step, value)| Some((step, value.filter(|&value| value > 0)?)));
        let bar = |(step, value): (usize, u64)| {
            let base = y(stacked[step], top);
            stacked[step] = stacked[step].saturating_add(value);
            format!("M{} {base}V{}h8V{base}z", step * 10 + 1, y(stacked[step], top))
        };
        values.map(bar).collect()
    };
    lines.iter().map(path).collect()
}

/// A step without a value breaks the line. A value that stands alone is a dash across its step.
fn polyline(line: &Line, top: u64) -> String {
    let has = |step: Option<usize>| step.and_then(|step| *line.values.get(step)?).is_some();
    let values = line.values.iter().enumerate().filter_map(|(step, value)| Some((step, y((*value)?, top))));
    let piece = |(step, y): (usize, u64)| match (has(step.checked_sub(1)), has(Some(step + 1))) {
        (true, _) => format!("L{} {y}", step * 10 + 5),
        (false, true) => format!("M{} {y}", step * 10 + 5),
        (false, false) => format!("M{} {y}h8", step * 10 + 1),
    };
    values.map(piece).collect()
}
