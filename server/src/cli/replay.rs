//! Running replays in the foreground, and reading them afterwards.

use std::path::PathBuf;

use assay_core::Context;
use assay_model::{
    Error, ExperimentId, JobId, Keyword, Money, Result, RunId,
    operations::{Backend, prelude::*},
};

use super::{
    Exit,
    foreground::{self, spent},
    io::{self, print},
    tasks,
};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Replay candidates × scenarios × repeats
    Run(Start),
    /// Run what is left of a stopped batch or pipeline's run
    Resume {
        batch: JobId,
        /// For a pipeline's run: the file for its last task's result
        #[arg(long, value_name = "FILE")]
        out: Option<PathBuf>,
        /// A new cap for the whole job, in dollars
        #[arg(long, value_name = "USD")]
        max_cost: Option<Money>,
    },
    /// Cancel a batch, a dispatch or a pipeline's run, whichever process runs it
    Cancel { job: JobId },
    /// List an experiment's batches, newest first
    History {
        experiment: ExperimentId,
        /// The `next` of the page before
        #[arg(long, value_name = "ID")]
        before: Option<JobId>,
    },
    /// Show a batch with its runs
    ShowBatch { batch: JobId },
    /// Show a run with its request, response and checks
    ShowRun { run: RunId },
}

#[derive(clap::Args)]
pub struct Start {
    experiment: ExperimentId,
    /// A candidate's ID, or baseline [default: all]
    #[arg(long, num_args = 1.., value_name = "ID")]
    candidate: Option<Vec<CandidateRef>>,
    /// A scenario's ID, or original [default: all, or original where there is none]
    #[arg(long, num_args = 1.., value_name = "ID")]
    scenario: Option<Vec<ScenarioRef>>,
    /// Leave out the baseline, which otherwise always runs
    #[arg(long)]
    no_baseline: bool,
    /// [default: 1]
    #[arg(long, value_name = "N")]
    repeats: Option<u32>,
    /// Call the request's own model at this provider [default: the only provider]
    #[arg(long, value_name = "NAME", conflicts_with = "model")]
    provider: Option<String>,
    /// Call this model: PROVIDER:MODEL
    #[arg(long)]
    model: Option<ModelRef>,
    /// The model that judges rubrics [default: the replayed model]
    #[arg(long, value_name = "MODEL")]
    judge: Option<ModelRef>,
    /// Calls in flight [default: 8]
    #[arg(long, value_name = "N")]
    concurrency: Option<u32>,
    /// The spending cap, in dollars [default: 5]
    #[arg(long, value_name = "USD")]
    max_cost: Option<Money>,
    /// Print the calls and their estimated cost, and send nothing
    #[arg(long)]
    dry_run: bool,
}

impl Command {
    pub(super) async fn run(self, context: &Context) -> Result<Exit> {
        match self {
            Self::Run(start) => start.run(context).await,
            Self::Resume { batch: id, max_cost, out } => {
                let (stop, kind) = (io::stop_signal()?, context.get_job(GetJob { id }).await?.kind);
                let out = match out {
                    Some(_) if kind != JobKind::Pipeline => {
                        return Err(Error::invalid("--out is only for a pipeline's run"));
                    }
                    out => out.map(tasks::Out::create).transpose()?,
                };
                context.resume_job(ResumeJob { id, max_cost_usd: max_cost }).await?;
                if kind == JobKind::Pipeline {
                    return tasks::run_in_foreground(context, id, stop, out).await;
                }
                run_in_foreground(context, id, stop).await
            }
            Self::Cancel { job: id } => print(&context.cancel_job(CancelJob { id }).await?),
            Self::History { experiment, before } => {
                print(&context.list_batches(ListBatches { experiment, before }).await?)
            }
            Self::ShowBatch { batch } => print_batch(context, batch).await.map(|_| Exit::Done),
            Self::ShowRun { run: id } => print(&context.get_run(GetRun { id }).await?),
        }
    }
}

