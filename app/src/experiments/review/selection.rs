//! What the review page compares: the URL's choice where it still exists, else the most useful one.

use std::collections::BTreeMap;

use assay_model::{
    CandidateId, ExperimentId, Keyword,
    experiments::{Artifact, CandidateRef, Experiment, RunState, ScenarioRef, Summary},
};
use leptos::prelude::*;

use crate::{
    api::Query,
    location::{Address, use_parameter},
};

#[derive(Clone, Copy)]
pub struct Selection {
    candidate: Memo<Option<CandidateRef>>,
    scenario: Memo<Option<ScenarioRef>>,
    artifact: Memo<Option<Artifact>>,
    /// The latest candidate that the reader knows of. One that arrives later is announced, and not shown.
    known: RwSignal<Option<(ExperimentId, CandidateRef)>>,
}

pub fn use_selection(experiment: Query<Experiment>) -> Selection {
    let selection = Selection {
        candidate: use_parameter("candidate"),
        scenario: use_parameter("scenario"),
        artifact: use_parameter("artifact"),
        known: RwSignal::new(None),
    };
    Effect::new(move || {
        if let Some(experiment) = experiment.get() {
            let known = selection.latest_known(&experiment).max(selection.candidate(&experiment));
            selection.known.set(Some((experiment.id, known)));
        }
    });
    selection
}

impl Selection {
    pub fn artifact(self) -> Artifact {
        self.artifact.get().unwrap_or_default()
    }

    /// The prompt has no diff until there is a candidate.
    pub fn lacks_candidate(self, experiment: &Experiment) -> bool {
        experiment.candidates.is_empty() && self.artifact() == Artifact::Prompt
    }

    /// The latest known candidate unless another, or the baseline, is asked for.
    pub fn candidate(self, experiment: &Experiment) -> CandidateRef {
        let asked = self.candidate.get().filter(|asked| experiment_has(experiment, *asked));
        asked.unwrap_or_else(|| match self.latest_known(experiment) {
            CandidateRef::Baseline => latest(experiment),
            known => known,
        })
    }

    /// The candidates that have been added since the page was opened.
    pub fn arrivals(self, experiment: &Experiment) -> Vec<(CandidateId, String)> {
        self.known.track();
        let known = self.latest_known(experiment).max(self.candidate(experiment));
        let later = experiment.candidates.iter().filter(|candidate| CandidateRef::Id(candidate.id) > known);
        later.map(|candidate| (candidate.id, candidate.label.clone())).collect()
    }

    /// Writes the choice into the URL, so that neither a replay nor a reload changes it.
    pub fn pin(self, experiment: &Experiment, address: Address) {
        let (candidate, scenario) = (self.candidate(experiment), self.scenario(experiment));
        if (self.candidate.get(), self.scenario.get()) != (Some(candidate), Some(scenario)) {
            address.set(&[("candidate", &candidate.to_string()), ("scenario", &scenario.to_string())]);
        }
    }

    fn latest_known(self, experiment: &Experiment) -> CandidateRef {
        match self.known.get_untracked() {
            Some((id, known)) if id == experiment.id && experiment_has(experiment, known) => known,
            _ => latest(experiment),
        }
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

fn latest(experiment: &Experiment) -> CandidateRef {
    experiment.candidates.last().map(|candidate| candidate.id).into()
}

fn experiment_has(experiment: &Experiment, wanted: CandidateRef) -> bool {
    wanted.id().is_none_or(|id| experiment.candidates.iter().any(|candidate| candidate.id == id))
}
