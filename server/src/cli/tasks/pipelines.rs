//! `assay pipeline`.

use std::path::{Path, PathBuf};

use assay_core::Context;
use assay_model::{
    Error, JobId, JudgmentId, Money, PipelineId, Result, TableId,
    operations::{Backend, prelude::*},
};

use super::{
    running::{self, Out, RunArguments},
    tables,
};
use crate::cli::{
    Exit,
    io::{self, Confirm, print},
};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Create a draft from a TOML file
    Create {
        file: PathBuf,
        /// A table's ID, or a file to store, in place of the TOML's own `table`
        #[arg(long, value_name = "ID|FILE")]
        table: Option<String>,
    },
    /// Have a model draft a pipeline, and print it as TOML. Nothing is stored
    Propose {
        table: TableId,
        #[arg(long, value_name = "TEXT")]
        goal: String,
        #[arg(long)]
        model: ModelRef,
        #[arg(long, value_name = "COLUMN")]
        key: Option<String>,
        /// The columns that models may see [default: all but the key]
        #[arg(long, value_name = "A,B", value_delimiter = ',')]
        columns: Vec<String>,
        #[arg(long, value_name = "USD")]
        max_cost: Option<Money>,
    },
    /// List pipelines, newest first
    List,
    /// Show a version with its tasks' states and its runs
    Show {
        id: PipelineId,
        #[arg(long, value_name = "N")]
        version: Option<u32>,
        /// Print only its file
        #[arg(long)]
        toml: bool,
    },
    /// Replace the draft with a TOML file
    Save { id: PipelineId, file: PathBuf },
    /// Freeze the draft
    Declare { id: PipelineId },
    /// Start a draft from a declared version
    NewVersion {
        id: PipelineId,
        /// [default: the latest]
        #[arg(long, value_name = "N")]
        from: Option<u32>,
    },
    /// Delete a pipeline, with its versions and runs
    Delete {
        id: PipelineId,
        #[command(flatten)]
        confirm: Confirm,
    },
    /// List the kinds of task, with their parameters and built-in gates
    Operators,
    /// Run a version, on a sample or in full
    Run {
        id: PipelineId,
        #[arg(long, value_name = "N")]
        version: Option<u32>,
        /// Draw so many rows
        #[arg(long, value_name = "ROWS")]
        sample: Option<u32>,
        #[arg(long, default_value_t = 1, requires = "sample")]
        seed: u32,
        /// Run only this task and those that it depends on
        #[arg(long, value_name = "TASK")]
        to: Option<String>,
        /// The file for the last task's result
        #[arg(long, value_name = "FILE")]
        out: Option<PathBuf>,
        #[command(flatten)]
        run: RunArguments,
    },
    /// Show a run with its steps
    Status { run: JobId },
    /// Show a page of a step's rows
    Results {
        #[command(flatten)]
        step: StepArguments,
        #[arg(long, value_name = "TEXT")]
        search: Option<String>,
        /// matched, unique, done or unchecked
        #[arg(long)]
        status: Option<RowStatus>,
        #[arg(long, default_value_t = 0)]
        offset: u32,
    },
    /// Write a step's rows to a file, in the format of its extension
    Export {
        #[command(flatten)]
        step: StepArguments,
        #[arg(long, value_name = "FILE")]
        out: PathBuf,
        /// input: the table's own rows with the added columns; output: the rows as the task left them
        #[arg(long, default_value = "input")]
        rows: ExportRows,
    },
    /// Say why two rows were merged or left apart
    Why {
        #[command(flatten)]
        step: StepArguments,
        left: String,
        right: String,
    },
    /// List a step's calls, with their hands and answers
    Judgments {
        #[command(flatten)]
        step: StepArguments,
        /// Only the hands that held this row
        #[arg(long)]
        key: Option<String>,
        /// Only those without a valid answer
        #[arg(long)]
        incomplete: bool,
        /// The `next` of the page before
        #[arg(long, value_name = "ID")]
        after: Option<JudgmentId>,
    },
    /// Delete a run, and the judgments that only it uses
    DeleteRun {
        run: JobId,
        #[command(flatten)]
        confirm: Confirm,
    },
}

#[derive(clap::Args)]
pub struct StepArguments {
    run: JobId,
    /// [default: the run's last]
    #[arg(long)]
    task: Option<String>,
}

