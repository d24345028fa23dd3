//! Rows of a name and a value, such as headers or mapped fields.

use std::collections::BTreeMap;

use assay_model::{Error, Result};
use leptos::prelude::*;

use crate::components::{Button, FieldError, Glyph, IconButton, Input, TextField};

#[derive(Clone, Copy)]
pub struct Pairs {
    rows: RwSignal<Vec<Pair>>,
    /// Rows outlive the fields whose button added them.
    owner: StoredValue<Owner>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Pair {
    name: RwSignal<String>,
    value: RwSignal<String>,
}

#[component]
pub fn PairFields(
    pairs: Pairs,
    /// What an error calls all of the rows.
    #[prop(into)]
    name: String,
    /// The label and the placeholder of each column.
    columns: [(&'static str, &'static str); 2],
    add: &'static str,
) -> impl IntoView {
    let Pairs { rows, owner } = pairs;
    let row = move |pair: Pair| {
        let field = |(label, placeholder): (&'static str, &'static str), value: RwSignal<String>| {
            view! { <TextField label name="pair" value input=Input::Code placeholder /> }
        };
        let remove = move || rows.write().retain(|other| *other != pair);
        view! {
            <div class="pair">
                {field(columns[0], pair.name)} {field(columns[1], pair.value)}
                <IconButton label="Remove this row" glyph=Glyph::Close on_click=remove />
            </div>
        }
        .into_any()
    };
    let add_row = move || rows.write().push(owner.get_value().with(|| Pair::new("", "")));
    view! {
        <For each=move || rows.get() key=|pair| *pair children=row />
        <FieldError name />
        <div>
            <Button label=add glyph=Glyph::Plus on_click=add_row />
        </div>
    }
    .into_any()
}

impl Pairs {
    pub fn of(map: &BTreeMap<String, String>) -> Self {
        let rows = RwSignal::new(map.iter().map(|(name, value)| Pair::new(name, value)).collect());
        Self { rows, owner: StoredValue::new(Owner::new()) }
    }

    /// An empty row is skipped. An error points at `field`.
    pub fn read(self, field: &str) -> Result<BTreeMap<String, String>> {
        let mut map = BTreeMap::new();
        for pair in self.rows.get() {
            let [name, value] = [pair.name, pair.value].map(|text| text.read().trim().to_owned());
            if (!name.is_empty() || !value.is_empty()) && map.insert(name.clone(), value).is_some() {
                return Err(Error::invalid(format!("`{name}` has two rows; remove one")).at(field));
            }
        }
        Ok(map)
    }
}

impl Pair {
    fn new(name: &str, value: &str) -> Self {
        Self { name: RwSignal::new(name.to_owned()), value: RwSignal::new(value.to_owned()) }
    }
}
