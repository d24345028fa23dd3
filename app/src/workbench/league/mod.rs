//! `/workbench/league`, with the audit of its judge and its proposals.

mod audit;
mod board;
mod drawings;
mod judges;
mod matrix;
mod proposal;

use assay_model::league::{Estimate, GetLeague, League};
pub use audit::AuditPage;
use leptos::prelude::*;
pub use proposal::ProposalPage;

use self::{board::BoardView, judges::Judges};
use crate::{
    api::Query,
    components::{Emphasis, Empty, LinkButton, Loaded, PageHeader},
    format::percent,
};

#[component]
pub fn LeaguePage() -> impl IntoView {
    let league = Query::new(|| GetLeague {});
    let show = |League { boards, judges, .. }| {
        let empty = boards.is_empty().then(|| {
            view! {
                <Empty
                    title="No matches yet"
                    about="The league replays a sample of your gateway's traffic on other models, and a judge compares their answers with the one that was served."
                >
                    <LinkButton
                        label="Set up evaluation"
                        href="/workbench/evaluation"
                        emphasis=Emphasis::Primary
                    />
                </Empty>
            }
        });
        let emphasis = if boards.is_empty() { Emphasis::Normal } else { Emphasis::Primary };
        view! {
            <PageHeader
                title="League"
                about="Models rated on your own traffic, as judged by a model. Intervals are 95%."
            >
                <a class="button" href="/download/league" download="">
                    "Export league"
                </a>
                <LinkButton label="Propose update" href="/workbench/league/proposal" emphasis />
            </PageHeader>
            {empty}
            {boards.into_iter().map(|board| view! { <BoardView board /> }).collect_view()}
            {(!judges.is_empty()).then(|| view! { <Judges judges /> })}
        }
    };
    view! { <Loaded query=league essential=true on_retry=move || league.reload() children=show /> }.into_any()
}

/// A share, and its interval.
fn share(Estimate { value, low, high }: Estimate) -> (String, String) {
    (percent(value), format!("{}–{}", percent(low), percent(high)))
}
