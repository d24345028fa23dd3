//! `assay cluster`, `assay table` and `assay pipeline`.

mod pipelines;
mod running;
mod tables;

use std::path::PathBuf;

use assay_core::Context;
use assay_model::{
    Error, Result,
    operations::{Backend, prelude::*},
};

use self::running::RunArguments;
use super::{Exit, io};

pub use running::{Out, run_in_foreground};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Find the duplicates in a table
    Cluster(Cluster),
    /// Manage tables and connectors
    #[command(subcommand)]
    Table(tables::Command),
    /// Write, run and inspect task pipelines
    #[command(subcommand)]
    Pipeline(pipelines::Command),
}

#[derive(clap::Args)]
pub struct Cluster {
    /// CSV, TSV, JSON, JSON Lines or xlsx; - for stdin
    table: PathBuf,
    /// What makes two rows the same
    #[arg(long, value_name = "TEXT")]
    instruction: String,
    #[arg(long)]
    model: ModelRef,
    /// Gets the table's columns, then `cluster` and `status`
    #[arg(long, value_name = "FILE", required_unless_present = "plan")]
    out: Option<PathBuf>,
    /// Names the rows, and never goes to the model [default: a column `key`, `id` or `uuid` whose values all differ]
    #[arg(long, value_name = "COLUMN")]
    key: Option<String>,
    /// The columns that the model sees [default: all but the key]
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    columns: Vec<String>,
    /// Also finds candidates by meaning
    #[arg(long, value_name = "MODEL")]
    embedding_model: Option<ModelRef>,
    #[command(flatten)]
    run: RunArguments,
}

impl Command {
    pub async fn run(self, context: &Context) -> Result<Exit> {
        match self {
            Self::Cluster(cluster) => cluster.run(context).await,
            Self::Table(command) => command.run(context).await,
            Self::Pipeline(command) => command.run(context).await,
        }
    }
}

impl Cluster {
    async fn run(self, context: &Context) -> Result<Exit> {
        let source = self.table.canonicalize().ok();
        if source.is_some() && self.out.as_ref().and_then(|out| out.canonicalize().ok()) == source {
            return Err(Error::invalid("--out is the table itself; name another file"));
        }
        let out = self.out.filter(|_| !self.run.plan).map(Out::create).transpose()?;
        let table = tables::add(context, &self.table).await?;
        let is_shown = |key: &String| {
            self.columns.iter().any(|column| column.eq_ignore_ascii_case(key)) || table.columns.len() == 1
        };
        let key = self.key.or(table.suggested_key.clone().filter(|key| !is_shown(key)));
        let mut spec = PipelineSpec::for_duplicates(&table, key, self.columns, self.instruction, self.model);
        spec.tasks[0].embedding_model = self.embedding_model;

        // Nothing stays of a table that is not run.
        let options = self.run.options(None, None);
        match context.estimate_run(EstimateRun { spec: spec.clone(), options: options.clone() }).await {
            Ok(estimate) if !self.run.plan && estimate.refusal.is_none() => {
                let id = context.create_pipeline(CreatePipeline { spec }).await?.id;
                running::start(context, RunPipeline { id, version: None, options }, &estimate, out).await
            }
            estimate => {
                context.delete_table(DeleteTable { id: table.id }).await?;
                match estimate? {
                    RunEstimate { refusal: Some(refusal), .. } if !self.run.plan => {
                        Err(Error::invalid(refusal))
                    }
                    estimate => io::print(&estimate),
                }
            }
        }
    }
}
