//! `assay league`.

use std::{
    path::{Path, PathBuf},
    time::Duration,
};

use assay_core::{
    Context, json,
    league::{self, VoteColumns},
};
use assay_model::{
    CallId, Result,
    operations::{Backend, prelude::*},
};

use super::{
    Exit,
    io::{self, print},
};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Rate a file of votes: CSV, TSV, JSON, JSON Lines or xlsx
    Rate(Rate),
    #[command(flatten)]
    InWorkspace(WorkspaceCommand),
}

#[derive(clap::Args)]
pub struct Rate {
    /// One row for each vote, or - for stdin
    file: PathBuf,
    /// The column of one model
    #[arg(long, default_value = "left", value_name = "COLUMN")]
    left: String,
    /// The column of the other
    #[arg(long, default_value = "right", value_name = "COLUMN")]
    right: String,
    /// The column that holds left, right, tie or the winner's name
    #[arg(long, default_value = "winner", value_name = "COLUMN")]
    winner: String,
    /// The column that intervals are clustered by [default: prompt, if there is one]
    #[arg(long, value_name = "COLUMN")]
    prompt: Option<String>,
}

#[derive(clap::Subcommand)]
pub enum WorkspaceCommand {
    /// Show the ratings by task, and what is known of the judge
    Show,
    /// Show shadow evaluation's settings, or replace them
    Settings {
        /// The new settings, as JSON
        #[arg(long)]
        file: Option<PathBuf>,
        /// Only show who would receive sampled text, and a budget
        #[arg(long, requires = "file")]
        plan: bool,
    },
    /// Run shadow evaluation now, and wait for it
    Run,
    /// List samples without their text, newest first
    Samples {
        /// The `next` of the page before
        #[arg(long, value_name = "ID")]
        before: Option<CallId>,
    },
    /// Show the changes to the policy that the evidence supports
    Propose,
    /// Apply a proposal
    Apply {
        /// The proposal's `revision`
        revision: String,
        /// Confirm that this changes which models answer
        #[arg(long, short, required = true)]
        yes: bool,
    },
    /// Undo an applied proposal
    RollBack {
        /// The version of the policy that it made
        version: u32,
    },
    /// Delete every sample and result
    Purge {
        /// Confirm that this cannot be undone
        #[arg(long, short, required = true)]
        yes: bool,
    },
}

impl Rate {
    pub(super) fn run(self) -> Result<Exit> {
        let columns = VoteColumns {
            left: &self.left,
            right: &self.right,
            winner: &self.winner,
            prompt: self.prompt.as_deref(),
        };
        print(&league::rate(io::open_table(&self.file)?, &io::name_of(&self.file), &columns)?)
    }
}

impl WorkspaceCommand {
    pub(super) async fn run(self, context: &Context) -> Result<Exit> {
        match self {
            Self::Show => print(&context.get_league(GetLeague {}).await?),
            Self::Settings { file, plan } => settings(context, file.as_deref(), plan).await,
            Self::Run => run(context).await,
            Self::Samples { before } => print(&context.list_samples(ListSamples { before }).await?),
            Self::Propose => print(&context.propose_update(ProposeUpdate {}).await?),
            Self::Apply { revision, yes } => {
                print(&context.apply_proposal(ApplyProposal { revision, confirmed: yes }).await?)
            }
            Self::RollBack { version } => {
                context.roll_back(RollBack { version }).await?;
                print(&context.get_policy(GetPolicy {}).await?.current)
            }
            Self::Purge { yes } => {
                context.purge_evaluation(PurgeEvaluation { confirmed: yes }).await?;
                print(&serde_json::json!({ "purged": true }))
            }
        }
    }
}

async fn settings(context: &Context, file: Option<&Path>, only_plan: bool) -> Result<Exit> {
    if let Some(file) = file {
        let settings = json::parse(&io::read(file)?, &io::name_of(file))?;
        if only_plan {
            return print(&context.plan_evaluation(PlanEvaluation { settings }).await?);
        }
        let revision = context.get_evaluation(GetEvaluation {}).await?.revision;
        context.save_evaluation(SaveEvaluation { revision, settings }).await?;
    }
    print(&context.get_evaluation(GetEvaluation {}).await?.settings)
}

async fn run(context: &Context) -> Result<Exit> {
    let stop = io::stop_signal()?;
    context.run_evaluation(RunEvaluation {}).await?;
    let finished = async {
        loop {
            match context.get_evaluation(GetEvaluation {}).await?.latest_run {
                Some(run) if run.is_active => tokio::time::sleep(Duration::from_millis(100)).await,
                run => return print(&run),
            }
            context.calls.renew_reservations();
        }
    };
    tokio::select! {
        exit = finished => exit,
        () = stop => Ok(Exit::Cancelled),
    }
}