impl Command {
    pub async fn run(self, context: &Context) -> Result<Exit> {
        let get = |id, version| context.get_pipeline(GetPipeline { id, version });
        match self {
            Self::Create { file, table } => create(context, read(context, &file).await?, table).await,
            Self::Propose { table, goal, model, key, columns, max_cost } => {
                let key = key.or(context.get_table(GetTable { id: table }).await?.table.suggested_key);
                let draft = context
                    .propose_pipeline(ProposePipeline {
                        table,
                        key,
                        columns,
                        goal,
                        model,
                        max_cost_usd: max_cost,
                    })
                    .await?;
                io::print_text(&context.write_pipeline_file(WritePipelineFile { spec: draft.spec }).await?)?;
                let cost = draft.cost_usd.map_or("an unknown amount".to_owned(), |cost| cost.to_string());
                io::tell(format_args!(
                    "{}\nSpent{}: {cost}.",
                    draft.explanation,
                    if draft.simulated { " (simulated)" } else { "" }
                ));
                draft
                    .problem
                    .map_or(Ok(Exit::Done), |problem| Err(placed(problem).within("the draft needs editing")))
            }
            Self::List => print(&context.list_pipelines(ListPipelines {}).await?),
            Self::Show { id, version, toml: false } => print(&get(id, version).await?),
            Self::Show { id, version, toml: true } => io::print_text(
                &context
                    .write_pipeline_file(WritePipelineFile { spec: get(id, version).await?.spec })
                    .await?,
            ),
            Self::Save { id, file } => {
                let (spec, Pipeline { revision, table, .. }) =
                    (read(context, &file).await?, get(id, None).await?);
                let spec = PipelineSpec { table: spec.table.or(Some(table.id)), ..spec };
                print(&context.save_pipeline(SavePipeline { id, revision, spec }).await.map_err(placed)?)
            }
            Self::Declare { id } => print(
                &context
                    .declare_pipeline(DeclarePipeline { id, revision: get(id, None).await?.revision })
                    .await?,
            ),
            Self::NewVersion { id, from } => {
                print(&context.start_version(StartVersion { id, from: get(id, from).await?.version }).await?)
            }
            Self::Delete { id, confirm } => {
                confirm.delete("pipeline", id, context.delete_pipeline(DeletePipeline { id })).await
            }
            Self::Operators => print(&context.list_operators(ListOperators {}).await?),
            Self::Run { id, version, sample, seed, to, out, run } => {
                let options = run.options(sample.map(|size| RowSample { size, seed }), to);
                let estimate = EstimateRun { spec: get(id, version).await?.spec, options: options.clone() };
                match context.estimate_run(estimate).await.map_err(placed)? {
                    estimate if run.plan => print(&estimate),
                    estimate => {
                        running::start(
                            context,
                            RunPipeline { id, version, options },
                            &estimate,
                            out.map(Out::create).transpose()?,
                        )
                        .await
                    }
                }
            }
            Self::Status { run } => print(&context.get_pipeline_run(GetPipelineRun { id: run }).await?),
            Self::Results { step, search, status, offset } => {
                let (run, task) = step.resolve(context).await?;
                print(&context.get_results(GetResults { run, task, search, status, offset }).await?)
            }
            Self::Export { step, out, rows } => {
                let (run, task) = step.resolve(context).await?;
                Out::create(out.clone())?.write(context, run, task, rows).await?;
                print(&serde_json::json!({ "out": out.to_string_lossy() }))
            }
            Self::Why { step, left, right } => {
                let (run, task) = step.resolve(context).await?;
                print(&context.explain_pair(ExplainPair { run, task, left, right }).await?)
            }
            Self::Judgments { step, key, incomplete, after } => {
                let (run, task) = step.resolve(context).await?;
                print(
                    &context
                        .list_judgments(ListJudgments { run, task, key, incomplete_only: incomplete, after })
                        .await?,
                )
            }
            Self::DeleteRun { run, confirm } => {
                confirm.delete("run", run, context.delete_pipeline_run(DeletePipelineRun { id: run })).await
            }
        }
    }
}

impl StepArguments {
    async fn resolve(self, context: &Context) -> Result<(JobId, String)> {
        let last = context
            .get_pipeline_run(GetPipelineRun { id: self.run })
            .await?
            .steps
            .pop()
            .map(|step| step.task);
        Ok((self.run, self.task.or(last).unwrap_or_default()))
    }
}

async fn read(context: &Context, file: &Path) -> Result<PipelineSpec> {
    context
        .read_pipeline_file(ReadPipelineFile { toml: io::read(file)? })
        .await
        .map_err(|error| error.within(io::name_of(file)))
}

async fn create(context: &Context, spec: PipelineSpec, table: Option<String>) -> Result<Exit> {
    let (table, added) = match table.map(|table| table.parse().map_err(|_| table)) {
        None => (spec.table, None),
        Some(Ok(id)) => (Some(id), None),
        Some(Err(file)) => {
            tables::add(context, Path::new(&file)).await.map(|table| (Some(table.id), Some(table.id)))?
        }
    };
    let created = context.create_pipeline(CreatePipeline { spec: PipelineSpec { table, ..spec } }).await;
    if let Some(id) = added.filter(|_| created.is_err()) {
        context.delete_table(DeleteTable { id }).await?;
    }
    print(&created.map_err(placed)?)
}

/// A form shows an error beside its field. Here, it must say where it is.
fn placed(error: Error) -> Error {
    match error.field.clone().filter(|field| field.starts_with("tasks.")) {
        Some(field) => error.within(field),
        None => error,
    }
}
