//! The Planner's answer, and the pipeline that it stands for.

use assay_model::{
    Keyword,
    providers::ModelRef,
    tasks::{
        DataTable, FieldSpec, FieldType, Function, FunctionRole, GroupSpec, Operator, PipelineSpec,
        ProposePipeline, TaskSpec,
    },
};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::tasks::{
    frame::unused_name,
    graph::{find_column, predecessors},
    judge::object,
};

#[derive(Deserialize)]
pub struct Draft {
    #[serde(default)]
    name: String,
    #[serde(default)]
    pub explanation: String,
    tasks: Vec<DraftTask>,
}

#[derive(Deserialize)]
struct DraftTask {
    kind: Operator,
    #[serde(default)]
    id: String,
    #[serde(default)]
    columns: Vec<String>,
    #[serde(default)]
    prompt: String,
    #[serde(default)]
    labels: Vec<String>,
    #[serde(default)]
    fields: Vec<FieldSpec>,
    #[serde(default)]
    code: String,
}

pub fn schema() -> Value {
    let (text, list) =
        (json!({ "type": "string" }), |items: &Value| json!({ "type": "array", "items": items }));
    let field = object([
        ("name", text.clone()),
        ("type", json!({ "type": "string", "enum": FieldType::ALL })),
        ("about", text.clone()),
    ]);
    let task = object([
        ("id", text.clone()),
        ("kind", json!({ "type": "string", "enum": Operator::ALL })),
        ("columns", list(&text)),
        ("prompt", text.clone()),
        ("labels", list(&text)),
        ("fields", list(&field)),
        ("code", text.clone()),
    ]);
    object([("name", text.clone()), ("explanation", text), ("tasks", list(&task))])
}

impl Draft {
    /// Leaves out what a kind does not take. `allowed` are the only columns that the user lets a model see.
    pub fn into_spec(
        self,
        table: &DataTable,
        input: &ProposePipeline,
        allowed: Option<&[String]>,
    ) -> PipelineSpec {
        let mut tasks: Vec<TaskSpec> = Vec::new();
        for task in self.tasks {
            let mut task = task.into_spec(
                &input.model,
                &input.goal,
                &Vec::from_iter(tasks.iter().map(|task| task.id.clone())),
            );
            task.after.extend(tasks.last().map(|before| before.id.clone()));
            if let Some(allowed) = allowed.filter(|_| task.kind.is_semantic()) {
                task.columns.retain(|name| {
                    find_column(allowed, name).is_ok() || find_column(&table.columns, name).is_err()
                });
                if task.columns.is_empty() {
                    task.columns = allowed.to_vec();
                }
            }
            tasks.push(task);
        }
        let name = if self.name.trim().is_empty() { table.name.clone() } else { self.name };
        let mut spec =
            PipelineSpec { name, table: Some(table.id), key: input.key.clone(), tasks, groups: Vec::new() };
        let groups = spec.tasks.iter().filter(|task| task.kind.is_semantic()).map(|task| GroupSpec {
            id: task.id.clone(),
            name: format!("{}: {}", task.kind.label(), task.id),
            task: task.id.clone(),
            predecessors: predecessors(&spec, &task.id),
        });
        spec.groups = groups.collect();
        spec
    }
}

impl DraftTask {
    fn into_spec(self, model: &ModelRef, goal: &str, taken: &[String]) -> TaskSpec {
        let (kind, words) =
            (self.kind, self.id.split(|sign: char| !sign.is_ascii_alphanumeric() && sign != '_'));
        let id: String =
            Vec::from_iter(words.filter(|word| !word.is_empty())).join("-").chars().take(40).collect();
        let mut task =
            TaskSpec::new(&unused_name(if id.is_empty() { kind.as_str() } else { &id }, taken), kind);
        match kind.function_role() {
            Some(FunctionRole::Filter | FunctionRole::Derive) => {
                task.function = Some(Function { code: self.code, parameters: Vec::new() })
            }
            _ => task.columns = self.columns,
        }
        if kind.is_semantic() {
            (task.model, task.prompt) = (
                Some(model.clone()),
                if self.prompt.trim().is_empty() { goal.to_owned() } else { self.prompt },
            );
        }
        match kind {
            Operator::SemClassify => task.labels = self.labels,
            Operator::SemMap => task.fields = self.fields,
            _ => {}
        }
        task
    }
}
