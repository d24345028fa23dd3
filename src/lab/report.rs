//! What is shown of a lab: its labels, and once it is rated, its report.

use std::collections::BTreeSet;

use assay_model::{
    conversation::Protocol,
    lab::{Lab, LabReport, LabStanding, Measurement, Trial, TrialState},
    providers::ModelRef,
};

use super::store::{Stored, StoredTrial};
use crate::{protocol, stats::mean, support::count};

impl Stored {
    pub fn shown(&self) -> Lab {
        Lab {
            id: self.id,
            created_at: self.created_at,
            case: self.title.clone(),
            criteria: self.criteria.clone(),
            conversation: self
                .request
                .iter()
                .flat_map(|request| protocol::read_messages(Protocol::Chat, request))
                .collect(),
            trials: self
                .trials
                .iter()
                .map(|trial| Trial { label: trial.label.clone(), state: trial.state })
                .collect(),
            report: self.request.is_none().then(|| self.report()),
            is_saved: self.is_saved,
        }
    }

    fn report(&self) -> LabReport {
        let models: BTreeSet<_> = self.trials.iter().map(|trial| &trial.model).collect();
        let mut models: Vec<_> = models.into_iter().map(|model| self.standing(model)).collect();
        let rating = |standing: &LabStanding| standing.rating.map_or(0.0, |(mean, ..)| mean);
        models.sort_by(|one, other| rating(other).total_cmp(&rating(one)));
        let measurements = self.trials.iter().cloned().map(
            |StoredTrial { label, model, state, figures, scores, first_visible_ms, .. }| Measurement {
                label,
                model,
                state,
                scores,
                first_visible_ms,
                figures,
            },
        );
        LabReport {
            id: self.id,
            created_at: self.created_at,
            case: self.title.clone(),
            effort: self.effort,
            criteria: self.criteria.clone(),
            models,
            measurements: measurements.collect(),
        }
    }

    fn standing(&self, model: &ModelRef) -> LabStanding {
        let own = || self.trials.iter().filter(|trial| trial.model == *model);
        let runs: Vec<f64> =
            own().filter_map(|trial| mean(trial.scores.iter().copied().map(f64::from))).collect();
        let criterion =
            |index| mean(own().filter_map(|trial| trial.scores.get(index).copied().map(f64::from)));
        let extreme = |pick: fn(f64, f64) -> f64, start| runs.iter().copied().fold(start, pick);
        LabStanding {
            model: model.clone(),
            rated: count(runs.len()),
            failed: count(own().filter(|trial| trial.state == TrialState::Failed).count()),
            rating: mean(runs.iter().copied())
                .map(|mean| (mean, extreme(f64::min, mean), extreme(f64::max, mean))),
            scores: (0..self.criteria.len()).filter_map(criterion).collect(),
        }
    }
}
