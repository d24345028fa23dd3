//! The fields that several forms have: the key, the columns, the model and the cap.

use assay_model::{Error, Result, jobs::DEFAULT_CAP, providers::ModelRef, tasks::DataTable};
use leptos::prelude::*;

use crate::{
    browser::Memory,
    components::{Checklist, Choice, Input, SelectField, TextField, parsed, when},
    format::or_empty,
};

const LAST_MODEL: &str = "tasks.model";

/// A table's key, and which of its other columns a model is shown.
#[derive(Clone, Copy)]
pub struct Columns {
    /// Empty for row numbers.
    pub key: RwSignal<String>,
    offered: Signal<Vec<String>>,
    chosen: RwSignal<Vec<String>>,
}

impl Columns {
    pub fn of(table: &DataTable) -> Self {
        let (key, all) = (RwSignal::new(or_empty(table.suggested_key.as_ref())), table.columns.clone());
        let offered = Signal::derive(move || without(all.clone(), &key.read()));
        let chosen = RwSignal::new(offered.get_untracked());
        let withhold =
            move |key: &String, _: Option<&String>, _| chosen.write().retain(|column| column != key);
        Effect::watch(move || key.get(), withhold, false);
        Self { key, offered, chosen }
    }

    /// As a task has them, where none means all but the key.
    pub fn set(self, key: Option<String>, shown: Vec<String>) {
        self.key.set(key.unwrap_or_default());
        self.chosen.set(if shown.is_empty() { self.offered.get_untracked() } else { shown });
    }

    /// In the table's order.
    pub fn shown(self) -> Result<Vec<String>> {
        let mut shown = self.offered.get();
        shown.retain(|column| self.chosen.read().contains(column));
        if shown.is_empty() {
            Err(Error::invalid("choose at least one column").at("columns"))
        } else {
            Ok(shown)
        }
    }
}

pub fn without(mut names: Vec<String>, unwanted: &str) -> Vec<String> {
    names.retain(|name| name != unwanted);
    names
}

/// Untrimmed, since it has to match the table's header.
pub fn key_of(field: RwSignal<String>) -> Option<String> {
    Some(field.get()).filter(|key| !key.is_empty())
}

/// Each name as its own label, after the choice of none.
pub fn none_or(none: &str, names: Vec<String>) -> Vec<Choice> {
    let names = names.into_iter().map(|name| (name.clone(), name));
    [(String::new(), none.to_owned())].into_iter().chain(names).collect()
}

#[component]
pub fn KeyField(columns: Vec<String>, value: RwSignal<String>) -> impl IntoView {
    let hint = "It names each row, so its values must all differ. It never goes to the model.";
    let choices = none_or("Row numbers", columns);
    view! { <SelectField label="Key column" name="key" value choices hint /> }.into_any()
}

#[component]
pub fn ColumnsField(legend: &'static str, columns: Columns) -> impl IntoView {
    let Columns { offered, chosen, .. } = columns;
    view! { <Checklist legend name="columns" offered chosen hint="Only these are sent to the model." /> }
        .into_any()
}

/// An empty one starts from the model last used in this browser, or else the only one there is.
#[component]
pub fn ModelField(
    #[prop(into, default = "model".into())] name: String,
    value: RwSignal<String>,
    models: Signal<Vec<String>>,
) -> impl IntoView {
    Effect::new(move || {
        let models = models.get();
        let last = Memory::Browser.recall(LAST_MODEL).filter(|last| models.contains(last));
        let start = last.or_else(|| models.first().filter(|_| models.len() == 1).cloned());
        if let Some(start) = start.filter(|_| value.read_untracked().is_empty()) {
            value.set(start);
        }
    });
    let advice = || view! { <p class="hint">"No model is listed yet. An administrator adds providers in Settings."</p> };
    view! {
        <div>
            <TextField
                label="Model"
                name
                value
                input=Input::Code
                placeholder="PROVIDER:MODEL"
                suggestions=models
            />
            {when(move || models.read().is_empty(), advice)}
        </div>
    }
    .into_any()
}

pub fn required_model(field: RwSignal<String>) -> Result<ModelRef> {
    parsed(field, "model")?.ok_or_else(|| Error::invalid("name the model to call").at("model"))
}

pub fn remember_model(model: &str) {
    Memory::Browser.remember(LAST_MODEL, model.trim());
}

#[component]
pub fn CapField(value: RwSignal<String>) -> impl IntoView {
    view! {
        <TextField
            label="Cap in dollars"
            name="max_cost_usd"
            value
            input=Input::Number
            placeholder=DEFAULT_CAP.exact()
        />
    }
    .into_any()
}
