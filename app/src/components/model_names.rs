//! Suggestions for a field that names a model.

use assay_model::providers::{ListModelChoices, ModelChoices};
use leptos::prelude::*;

use crate::api::Query;

/// Every stored model, as `PROVIDER:MODEL`. Read it only inside a `Loaded`, or after hydration.
pub fn use_model_names() -> Signal<Vec<String>> {
    let choices = Query::new(|| ListModelChoices {});
    let names = |ModelChoices { provider, models, .. }| {
        models.into_iter().map(move |model| format!("{provider}:{model}"))
    };
    Memo::new(move |_| choices.get().into_iter().flatten().flat_map(names).collect()).into()
}
