//! How far each judge can be trusted.

use assay_model::league::{JudgeReport, Share};
use leptos::prelude::*;

use super::share;
use crate::{
    components::{LinkButton, SectionHeader, Table},
    format::number,
    workbench::cells::{figure, model_cell, qualified},
};

const COLUMNS: &[&str] = &[
    "Judge",
    "#Pairs",
    "#Agrees with votes",
    "#Same in both orders",
    "#Prefers the first",
    "#Prefers the longer",
    "#Votes prefer the longer",
];

#[component]
pub fn Judges(judges: Vec<JudgeReport>) -> impl IntoView {
    view! {
        <SectionHeader
            title="Judges"
            about="A judge without position bias prefers the first answer half of the time. One without length bias prefers the longer as often as your votes do."
        >
            <LinkButton label="Audit the judge" href="/workbench/audit" />
        </SectionHeader>
        <Table label="Judges" stacks=true columns=COLUMNS>
            {judges.into_iter().map(row).collect_view()}
        </Table>
    }
    .into_any()
}

fn row(report: JudgeReport) -> AnyView {
    let cell = |label, measured: Option<Share>| {
        let figure = measured.map(|Share { estimate, of }| {
            let (value, interval) = share(estimate);
            (value, format!("{interval}, of {}", number(of)))
        });
        qualified(label, figure)
    };
    view! {
        <tr>
            {model_cell(&report.judge, report.simulated)} {figure("Pairs", number(report.pairs))}
            {cell("Agrees with votes", report.agreement)} {cell("Same in both orders", report.consistency)}
            {cell("Prefers the first", report.prefers_first)}
            {cell("Prefers the longer", report.prefers_longer)}
            {cell("Votes prefer the longer", report.votes_prefer_longer)}
        </tr>
    }
    .into_any()
}
