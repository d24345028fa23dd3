//! The diffs of the review page.

use super::{CandidateRef, ScenarioRef};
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
        pub left: Side,
        pub right: Side,
        /// A side that is `missing` counts as empty.
        pub diff: Diff,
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
    }
}
