//! A pipeline's run in the foreground, and its result as a file.

use std::path::{Path, PathBuf};

use assay_core::{
    Context,
    tasks::{self, Export},
};
use assay_model::{
    Error, JobId, Keyword, Money, Result,
    operations::{Backend, prelude::*},
};
use tempfile::NamedTempFile;

use crate::cli::{
    Exit,
    foreground::{self, spent},
    io,
};

#[derive(clap::Args)]
pub struct RunArguments {
    /// The most to spend, in dollars [default: 5]
    #[arg(long, value_name = "USD")]
    max_cost: Option<Money>,
    /// Calls at a time [default: 8]
    #[arg(long, value_name = "N")]
    concurrency: Option<u32>,
    /// Print the calls and the cost, and run nothing
    #[arg(long)]
    pub plan: bool,
}

/// A file that is known to be writable before anything is spent, and appears only when it is whole.
pub struct Out {
    path: PathBuf,
    draft: NamedTempFile,
}

impl RunArguments {
    pub fn options(&self, sample: Option<RowSample>, target: Option<String>) -> RunOptions {
        RunOptions { sample, target, max_cost_usd: self.max_cost, concurrency: self.concurrency }
    }
}

impl Out {
    pub fn create(path: PathBuf) -> Result<Self> {
        if path.metadata().is_ok_and(|file| !file.is_file()) || path == Path::new("-") {
            return Err(unwritable(&path, "name a plain file"));
        }
        let folder = path.parent().filter(|folder| folder != &Path::new("")).unwrap_or(Path::new("."));
        let permissions = std::os::unix::fs::PermissionsExt::from_mode(0o666);
        let draft = tempfile::Builder::new().prefix(".assay-").permissions(permissions).tempfile_in(folder);
        Ok(Self { draft: draft.map_err(|error| unwritable(&path, error.kind()))?, path })
    }

    /// In the format of its extension. Where that is the table's own, or unknown, exactly as the table is written.
    pub async fn write(self, context: &Context, run: JobId, task: String, rows: ExportRows) -> Result<()> {
        let table = context.get_pipeline_run(GetPipelineRun { id: run }).await?.table;
        let own = PathBuf::from(context.get_table(GetTable { id: table }).await?.table.name);
        let extension = self.path.extension().filter(|&extension| Some(extension) != own.extension());
        let format =
            extension.and_then(|extension| extension.to_str()?.replace("ndjson", "jsonl").parse().ok());
        let file = self.draft.reopen().map_err(|error| unwritable(&self.path, error))?;
        tasks::export(context, Export { run, task, format, rows }, file).await?;
        self.draft.persist(&self.path).map(drop).map_err(|error| unwritable(&self.path, error.error))
    }
}

pub async fn start(
    context: &Context,
    input: RunPipeline,
    estimate: &RunEstimate,
    out: Option<Out>,
) -> Result<Exit> {
    let stop = io::stop_signal()?;
    let id = context.run_pipeline(input).await?.job.id;
    let calls = |level: usize| estimate.tasks.iter().map(|task| task.calls[level]).sum::<u32>();
    let cost = estimate.cost_usd.map_or("an unknown cost".to_owned(), |[low, likely, high]| {
        format!("about {likely} ({low} to {high})")
    });
    let size = estimate.rows.map_or("an unknown number of rows".to_owned(), |rows| {
        format!("{rows} rows, about {} calls", calls(1))
    });
    io::tell(format_args!("Run {id}: {size}, {cost}, capped at {}.", estimate.cap_usd));
    run_in_foreground(context, id, stop, out).await
}

pub async fn run_in_foreground(
    context: &Context,
    id: JobId,
    stop: impl Future<Output = ()>,
    out: Option<Out>,
) -> Result<Exit> {
    let progress = async || {
        let PipelineRun { job, steps, .. } = context.get_pipeline_run(GetPipelineRun { id }).await?;
        let step = steps.iter().find(|step| !step.state.is_finished()).or(steps.last());
        let step = step.map(|step| {
            format!("{}: {} of about {} calls", step.task, step.spending.calls, step.expected_calls)
        });
        Ok(format!("{}, {} spent", step.unwrap_or_default(), spent(&job)))
    };
    foreground::run(context, id, stop, foreground::show_progress(progress)).await?;
    let run = context.get_pipeline_run(GetPipelineRun { id }).await?;
    io::print_job(&run.job, &run)?;
    let exit = conclude(context, &run).await?;

    let option = out.as_ref().map(|out| format!(" --out {}", out.path.display())).unwrap_or_default();
    if run.job.can_resume() {
        io::tell(format_args!("`assay resume {id}{option}` runs the rest."));
    }
    if let Some((out, last)) = out.zip(run.steps.last().filter(|last| last.result.is_some())) {
        out.write(context, id, last.task.clone(), ExportRows::Input).await?;
    }
    Ok(exit)
}

async fn conclude(
    context: &Context,
    PipelineRun { job, steps, input_note, .. }: &PipelineRun,
) -> Result<Exit> {
    input_note.iter().for_each(io::tell);
    for Step { task, state, spending, result, .. } in steps {
        let mut facts = Vec::from_iter(result.as_ref().map(|result| format!("{} rows", result.rows)));
        let StepResult { unchecked_rows, unshown_rows, clusters, .. } = result.clone().unwrap_or_default();
        facts.extend(clusters.map(|(clusters, rows)| format!("{rows} of them in {clusters} clusters")));
        let counts = [
            (unchecked_rows, "unchecked"),
            (spending.calls, "calls"),
            (spending.reused, "saved judgments reused"),
        ];
        facts.extend(
            counts.iter().filter(|(count, _)| *count > 0).map(|(count, noun)| format!("{count} {noun}")),
        );
        facts.insert(
            0,
            format!(
                "{}{}",
                state.label().to_lowercase(),
                if spending.simulated { " (simulated)" } else { "" }
            ),
        );
        io::tell(format_args!("{task}: {}.", facts.join(", ")));
        if unshown_rows > 0 {
            io::tell(format_args!(
                "{unshown_rows} rows had no likely partner, and the model never saw them. An embedding model finds duplicates that share no words."
            ));
        }
        if spending.incomplete_calls > 0 {
            let failed = ListJudgments {
                run: job.id,
                task: task.clone(),
                key: None,
                incomplete_only: true,
                after: None,
            };
            let cause = context
                .list_judgments(failed)
                .await?
                .judgments
                .into_iter()
                .find_map(|judgment| judgment.error);
            io::tell(format_args!(
                "{} calls gave no valid answer. Of the first, {}.",
                spending.incomplete_calls,
                cause.unwrap_or_default()
            ));
        }
    }
    io::tell(format_args!("{}. Spent: {}.", job.state.label(), spent(job)));
    job.message.iter().for_each(io::tell);
    Ok(match job.state {
        JobState::Cancelled => Exit::Cancelled,
        JobState::Completed if steps.iter().all(|step| step.state != StepState::Incomplete) => Exit::Done,
        JobState::Completed => {
            io::tell("Some rows are unchecked. A new run asks only about those.");
            Exit::ExecutionFailed
        }
        _ => Exit::ExecutionFailed,
    })
}

fn unwritable(path: &Path, cause: impl std::fmt::Display) -> Error {
    Error::invalid(format!("cannot write {}: {cause}", path.display()))
}
