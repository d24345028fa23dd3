//! `assay diff`: a review diff, as unified text.

use assay_core::{
    Context,
    experiments::{UnifiedDiff, latest_candidate},
};
use assay_model::{
    ExperimentId, Result,
    experiments::{Artifact, CandidateRef, Comparison, GetDiff, ScenarioRef},
    operations::Backend,
};

use super::{Exit, io};

#[derive(clap::Args)]
pub struct Diff {
    #[command(flatten)]
    choice: Choice,
    /// Print only the diff, as text
    #[arg(long)]
    text: bool,
    /// Start each line with its numbers on the left and on the right
    #[arg(long)]
    numbered: bool,
}

/// One of an experiment's diffs.
#[derive(clap::Args)]
pub struct Choice {
    pub experiment: ExperimentId,
    /// A candidate's ID, or baseline [default: the latest]
    #[arg(long)]
    candidate: Option<CandidateRef>,
    /// A scenario's ID, or original [default: the first in the candidate's latest replay]
    #[arg(long)]
    scenario: Option<ScenarioRef>,
    /// prompt, input, request, response, checks or source
    #[arg(long, default_value = "prompt")]
    artifact: Artifact,
}

impl Diff {
    pub(super) async fn run(self, context: &Context) -> Result<Exit> {
        let unified = UnifiedDiff::new(self.choice.compare(context).await?, self.numbered);
        if self.text { io::print_text(&io::printable(&unified.diff)) } else { io::print(&unified) }
    }
}

impl Choice {
    pub async fn compare(self, context: &Context) -> Result<Comparison> {
        let Self { experiment, candidate, scenario, artifact } = self;
        let candidate = match candidate {
            Some(candidate) => candidate,
            None => latest_candidate(context, experiment).await?,
        };
        context.get_diff(GetDiff { experiment, candidate, scenario, artifact, runs: None }).await
    }
}
