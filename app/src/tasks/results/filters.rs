//! The controls that narrow a step's rows and judgments. What they hold is in the URL.

use assay_model::{
    Keyword,
    tasks::{Operator, RowStatus},
};
use leptos::prelude::*;

use super::compare::PairButton;
use crate::{
    components::{AppliedSearch, Choice, ParameterSelect, ParameterTabs},
    format::or_empty,
    location::{use_address, use_parameter},
    tasks::run::Followed,
};

pub const INCOMPLETE: &str = "incomplete";

#[component]
pub fn RowFilters(followed: Followed) -> impl IntoView {
    let clustered = followed.chosen.get_untracked().filter(|step| step.kind == Operator::SemCluster);
    let statuses: &[RowStatus] = match clustered.is_some() {
        true => &[RowStatus::Matched, RowStatus::Unique, RowStatus::Unchecked],
        false => &[RowStatus::Done, RowStatus::Unchecked],
    };
    let statuses = statuses.iter().map(|status| (status.as_str(), status.label()));
    let choices = owned([("", "All")].into_iter().chain(statuses));
    let status = use_parameter::<RowStatus>("status");
    let selected = Signal::derive(move || or_empty(status.get()));
    view! {
        {search("Search the rows", "search", "offset")}
        <ParameterSelect label="Status" parameter="status" choices selected cursor="offset" />
        {clustered.map(|step| view! { <PairButton step /> })}
    }
    .into_any()
}

#[component]
pub fn JudgmentFilters() -> impl IntoView {
    let choices = owned([("", "All"), (INCOMPLETE, "Incomplete only")].into_iter());
    view! {
        {search("Only the row with this key", "row", "after")}
        <ParameterTabs label="Which judgments" parameter="only" choices cursor="after" />
    }
    .into_any()
}

fn search(label: &'static str, parameter: &'static str, cursor: &'static str) -> AnyView {
    let address = use_address();
    let apply =
        Callback::new(move |text: Option<String>| address.set(&[(parameter, &or_empty(text)), (cursor, "")]));
    view! { <AppliedSearch label applied=use_parameter(parameter) apply /> }.into_any()
}

fn owned(choices: impl Iterator<Item = (&'static str, &'static str)>) -> Vec<Choice> {
    choices.map(|(value, label)| (value.to_owned(), label.to_owned())).collect()
}
