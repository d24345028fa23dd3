//! Pipelines: versions of a graph of tasks. An error's `field` is `tasks.ID.FIELD` where one task is at fault.

use std::collections::BTreeMap;

use super::{DataTable, Function, Operator, PipelineRun, Setting, Step};
use crate::{JobId, Money, PipelineId, TableId, Timestamp, jobs::JobState, providers::ModelRef};

pub const MAX_TASKS: usize = 50;

keywords! {
    pub enum FieldType as "field type" {
        Text = "text", "Text";
        Number = "number", "Number";
        Integer = "integer", "Whole number";
        Boolean = "boolean", "Yes or no";
        List = "list", "List of texts";
    }
}

inputs! {
    /// Also the shape of a pipeline's TOML file.
    pub struct PipelineSpec {
        pub name: String,
        /// Only a file may leave it out.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub table: Option<TableId>,
        /// The column that names each row, and never goes to a model. Without it, rows are numbered.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub key: Option<String>,
        pub tasks: Vec<TaskSpec>,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        pub groups: Vec<GroupSpec>,
    }

    pub struct TaskSpec {
        /// Letters, digits, `-` and `_`.
        pub id: String,
        pub kind: Operator,
        /// The tasks whose rows it reads; none for the table's. Several are joined by key.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        pub after: Vec<String>,
        /// The columns that it cleans, keeps, compares or shows to the model. None means all but the key.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        pub columns: Vec<String>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub model: Option<ModelRef>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub embedding_model: Option<ModelRef>,
        #[serde(default, skip_serializing_if = "String::is_empty")]
        pub prompt: String,
        /// See [`Operator::default_output`].
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub output: Option<String>,
        /// What SemClassify chooses from.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        pub labels: Vec<String>,
        /// What SemMap extracts, each into a column.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        pub fields: Vec<FieldSpec>,
        /// Values for the operator's parameters and the function's. The rest have their defaults.
        #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
        pub parameters: BTreeMap<String, Setting>,
        /// See [`Operator::function_role`].
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub function: Option<Function>,
    }

    pub struct FieldSpec {
        pub name: String,
        #[serde(rename = "type")]
        pub kind: FieldType,
        #[serde(default, skip_serializing_if = "String::is_empty")]
        pub about: String,
    }

    /// A semantic task, with the deterministic tasks that serve only to prepare its rows.
    pub struct GroupSpec {
        pub id: String,
        pub name: String,
        pub task: String,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        pub predecessors: Vec<String>,
    }
}

records! {
    pub struct PipelineListing {
        pub id: PipelineId,
        pub name: String,
        pub table: TableId,
        pub table_name: String,
        /// Of any version.
        pub latest_run: Option<(JobId, JobState)>,
        /// It is what [`PipelineSpec::for_duplicates`] makes.
        pub finds_duplicates: bool,
        pub version: u32,
        pub is_declared: bool,
        pub operators: Vec<Operator>,
        pub created_by: String,
        pub created_at: Timestamp,
    }

    /// One version of a pipeline.
    pub struct Pipeline {
        pub id: PipelineId,
        pub version: u32,
        /// Only the latest version can be a draft.
        pub latest_version: u32,
        pub is_declared: bool,
        pub revision: u32,
        pub spec: PipelineSpec,
        pub table: DataTable,
        /// In dependency order.
        pub tasks: Vec<TaskStatus>,
        /// Every revision of every task's prompt, in all versions.
        pub prompts: Vec<PromptRevision>,
        /// This version's, newest first.
        pub runs: Vec<PipelineRun>,
    }

    pub struct TaskStatus {
        pub id: String,
        pub prompt_revision: Option<u32>,
        /// From the latest run that included it.
        pub latest: Option<(JobId, Step)>,
        /// Why that result no longer holds, as a sentence.
        pub outdated: Option<String>,
    }

    pub struct PromptRevision {
        pub task: String,
        pub revision: u32,
        pub text: String,
        pub created_at: Timestamp,
    }

    /// What an editor needs to know of a draft, which may be unfinished.
    pub struct PipelineCheck {
        /// The columns that each task reads from, as far as they can be told.
        pub columns: BTreeMap<String, Vec<String>>,
        /// The first reason that it could not be saved.
        pub problem: Option<crate::Error>,
    }

    /// Nothing is stored until `create_pipeline` is given `spec`.
    pub struct PlannerDraft {
        pub spec: PipelineSpec,
        pub explanation: String,
        /// What is still wrong with it, after the model had one chance to mend it.
        pub problem: Option<crate::Error>,
        pub cost_usd: Option<Money>,
        pub simulated: bool,
    }
}

inputs! {
    pub struct ListPipelines {}

    pub struct GetPipeline {
        pub id: PipelineId,
        /// The latest unless given.
        pub version: Option<u32>,
    }

    pub struct CheckPipeline {
        pub spec: PipelineSpec,
    }

    pub struct CreatePipeline {
        pub spec: PipelineSpec,
    }

    pub struct SavePipeline {
        pub id: PipelineId,
        pub revision: u32,
        pub spec: PipelineSpec,
    }

    pub struct DeclarePipeline {
        pub id: PipelineId,
        pub revision: u32,
    }

    pub struct StartVersion {
        pub id: PipelineId,
        /// The declared version that the new draft copies.
        pub from: u32,
    }

    pub struct DeletePipeline {
        pub id: PipelineId,
    }

    pub struct ReadPipelineFile {
        pub toml: String,
    }

    pub struct WritePipelineFile {
        pub spec: PipelineSpec,
    }

    /// Makes one call, or two if the first draft is invalid. The model is shown 20 rows.
    pub struct ProposePipeline {
        pub table: TableId,
        pub key: Option<String>,
        /// The columns that it is shown. None means all but the key.
        #[serde(default)]
        pub columns: Vec<String>,
        pub goal: String,
        /// It plans, and the draft's tasks use it.
        pub model: ModelRef,
        pub max_cost_usd: Option<Money>,
    }
}

impl TaskSpec {
    pub fn new(id: &str, kind: Operator) -> Self {
        Self {
            id: id.to_owned(),
            kind,
            after: Vec::new(),
            columns: Vec::new(),
            model: None,
            embedding_model: None,
            prompt: String::new(),
            output: None,
            labels: Vec::new(),
            fields: Vec::new(),
            parameters: BTreeMap::new(),
            function: None,
        }
    }
}

impl PipelineSpec {
    /// The ID of the one task that finds duplicates.
    pub const DUPLICATES: &str = "duplicates";

    pub fn for_duplicates(
        table: &DataTable,
        key: Option<String>,
        columns: Vec<String>,
        instruction: String,
        model: ModelRef,
    ) -> Self {
        let task = TaskSpec::new(Self::DUPLICATES, Operator::SemCluster);
        Self {
            name: format!("Duplicates in {}", table.name).chars().take(200).collect(),
            table: Some(table.id),
            key,
            tasks: vec![TaskSpec { columns, prompt: instruction, model: Some(model), ..task }],
            groups: Vec::new(),
        }
    }

    pub fn task(&self, id: &str) -> Option<&TaskSpec> {
        self.tasks.iter().find(|task| task.id == id)
    }
}
