//! The diffs of the review page.

use super::{CandidateRef, GroupedDiff, ScenarioRef};
use crate::{ExperimentId, JobId, RunId, diff::Diff, providers::ModelRef};

keywords! {
    #[derive(Default)]
    pub enum Artifact as "artifact" {
        /// The source against the candidate.
        #[default]
        Prompt = "prompt", "Prompt";
        /// The source against the scenario.
        Input = "input", "Scenario input";
        /// The source against the scenario and the candidate together.
        Request = "request", "Full request";
        /// The baseline's latest completed output against the candidate's.
        Response = "response", "Response";
        /// The check results of those two runs.
        Checks = "checks", "Checks";
        /// The imported document against the request that was taken from it.
        Source = "source", "Source";
    }
}

records! {
    pub struct Comparison {
        pub artifact: Artifact,
        pub candidate: CandidateRef,
        pub scenario: ScenarioRef,
        pub left: Side,
        pub right: Side,
        /// A side that is `missing` counts as empty.
        pub diff: Diff,
        /// The same for two comparisons exactly when their lines are.
        pub digest: String,
        /// For the prompt of a candidate that has groups. Edits in no group come last, as "Other edits".
        pub groups: Vec<GroupedDiff>,
    }

    /// The runs on the two sides of a comparison.
    #[derive(Copy)]
    #[serde(deny_unknown_fields)]
    pub struct ShownRuns {
        pub left: Option<RunId>,
        pub right: Option<RunId>,
    }

    pub struct Side {
        /// `Original`, a candidate's label, `Historical response`…
        pub label: String,
        /// Why there is nothing to show: `Not replayed yet`.
        pub missing: Option<String>,
        pub run: Option<ShownRun>,
    }

    pub struct ShownRun {
        pub id: RunId,
        pub batch: JobId,
        pub model: ModelRef,
        pub simulated: bool,
    }
}

inputs! {
    pub struct GetDiff {
        pub experiment: ExperimentId,
        #[serde(default)]
        pub candidate: CandidateRef,
        /// Unless set, the first scenario of the latest batch that has a reply for it, else `original`.
        pub scenario: Option<ScenarioRef>,
        #[serde(default)]
        pub artifact: Artifact,
        /// For responses and checks: compare these runs, and not the latest.
        pub runs: Option<ShownRuns>,
    }
}

impl Artifact {
    /// Whether it shows what runs gave, and so changes with each replay.
    pub fn is_outcome(self) -> bool {
        matches!(self, Self::Response | Self::Checks)
    }

    /// The runs on two sides of it, if it shows runs.
    pub fn runs(self, left: &Side, right: &Side) -> Option<ShownRuns> {
        let id = |side: &Side| side.run.as_ref().map(|run| run.id);
        self.is_outcome().then(|| ShownRuns { left: id(left), right: id(right) })
    }

    pub fn depends_on_candidate(self) -> bool {
        !matches!(self, Self::Input | Self::Source)
    }

    pub fn depends_on_scenario(self) -> bool {
        !matches!(self, Self::Prompt | Self::Source)
    }
}

impl Comparison {
    /// What an anchor on this comparison takes as its `runs`.
    pub fn runs(&self) -> Option<ShownRuns> {
        self.artifact.runs(&self.left, &self.right)
    }
}
