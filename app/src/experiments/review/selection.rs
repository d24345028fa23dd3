//! What the review page compares: the URL's choice where it still exists, else the most useful one.

use std::collections::BTreeMap;

use assay_model::{
    Keyword,
    experiments::{Artifact, CandidateRef, Experiment, RunState, ScenarioRef, Summary},
};
use leptos::prelude::*;

use crate::location::use_parameter;

#[derive(Clone, Copy)]
pub struct Selection {
    candidate: Memo<Option<CandidateRef>>,
    scenario: Memo<Option<ScenarioRef>>,
    artifact: Memo<Option<Artifact>>,
}

pub fn use_selection() -> Selection {
    Selection {
        candidate: use_parameter("candidate"),
        scenario: use_parameter("scenario"),
        artifact: use_parameter("artifact"),
    }
}

impl Selection {
    pub fn artifact(self) -> Artifact {
        self.artifact.get().unwrap_or_default()
    }

    /// The prompt has no diff until there is a candidate.
    pub fn lacks_candidate(self, experiment: &Experiment) -> bool {
        experiment.candidates.is_empty() && self.artifact() == Artifact::Prompt
    }

    /// The latest candidate unless another is asked for, and the baseline only where there is none.
    pub fn candidate(self, experiment: &Experiment) -> CandidateRef {
        let asked = self.candidate.get().and_then(CandidateRef::id);
        let found = experiment.candidates.iter().find(|candidate| Some(candidate.id) == asked);
        found.or(experiment.candidates.last()).map(|candidate| candidate.id).into()
    }

    /// Unless one is asked for, a scenario in which the candidate has a reply to show: the latest in which
    /// it fared otherwise than the baseline, else the latest of them all.
    pub fn scenario(self, experiment: &Experiment) -> ScenarioRef {
        let exists = |asked: &ScenarioRef| {
            asked.id().is_none_or(|id| experiment.scenarios.iter().any(|scenario| scenario.id == id))
        };
        let candidate = self.candidate(experiment);
        let answered = experiment.summaries.iter().filter(|summary| {
            summary.candidate == candidate
                && RunState::ALL.iter().any(|state| state.has_reply() && summary.counts.get(*state) > 0)
        });
        let outcome = |summary: &Summary| (summary.counts.passed > 0, summary.counts.failed > 0);
        let baselines =
            experiment.summaries.iter().filter(|summary| summary.candidate == CandidateRef::Baseline);
        let baselines: BTreeMap<_, _> =
            baselines.map(|summary| ((summary.scenario, &summary.model), outcome(summary))).collect();
        let interest = |summary: &&Summary| {
            let baseline = baselines.get(&(summary.scenario, &summary.model));
            (baseline.is_some_and(|baseline| *baseline != outcome(summary)), summary.scenario)
        };
        let latest = experiment.scenarios.last().map(|scenario| scenario.id).into();
        let asked = self.scenario.get().filter(exists);
        asked.or_else(|| answered.max_by_key(interest).map(|summary| summary.scenario)).unwrap_or(latest)
    }
}
