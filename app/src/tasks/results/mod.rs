//! What a step made and why: its rows, its judgments, and the reason for a pair.

mod compare;
mod filters;
mod hand;
mod judgment;
mod judgments;
mod layouts;
mod outline;
mod why;

use assay_model::tasks::{GetResults, RESULT_PAGE_ROWS, ResultPage};
pub use filters::{JudgmentFilters, RowFilters};
pub use judgments::{Judgments, use_judgments};
use leptos::prelude::*;

use self::{layouts::layout, why::Why};
use super::run::{ChosenStep, Followed};
use crate::{
    api::Query,
    components::{Empty, Loaded, Pager},
    format::{count, number, or_empty},
    location::{use_address, use_parameter},
};

/// The chosen step's rows, as the URL filters and pages them.
pub fn use_rows(
    followed: Followed,
    is_shown: impl Fn() -> bool + Send + Sync + 'static,
) -> Query<ResultPage> {
    let (search, status, offset) =
        (use_parameter("search"), use_parameter("status"), use_parameter("offset"));
    Query::after(followed.run, move |_| {
        let ChosenStep { run, task, .. } =
            followed.chosen.get().filter(|step| step.has_result && is_shown())?;
        Some(GetResults {
            run,
            task,
            search: search.get(),
            status: status.get(),
            offset: offset.get().unwrap_or(0),
        })
    })
}

#[component]
pub fn Results(
    rows: Query<ResultPage>,
    followed: Followed,
    /// For Find duplicates, which has groups and no view of judgments.
    #[prop(optional)]
    is_plain: bool,
) -> impl IntoView {
    let show = move |page: ResultPage| for_chosen(followed, move |step| paged(page.clone(), &step, is_plain));
    view! {
        <Loaded query=rows children=show />
        <Why followed is_plain />
    }
    .into_any()
}

/// Two steps may give the very same answer, which `Loaded` would not show afresh.
fn for_chosen(followed: Followed, show: impl Fn(ChosenStep) -> AnyView + Send + 'static) -> AnyView {
    (move || followed.chosen.get().map(|step| untrack(|| show(step))).into_any()).into_any()
}

fn paged(page: ResultPage, step: &ChosenStep, is_plain: bool) -> AnyView {
    let (address, offset) = (use_address(), use_parameter::<u32>("offset").get().unwrap_or(0));
    let turn_to = move |offset: u32| {
        Callback::new(move |()| {
            address.go(address.with(&[("offset", &or_empty(Some(offset).filter(|&at| at > 0)))]))
        })
    };
    let end = offset.saturating_add(page.rows.len() as u32);
    let back = (offset > 0).then(|| turn_to(offset.saturating_sub(RESULT_PAGE_ROWS)));
    let forward = (end < page.total).then(|| turn_to(end));
    let rows = match page.rows.is_empty() {
        true => view! { <Empty title="No rows" about="There are none, or none that match the search and the status." /> }
            .into_any(),
        false => {
            let place = format!("{} to {} of {}", number(u64::from(offset) + 1), number(end), count(page.total, "row"));
            view! {
                {layout(page, step.kind, is_plain)}
                <p class="muted small">{place}</p>
            }
            .into_any()
        }
    };
    view! {
        {rows}
        <Pager back=("Previous", back) forward=("Next", forward) />
    }
    .into_any()
}
