//! `/settings/usage`: the ledger, summed by model.

use assay_model::usage::{GetUsage, ModelUsage, UsageReport};
use leptos::prelude::*;

use crate::{
    api::Query,
    components::{Empty, Fact, Loaded, Notice, PageHeader, SimulatedBadge, Table, Tone},
    format::{count, number, spend},
};

const COLUMNS: &[&str] =
    &["Model", "#Calls", "#Failed", "#Refused", "#Input tokens", "#Output tokens", "#Cost"];

#[component]
pub fn UsagePage() -> impl IntoView {
    let usage = Query::new(GetUsage::default);
    view! {
        <Loaded query=usage essential=true let:report>
            <PageHeader
                title="Usage"
                about="Every model call so far. The totals leave out the demo's built-in simulator."
            />
            <Report report />
        </Loaded>
    }
    .into_any()
}

#[component]
fn Report(report: UsageReport) -> impl IntoView {
    if report.models.is_empty() && report.blind_calls == 0 {
        return view! { <Empty title="No calls yet" about="Replay an experiment, and its tokens and cost appear here." /> }
            .into_any();
    }
    let caveats = [
        (report.unpriced_calls, "is unknown, and is not in the total. Prices are set on a provider's page."),
        (report.estimated_calls, "is an estimate, or the most that it could have been."),
        (report.blind_calls, "is left out until every open lab is rated or deleted, to keep it blind."),
    ];
    let caveat = |(calls, text): (u64, &'static str)| {
        (calls > 0).then(|| view! { <Notice tone=Tone::Warning>{format!("The cost of {} {text}", count(calls, "call"))}</Notice> })
    };
    view! {
        <dl class="figures large">
            <Fact name="Cost" value=spend(report.cost_usd, report.unpriced_calls) />
            <Fact name="Calls" value=number(report.calls) />
            <Fact name="Input tokens" value=number(report.input_tokens) />
            <Fact name="Output tokens" value=number(report.output_tokens) />
        </dl>
        {caveats.into_iter().filter_map(caveat).collect_view()}
        <Table label="Usage by model" columns=COLUMNS>
            {report.models.into_iter().map(|usage| view! { <Row usage /> }).collect_view()}
        </Table>
    }
    .into_any()
}

#[component]
fn Row(usage: ModelUsage) -> impl IntoView {
    let ModelUsage { model, simulated, totals } = usage;
    let figures = [
        totals.calls,
        totals.failed_calls,
        totals.refused_attempts,
        totals.input_tokens,
        totals.output_tokens,
    ];
    view! {
        <tr>
            <td>
                <span class="row tight">
                    <span class="code">{model.to_string()}</span>
                    <SimulatedBadge simulated />
                </span>
            </td>
            {figures
                .into_iter()
                .map(|figure| view! { <td class="numeric">{number(figure)}</td> })
                .collect_view()}
            <td class="numeric">{spend(totals.cost_usd, totals.unpriced_calls)}</td>
        </tr>
    }
    .into_any()
}
