//! An ordered list of models in a form.

use assay_model::{Result, routes::Tier};
use leptos::prelude::*;

use crate::{
    browser::focus_soon,
    components::{Button, FieldError, Glyph, IconButton, Input, TextField, parsed, whole_number},
    format::or_empty,
};

#[derive(Clone, Copy)]
pub struct ModelRows {
    rows: RwSignal<Vec<ModelRow>>,
    made: StoredValue<u32>,
    /// Rows outlive the fields whose button added them.
    owner: StoredValue<Owner>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct ModelRow {
    /// Names its fields, wherever it is moved.
    number: u32,
    model: RwSignal<String>,
    limit: RwSignal<String>,
}

#[component]
pub fn ModelFields(models: ModelRows, has_limits: bool, suggestions: Signal<Vec<String>>) -> impl IntoView {
    let rows = models.rows;
    let row = move |row: ModelRow| {
        let place = move || rows.read_untracked().iter().position(|other| *other == row);
        let raise = move || {
            let Some(above) = place().and_then(|index| index.checked_sub(1)) else { return };
            rows.write().swap(above, above + 1);
            focus_row(above, if above == 0 { "input" } else { "button" });
        };
        let remove = move || {
            let Some(index) = place() else { return };
            rows.write().remove(index);
            match rows.read_untracked().len().checked_sub(1) {
                Some(last) => focus_row(index.min(last), "input"),
                None => focus_soon(".model-rows ~ div button".to_owned()),
            }
        };
        let limit = has_limits.then(|| {
            view! {
                <TextField
                    label="Output limit"
                    name=row.field("limit")
                    value=row.limit
                    input=Input::Number
                    placeholder="None"
                />
            }
        });
        view! {
            <li>
                <TextField
                    label="Model"
                    name=row.field("model")
                    value=row.model
                    input=Input::Code
                    placeholder="PROVIDER:MODEL"
                    suggestions
                />
                {limit}
                <IconButton label="Move this model up" glyph=Glyph::Up on_click=raise />
                <IconButton label="Remove this model" glyph=Glyph::Close on_click=remove />
            </li>
        }
        .into_any()
    };
    let add = move || {
        models.add(None);
        focus_row(rows.read_untracked().len() - 1, "input");
    };
    view! {
        <ol class="model-rows">
            <For each=move || rows.get() key=|row| *row children=row />
        </ol>
        <FieldError name="models" />
        <div>
            <Button label="Add a model" glyph=Glyph::Plus on_click=add />
        </div>
    }
    .into_any()
}

impl ModelRows {
    /// A new list starts with two empty rows.
    pub fn of(tiers: Vec<Tier>) -> Self {
        let owner = StoredValue::new(Owner::new());
        let rows = Self { rows: RwSignal::new(Vec::new()), made: StoredValue::new(0), owner };
        let tiers = if tiers.is_empty() { vec![None, None] } else { tiers.into_iter().map(Some).collect() };
        tiers.into_iter().for_each(|tier| rows.add(tier));
        rows
    }

    /// An empty row is skipped.
    pub fn read(self) -> Result<Vec<Tier>> {
        let mut tiers = Vec::new();
        for row in self.rows.get() {
            if let Some(model) = parsed(row.model, &row.field("model"))? {
                tiers.push(Tier { model, max_output_tokens: whole_number(row.limit, &row.field("limit"))? });
            }
        }
        Ok(tiers)
    }

    fn add(self, tier: Option<Tier>) {
        self.made.update_value(|made| *made += 1);
        let field = |text| self.owner.get_value().with(|| RwSignal::new(text));
        let limit = field(or_empty(tier.as_ref().and_then(|tier| tier.max_output_tokens)));
        let model = field(or_empty(tier.map(|tier| tier.model)));
        self.rows.write().push(ModelRow { number: self.made.get_value(), model, limit });
    }
}

impl ModelRow {
    fn field(self, kind: &str) -> String {
        format!("{kind}-{}", self.number)
    }
}

fn focus_row(index: usize, control: &str) {
    focus_soon(format!(".model-rows li:nth-child({}) {control}", index + 1));
}
