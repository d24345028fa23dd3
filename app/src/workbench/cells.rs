//! What the workbench's tables and confirmations have in common.

use assay_model::providers::ModelRef;
use leptos::prelude::*;

use crate::{
    components::{Notice, SimulatedBadge, Tone},
    format::listed,
};

pub fn model_cell(model: &ModelRef, simulated: bool) -> AnyView {
    view! {
        <td class="lead">
            <span class="code name">{model.to_string()}</span>
            " "
            <SimulatedBadge simulated />
        </td>
    }
    .into_any()
}

/// `label` stands in for the column's heading on a narrow screen.
pub fn figure(label: &'static str, value: String) -> AnyView {
    qualified(label, Some((value, String::new())))
}

/// A figure above its interval, or what it rests on.
pub fn qualified(label: &'static str, figure: Option<(String, String)>) -> AnyView {
    let (value, basis) = figure.unwrap_or_else(|| ("–".to_owned(), String::new()));
    view! {
        <td class="numeric" data-label=label>
            {value}
            {(!basis.is_empty())
                .then(|| {
                    view! {
                        " "
                        <span class="basis">{basis}</span>
                    }
                })}
        </td>
    }
    .into_any()
}

/// `outcome` says what becomes of their calls.
pub fn unpriced_notice(models: &[ModelRef], outcome: &str) -> AnyView {
    let text = format!(
        "No price is known for {}, so the cost is unknown, and {outcome}. Set prices under Settings → Providers.",
        listed(models)
    );
    (!models.is_empty()).then(|| view! { <Notice tone=Tone::Warning>{text}</Notice> }).into_any()
}
