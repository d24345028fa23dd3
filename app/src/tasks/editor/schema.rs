//! The fields that SemMap extracts.

use assay_model::tasks::{FieldSpec, FieldType};
use leptos::prelude::*;

use super::task_draft::TaskDraft;
use crate::components::{
    Button, FieldError, Glyph, IconButton, Input, SelectField, TextField, choices, optional_text,
};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct FieldDraft {
    name: RwSignal<String>,
    kind: RwSignal<String>,
    about: RwSignal<String>,
}

#[component]
pub fn SchemaFields(task: TaskDraft) -> impl IntoView {
    let fields = task.fields;
    let row = move |field: FieldDraft| {
        view! {
            <div class="schema-field">
                <div class="columns">
                    <TextField label="Field name" name="schema" value=field.name input=Input::Code />
                    <SelectField
                        label="Field type"
                        name="schema"
                        value=field.kind
                        choices={choices::<FieldType>()}
                    />
                    <TextField label="What it holds" name="schema" value=field.about />
                </div>
                <IconButton
                    label="Remove this field"
                    glyph=Glyph::Close
                    on_click=move || fields.remove(field)
                />
            </div>
        }
        .into_any()
    };
    let blank =
        || FieldDraft::of(FieldSpec { name: String::new(), kind: FieldType::Text, about: String::new() });
    view! {
        <fieldset class="field">
            <legend class="label">"Fields to extract, each into a column"</legend>
            <For each=move || fields.items.get() key=|field| *field children=row />
            <Button label="Add a field" glyph=Glyph::Plus on_click=move || fields.add(blank) />
            <FieldError name=task.name("fields") />
        </fieldset>
    }
    .into_any()
}

impl FieldDraft {
    pub fn of(FieldSpec { name, kind, about }: FieldSpec) -> Self {
        let [name, kind, about] = [name, kind.to_string(), about].map(RwSignal::new);
        Self { name, kind, about }
    }

    /// `None` for a row with nothing in it.
    pub fn read(self) -> Option<FieldSpec> {
        let (name, about) = (optional_text(self.name), optional_text(self.about));
        (name.is_some() || about.is_some()).then(|| FieldSpec {
            name: name.unwrap_or_default(),
            kind: self.kind.read().parse().unwrap_or(FieldType::Text),
            about: about.unwrap_or_default(),
        })
    }
}
