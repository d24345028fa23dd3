//! Runs of a pipeline. A run is a job, whose `done` and `total` count its steps.

use super::{Operator, PipelineSpec};
use crate::{JobId, Money, PipelineId, TableId, jobs::Job, providers::ModelRef};

keywords! {
    pub enum StepState as "step state" {
        Waiting = "waiting", "Waiting";
        Running = "running", "Running";
        Completed = "completed", "Completed";
        /// It ran to its end, but some calls gave no valid answer. A new run asks only about what they left.
        Incomplete = "incomplete", "Incomplete";
        /// It ran to its end and left no rows.
        Depleted = "depleted", "Depleted";
        /// Its run stopped first. Resume goes on with it.
        Stopped = "stopped", "Stopped";
    }
}

inputs! {
    #[derive(Copy)]
    pub struct RowSample {
        pub size: u32,
        pub seed: u32,
    }
}

records! {
    pub struct PipelineRun {
        pub job: Job,
        pub pipeline: PipelineId,
        pub version: u32,
        pub table: TableId,
        /// `None` for the whole table.
        pub sample: Option<RowSample>,
        pub target: Option<String>,
        /// `None` until they are read.
        pub input_rows: Option<u32>,
        /// Where a connector could not draw from all of its rows.
        pub input_note: Option<String>,
        /// In dependency order.
        pub steps: Vec<Step>,
    }

    /// One task in one run.
    pub struct Step {
        pub task: String,
        pub kind: Operator,
        pub state: StepState,
        pub prompt_revision: Option<u32>,
        pub rows_in: Option<u32>,
        /// About how many calls it will make, if none is saved.
        pub expected_calls: u32,
        pub spending: StepSpending,
        /// A stopped step has one too, unless its process died.
        pub result: Option<StepResult>,
    }

    #[derive(Default)]
    pub struct StepSpending {
        /// Made in this run, whatever came of them.
        pub calls: u32,
        /// Of those, the ones without a valid answer.
        pub incomplete_calls: u32,
        /// Saved judgments that it used at no cost.
        pub reused: u32,
        /// The known costs.
        pub cost_usd: Money,
        pub unpriced_calls: u32,
        pub input_tokens: u64,
        pub output_tokens: u64,
        pub simulated: bool,
    }

    #[derive(Default)]
    pub struct StepResult {
        pub columns: Vec<String>,
        pub rows: u32,
        /// Rows whose work is unfinished, here or in an earlier step.
        pub unchecked_rows: u32,
        /// Of SemCluster: the clusters of two rows or more, and the rows in them.
        pub clusters: Option<(u32, u32)>,
        /// Of SemCluster: rows that read as unique without the model having seen them, since no other row is like them in words.
        pub unshown_rows: u32,
        /// Of an index: its pairs, and how many of them the gate let through.
        pub candidates: Option<(u64, u64)>,
        /// The same for the same rows.
        pub digest: String,
    }

    /// From the tasks' shapes and the models' prices. Filters are taken to keep every row, and no judgment to be saved.
    pub struct RunEstimate {
        /// `None` where a connector does not say, and then nothing else is known either.
        pub rows: Option<u32>,
        pub tasks: Vec<TaskEstimate>,
        /// Low, likely and high. `None` if a model has no price.
        pub cost_usd: Option<[Money; 3]>,
        pub cap_usd: Money,
        /// Why it cannot start as it is.
        pub refusal: Option<String>,
    }

    pub struct TaskEstimate {
        pub task: String,
        pub model: ModelRef,
        /// Low, likely and high.
        pub calls: [u32; 3],
        pub cost_usd: Option<[Money; 3]>,
    }
}

inputs! {
    #[derive(Default)]
    pub struct RunOptions {
        pub sample: Option<RowSample>,
        /// Runs this task and those that it depends on. Without it, all.
        pub target: Option<String>,
        pub max_cost_usd: Option<Money>,
        /// Calls at a time, within the provider's own limits: 8 unless given.
        pub concurrency: Option<u32>,
    }

    pub struct EstimateRun {
        pub spec: PipelineSpec,
        #[serde(default)]
        pub options: RunOptions,
    }

    pub struct RunPipeline {
        pub id: PipelineId,
        /// The latest unless given.
        pub version: Option<u32>,
        #[serde(default)]
        pub options: RunOptions,
    }

    pub struct GetPipelineRun {
        pub id: JobId,
    }

    pub struct DeletePipelineRun {
        pub id: JobId,
    }
}

impl StepState {
    pub fn is_finished(self) -> bool {
        matches!(self, Self::Completed | Self::Incomplete | Self::Depleted)
    }
}
