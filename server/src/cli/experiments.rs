//! Changing, listing and deleting experiments.

use std::path::PathBuf;

use assay_core::{
    Context,
    experiments::{parse_groups, patch},
    judging,
};
use assay_model::{
    CandidateId, ExperimentId, Result,
    operations::{Backend, prelude::*},
};

use super::{
    Exit,
    io::{self, Confirm, print},
};

#[derive(clap::Subcommand)]
pub enum Command {
    /// List experiments, newest first
    List {
        /// Match the title, the model or the ID
        #[arg(long, value_name = "TEXT")]
        search: Option<String>,
        /// The `next` of the page before
        #[arg(long, value_name = "ID")]
        before: Option<ExperimentId>,
    },
    /// Show an experiment with its candidates, scenarios and summaries
    Show {
        experiment: ExperimentId,
        /// Show its original and its request instead
        #[arg(long)]
        source: bool,
    },
    /// Add a candidate: a change to the prompt
    Candidate {
        experiment: ExperimentId,
        #[arg(long)]
        label: String,
        /// A JSON patch, or - for stdin
        #[arg(long, value_name = "FILE")]
        patch: PathBuf,
        /// Why it should help, in Markdown
        #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
        rationale: Option<String>,
        #[arg(long, value_name = "FILE", conflicts_with = "rationale")]
        rationale_file: Option<PathBuf>,
        /// A JSON list that groups the patch's operations by requirement, or - for stdin
        #[arg(long, value_name = "FILE")]
        groups: Option<PathBuf>,
    },
    /// Group a candidate's edits by requirement, or without --groups list them
    Group {
        experiment: ExperimentId,
        candidate: CandidateId,
        /// A JSON list of groups, or - for stdin. It replaces those that there are
        #[arg(long, value_name = "FILE")]
        groups: Option<PathBuf>,
    },
    /// Add a scenario: changed input, and checks on the reply
    Scenario {
        experiment: ExperimentId,
        #[arg(long)]
        label: String,
        /// A JSON patch, or - for stdin
        #[arg(long, value_name = "FILE")]
        patch: Option<PathBuf>,
        /// A JSON list of checks, or - for stdin
        #[arg(long, value_name = "FILE")]
        checks: Option<PathBuf>,
    },
    /// Rename an experiment
    Rename { experiment: ExperimentId, title: String },
    /// Delete something, with all that it holds. The ledger keeps what runs cost
    Delete {
        kind: Deletable,
        id: String,
        #[command(flatten)]
        confirm: Confirm,
    },
}

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Deletable {
    Experiment,
    Candidate,
    Scenario,
    Batch,
    Review,
    Reply,
    Draft,
}

impl Command {
    pub(super) async fn run(self, context: &Context) -> Result<Exit> {
        match self {
            Self::List { search, before } => {
                print(&context.list_experiments(ListExperiments { search, before }).await?)
            }
            Self::Show { experiment: id, source: false } => {
                print(&context.get_experiment(GetExperiment { id }).await?)
            }
            Self::Show { experiment: id, source: true } => {
                print(&context.get_source(GetSource { id }).await?)
            }
            Self::Candidate { experiment, label, patch, rationale, rationale_file, groups } => {
                let patch = io::parse(Some(&patch), patch::parse)?;
                let rationale =
                    rationale_file.as_deref().map(io::read).transpose()?.or(rationale).unwrap_or_default();
                print(
                    &context
                        .create_candidate(CreateCandidate {
                            experiment,
                            label,
                            rationale,
                            patch,
                            edits: Vec::new(),
                            groups: io::parse(groups.as_deref(), parse_groups)?,
                        })
                        .await?,
                )
            }
            Self::Group { experiment, candidate, groups: None } => {
                print(&context.list_edits(ListEdits { experiment, candidate }).await?)
            }
            Self::Group { experiment, candidate, groups } => {
                let groups = io::parse(groups.as_deref(), parse_groups)?;
                let candidates = context.get_experiment(GetExperiment { id: experiment }).await?.candidates;
                let revision =
                    candidates.iter().find(|one| one.id == candidate).map_or(0, |one| one.revision);
                print(&context.group_edits(GroupEdits { experiment, candidate, revision, groups }).await?)
            }
            Self::Scenario { experiment, label, patch, checks } => {
                let patch = io::parse(patch.as_deref(), patch::parse)?;
                let checks = io::parse(checks.as_deref(), judging::parse_checks)?;
                print(
                    &context
                        .create_scenario(CreateScenario {
                            experiment,
                            label,
                            patch,
                            edits: Vec::new(),
                            checks,
                        })
                        .await?,
                )
            }
            Self::Rename { experiment: id, title } => {
                let revision = context.get_experiment(GetExperiment { id }).await?.revision;
                context.rename_experiment(RenameExperiment { id, revision, title }).await?;
                print(&context.get_experiment(GetExperiment { id }).await?)
            }
            Self::Delete { kind, id, confirm } => {
                let (noun, deletion) = match kind {
                    Deletable::Experiment => {
                        ("experiment", context.delete_experiment(DeleteExperiment { id: id.parse()? }))
                    }
                    Deletable::Candidate => {
                        ("candidate", context.delete_candidate(DeleteCandidate { id: id.parse()? }))
                    }
                    Deletable::Scenario => {
                        ("scenario", context.delete_scenario(DeleteScenario { id: id.parse()? }))
                    }
                    Deletable::Batch => ("batch", context.delete_batch(DeleteBatch { id: id.parse()? })),
                    Deletable::Review => ("review", context.delete_review(DeleteReview { id: id.parse()? })),
                    Deletable::Reply => ("reply", context.delete_reply(DeleteReply { id: id.parse()? })),
                    Deletable::Draft => ("draft", context.delete_draft(DeleteDraft { id: id.parse()? })),
                };
                confirm.delete(noun, id, deletion).await
            }
        }
    }
}
