//! The editor: the request's texts in groups, or its JSON patch.

use std::ops::Range;

use assay_model::{
    Keyword,
    experiments::{EditableField, FieldEdit, FieldGroup},
};
use leptos::prelude::*;

use super::draft::Draft;
use crate::{
    api::Query,
    components::{Disclosure, Input, Loaded, ParameterTabs, Stepwise, TextArea, when},
};

const FIELDS_AT_ONCE: usize = 50;
const PATCH_EXAMPLE: &str = r#"[{"op": "replace", "path": "/messages/0/content", "value": "…"}]"#;

/// `focus` is the group that comes first and starts open.
#[component]
pub fn Editor(draft: Draft, fields: Query<Vec<EditableField>>, focus: FieldGroup) -> impl IntoView {
    let modes = vec![(String::new(), "Text".to_owned()), ("patch".to_owned(), "JSON patch".to_owned())];
    let raw = move || {
        view! {
            <TextArea
                label="JSON patch"
                name="patch"
                value=draft.raw_patch
                rows=12
                input=Input::Code
                placeholder=PATCH_EXAMPLE
                hint="RFC 6902 operations and replace-text, applied to the original request. Edits under Text are not included."
            />
        }
    };
    view! {
        <ParameterTabs label="Way to edit" parameter="mode" choices=modes />
        <div class="stack" hidden=move || draft.is_raw()>
            <Loaded query=fields let:fields>
                <Groups draft fields focus />
            </Loaded>
        </div>
        {when(move || draft.is_raw(), raw)}
    }
    .into_any()
}

#[component]
fn Groups(draft: Draft, fields: Vec<EditableField>, focus: FieldGroup) -> impl IntoView {
    // New fields are a new starting point, to which earlier edits do not apply.
    draft.edits.set(Vec::new());
    let focus_is_bare = !fields.iter().any(|field| field.group == focus && field.present);
    let group = |group: FieldGroup| {
        let fields: Vec<_> = fields.iter().filter(|field| field.group == group).cloned().collect();
        let total = fields.len();
        let open = group == focus || (focus_is_bare && group == FieldGroup::Conversation);
        let render = Callback::new(move |range: Range<usize>| {
            fields[range]
                .iter()
                .map(|field| view! { <Field draft field=field.clone() /> })
                .collect_view()
                .into_any()
        });
        (total > 0).then(|| {
            view! {
                <Disclosure summary=group.label() open>
                    <Stepwise total first=FIELDS_AT_ONCE step=FIELDS_AT_ONCE noun="more text" render />
                </Disclosure>
            }
        })
    };
    let others = FieldGroup::ALL.iter().copied().filter(|group| *group != focus);
    [focus].into_iter().chain(others).map(group).collect_view().into_any()
}

#[component]
fn Field(draft: Draft, field: EditableField) -> impl IntoView {
    let EditableField { key, label, group, text, present } = field;
    let (input, rows, placeholder) = match group {
        FieldGroup::Settings => (Input::Code, 1, "Not set"),
        FieldGroup::Instructions if present => (Input::Text, 8, ""),
        _ => (Input::Text, 2, if present { "" } else { "Text here adds it to the request." }),
    };
    // A text area turns every line ending into `\n`, which must not count as an edit.
    let original = text.replace("\r\n", "\n").replace('\r', "\n");
    let value = RwSignal::new(original.clone());
    let name = key.clone();
    let record = move |text: &String, _: Option<&String>, _| {
        let mut edits = draft.edits.write();
        edits.retain(|edit| edit.key != key);
        if *text != original {
            edits.push(FieldEdit { key: key.clone(), text: text.clone() });
        }
    };
    Effect::watch(move || value.get(), record, true);
    view! { <TextArea label name value rows input placeholder /> }.into_any()
}
