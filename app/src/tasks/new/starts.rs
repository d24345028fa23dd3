//! The starts that cost nothing: one semantic task, or a TOML file.

use assay_model::{
    Error, Keyword, MAX_BODY_BYTES,
    tasks::{Operator, OperatorGuide, PipelineSpec, ReadPipelineFile, TaskSpec},
};
use leptos::prelude::*;

use super::{Setup, Start};
use crate::{
    api::{Task, call},
    components::{ChosenFile, FileField, Form, FormActions, SelectField},
    tasks::{
        editor::default_id,
        fields::{KeyField, key_of},
    },
};

#[component]
pub(super) fn OneTaskForm(setup: Setup, guides: Memo<Vec<OperatorGuide>>) -> impl IntoView {
    let value = RwSignal::new(Operator::SemCluster.to_string());
    let kind = move || value.read().parse().unwrap_or(Operator::SemCluster);
    let semantic = Operator::ALL.iter().filter(|kind| kind.is_semantic());
    let choices = semantic.map(|kind| (kind.to_string(), kind.label().to_owned())).collect();
    let about =
        move || guides.read().iter().find(|guide| guide.operator == kind()).map(|guide| guide.about.clone());
    let submit = move || {
        let (table, kind) = (setup.table.get_value(), kind());
        setup.start.set(Some(Start::Written(PipelineSpec {
            name: format!("{} on {}", kind.label(), table.name),
            table: Some(table.id),
            key: key_of(setup.columns.key),
            tasks: vec![TaskSpec::new(default_id(kind), kind)],
            groups: Vec::new(),
        })));
    };
    view! {
        <Form task=Task::new() on_submit=submit>
            <div class="columns">
                {key_field(setup)} <div>
                    <SelectField label="Task" name="kind" value choices />
                    <p class="hint">{about}</p>
                </div>
            </div>
            <FormActions submit="Continue" />
        </Form>
    }
    .into_any()
}

#[component]
pub(super) fn FileForm(setup: Setup) -> impl IntoView {
    let (task, file) = (Task::new(), ChosenFile::default());
    let submit = move || {
        let file = file.checked("toml", "choose a pipeline's file", MAX_BODY_BYTES);
        let read = async {
            let text = file?.text().await.ok().and_then(|text| text.as_string());
            let toml =
                text.ok_or_else(|| Error::invalid("the file could not be read; choose it again").at("toml"))?;
            call(ReadPipelineFile { toml }).await
        };
        task.spawn(read, move |spec| {
            let key = spec.key.or_else(|| key_of(setup.columns.key));
            setup.start.set(Some(Start::Written(PipelineSpec { key, ..spec })));
        });
    };
    let hint = "It opens in the editor, on this table. A key that the file names comes before the one above.";
    view! {
        <Form task on_submit=submit>
            {key_field(setup)}
            <FileField label="Pipeline file" name="toml" file hint />
            <FormActions submit="Continue" />
        </Form>
    }
    .into_any()
}

pub(super) fn key_field(setup: Setup) -> AnyView {
    view! { <KeyField columns=setup.table.get_value().columns value=setup.columns.key /> }.into_any()
}
