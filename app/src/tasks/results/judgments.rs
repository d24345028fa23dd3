//! The list of a step's judgments.

use assay_model::{
    JudgmentId,
    tasks::{JudgmentPage, ListJudgments, Operator},
};
use leptos::prelude::*;

use super::{filters::INCOMPLETE, for_chosen, judgment::JudgmentCard};
use crate::{
    api::Query,
    components::{Empty, Loaded, Pager},
    format::or_empty,
    location::{use_address, use_parameter},
    tasks::run::{ChosenStep, Followed},
};

/// The chosen step's judgments, as the URL filters and pages them.
pub fn use_judgments(followed: Followed, is_shown: Memo<bool>) -> Query<JudgmentPage> {
    let (key, only, after) = (use_parameter("row"), use_parameter::<String>("only"), use_parameter("after"));
    Query::after(followed.run, move |_| {
        let ChosenStep { run, task, .. } = followed.chosen.get().filter(|_| is_shown.get())?;
        let incomplete_only = only.read().as_deref() == Some(INCOMPLETE);
        Some(ListJudgments { run, task, key: key.get(), incomplete_only, after: after.get() })
    })
}

#[component]
pub fn Judgments(judgments: Query<JudgmentPage>, followed: Followed) -> impl IntoView {
    let show = move |page: JudgmentPage| for_chosen(followed, move |step| paged(page.clone(), step.kind));
    view! { <Loaded query=judgments children=show /> }.into_any()
}

fn paged(JudgmentPage { judgments, next }: JudgmentPage, kind: Operator) -> AnyView {
    let (address, after) = (use_address(), use_parameter::<JudgmentId>("after").get());
    let row = use_parameter::<String>("row").get();
    let turn_to = move |after: Option<JudgmentId>| {
        Callback::new(move |()| address.go(address.with(&[("after", &or_empty(after))])))
    };
    let about = "Each call to the model is listed here. There are none, or none that match the filters.";
    let empty = judgments.is_empty().then(|| view! { <Empty title="No judgments" about /> });
    view! {
        {empty}
        {judgments
            .into_iter()
            .map(|judgment| view! { <JudgmentCard judgment kind row=row.clone() /> })
            .collect_view()}
        <Pager back=("First", after.map(|_| turn_to(None))) forward=("Next", next.map(Some).map(turn_to)) />
    }
    .into_any()
}
