//! One task, as the texts of its fields.

use std::collections::BTreeMap;

use assay_model::{
    Result,
    tasks::{Operator, Parameter, Setting, TaskSpec},
};
use leptos::prelude::*;

use super::{function::FunctionDraft, parameters::changed_setting, rows::Rows, schema::FieldDraft};
use crate::{
    components::{optional_text, parsed},
    format::or_empty,
};

#[derive(Clone, Copy)]
pub struct TaskDraft {
    /// Also its identity. It never changes: errors name fields by it, so a renamed task gets a new form.
    pub identity: RwSignal<String>,
    pub kind: Operator,
    pub after: RwSignal<Vec<String>>,
    pub columns: RwSignal<Vec<String>>,
    pub model: RwSignal<String>,
    pub embedding_model: RwSignal<String>,
    pub prompt: RwSignal<String>,
    pub output: RwSignal<String>,
    /// One a line.
    pub labels: RwSignal<String>,
    pub fields: Rows<FieldDraft>,
    /// The operator's own parameters.
    pub settings: StoredValue<Vec<(Parameter, RwSignal<String>)>>,
    /// Values that a file gave for no parameter. They are kept, so that the check names them.
    pub strays: RwSignal<BTreeMap<String, Setting>>,
    pub function: FunctionDraft,
}

impl TaskDraft {
    pub fn of(task: TaskSpec, parameters: Vec<Parameter>) -> Self {
        let mut values = task.parameters;
        let setting = |parameter: Parameter| {
            let text = values.remove(&parameter.name).as_ref().unwrap_or(&parameter.default).to_string();
            (parameter, RwSignal::new(text))
        };
        let settings = StoredValue::new(parameters.into_iter().map(setting).collect());
        let function = FunctionDraft::of(task.function.unwrap_or_default(), &mut values);
        Self {
            identity: RwSignal::new(task.id),
            kind: task.kind,
            after: RwSignal::new(task.after),
            columns: RwSignal::new(task.columns),
            model: RwSignal::new(or_empty(task.model)),
            embedding_model: RwSignal::new(or_empty(task.embedding_model)),
            prompt: RwSignal::new(task.prompt),
            output: RwSignal::new(or_empty(task.output)),
            labels: RwSignal::new(task.labels.join("\n")),
            fields: Rows::of(task.fields.into_iter().map(FieldDraft::of).collect()),
            settings,
            strays: RwSignal::new(values),
            function,
        }
    }

    pub fn id(self) -> String {
        self.identity.get_untracked()
    }

    pub fn with_id(self, id: String) -> Self {
        Self { identity: RwSignal::new(id), ..self }
    }

    /// What an error calls one of its fields.
    pub fn name(self, field: &str) -> String {
        format!("tasks.{}.{field}", self.id())
    }

    /// No dot comes before the parameter's name: a form would take `….key` for the pipeline's own `key`.
    pub fn setting_name(self, parameter: &Parameter) -> String {
        self.name(&format!("parameters-{}", parameter.name))
    }

    pub fn read(self) -> Result<TaskSpec> {
        let mut parameters = self.strays.get();
        for (parameter, text) in self.settings.get_value() {
            let setting = changed_setting(&parameter, &text.read());
            parameters.extend(setting.map_err(|error| error.at(&self.setting_name(&parameter)))?);
        }
        let function =
            self.function.read(&mut parameters).map_err(|error| error.at(&self.name("registered")))?;
        let labels = self.labels.get();
        Ok(TaskSpec {
            id: self.id(),
            kind: self.kind,
            after: self.after.get(),
            columns: self.columns.get(),
            model: parsed(self.model, &self.name("model"))?,
            embedding_model: parsed(self.embedding_model, &self.name("embedding_model"))?,
            prompt: self.prompt.get(),
            output: optional_text(self.output),
            labels: labels
                .lines()
                .map(str::trim)
                .filter(|label| !label.is_empty())
                .map(String::from)
                .collect(),
            fields: self.fields.items.get().into_iter().filter_map(FieldDraft::read).collect(),
            parameters,
            function,
        })
    }
}

impl PartialEq for TaskDraft {
    fn eq(&self, other: &Self) -> bool {
        self.identity == other.identity
    }
}