impl Start {
    async fn run(self, context: &Context) -> Result<Exit> {
        let replay = Replay {
            experiment: self.experiment,
            candidates: self.candidate,
            scenarios: self.scenario,
            skip_baseline: self.no_baseline,
            repeats: self.repeats,
            model: self.model,
            provider: self.provider,
            judge: self.judge,
            concurrency: self.concurrency,
            max_cost_usd: self.max_cost,
        };
        let plan = context.plan_replay(PlanReplay(replay.clone())).await?;
        if self.dry_run {
            return print(&plan);
        }
        context.allow_changes_to(replay.experiment)?;
        announce(&plan);
        let stop = io::stop_signal()?;
        let batch = context.start_replay(StartReplay(replay)).await?;
        run_in_foreground(context, batch.job.id, stop).await
    }
}

fn announce(plan: &ReplayPlan) {
    let ReplayPlan { runs, judge_calls, model, cap_usd, .. } = plan;
    let runs = if *runs == 1 { "1 run".to_owned() } else { format!("{runs} runs") };
    let judged = if *judge_calls > 0 { format!(" (calls to judges: {judge_calls})") } else { String::new() };
    let cost = match &plan.estimate {
        None => "unknown".to_owned(),
        Some(cost) if cost.low_usd == cost.high_usd => cost.low_usd.to_string(),
        Some(cost) => format!("{} to {}", cost.low_usd, cost.high_usd),
    };
    io::tell(format_args!("{runs} on {model}{judged}. Estimated cost: {cost}. Cap: {cap_usd}."));
    let basis = plan.estimate.iter().filter(|cost| cost.low_usd != cost.high_usd).map(|cost| &cost.basis);
    basis.chain(&plan.notes).for_each(|note| io::tell(format_args!("note: {note}")));
}

async fn run_in_foreground(context: &Context, id: JobId, stop: impl Future<Output = ()>) -> Result<Exit> {
    let progress = async || {
        let job = context.get_job(GetJob { id }).await?;
        Ok(format!("{} of {} runs, {} spent", job.done, job.total, spent(&job)))
    };
    foreground::run(context, id, stop, foreground::show_progress(progress)).await?;
    let batch = print_batch(context, id).await?;
    Ok(conclude(&batch))
}

async fn print_batch(context: &Context, id: JobId) -> Result<Batch> {
    #[derive(serde::Serialize)]
    struct Report<'a> {
        #[serde(flatten)]
        batch: &'a Batch,
        runs: &'a [RunListing],
    }

    let batch = context.get_batch(GetBatch { id }).await?;
    let (mut runs, mut from) = (Vec::new(), Some(0));
    while from.is_some() {
        let page = context.list_runs(ListRuns { batch: id, from }).await?;
        runs.extend(page.runs);
        from = page.next;
    }
    io::print_job(&batch.job, &Report { batch: &batch, runs: &runs })?;
    if let Some(error) =
        runs.iter().find(|run| run.state == RunState::Error).and_then(|run| run.error.as_ref())
    {
        io::tell(format_args!("The first error: {error}"));
    }
    Ok(batch)
}

fn conclude(Batch { job, counts, simulated, .. }: &Batch) -> Exit {
    let states = RunState::ALL.iter().filter(|&&state| counts.get(state) > 0);
    let states: Vec<String> =
        states.map(|&state| format!("{} {}", counts.get(state), state.label().to_lowercase())).collect();
    let simulated = if *simulated { " (simulated)" } else { "" };
    io::tell(format_args!("{}{simulated}: {}. Spent: {}.", job.state.label(), states.join(", "), spent(job)));
    job.message.iter().for_each(io::tell);
    if job.can_resume() {
        io::tell(format_args!("`assay resume {}` runs the rest.", job.id));
    }
    match job.state {
        JobState::Cancelled => Exit::Cancelled,
        JobState::Completed if counts.error + counts.check_error + counts.interrupted > 0 => {
            Exit::ExecutionFailed
        }
        JobState::Completed if counts.failed > 0 => Exit::ChecksFailed,
        JobState::Completed => Exit::Done,
        _ => Exit::ExecutionFailed,
    }
}
