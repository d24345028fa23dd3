//! Runs a lab's trials from the browser. The server stores no answer, so this tab keeps them.

use std::{collections::BTreeMap, time::Duration};

use assay_model::{
    LabId,
    lab::{GetLab, Lab, TrialEvent, TrialRating, TrialState},
};
use leptos::prelude::*;
use serde::{Deserialize, Serialize};

use crate::{
    api::{call, run_trial},
    browser::{Memory, pause_polling, performance_now, run_while_shown},
};

const ARRIVING: &str = "lab.arriving";
const POLL_PAUSE: Duration = Duration::from_secs(1);

#[derive(Clone, Copy)]
pub struct Runner {
    pub id: LabId,
    pub is_running: RwSignal<bool>,
    pub has_broken: RwSignal<bool>,
    pub criteria: StoredValue<Vec<String>>,
    answers: StoredValue<Vec<Answer>>,
}

#[derive(Clone, Copy)]
pub struct Answer {
    pub label: StoredValue<String>,
    pub state: RwSignal<TrialState>,
    pub kept: RwSignal<Kept>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Kept {
    /// `None` unless the trial ran in this tab.
    pub text: Option<String>,
    pub first_visible_ms: Option<u32>,
    /// By the criterion's place.
    pub scores: BTreeMap<usize, u8>,
}

/// The lab's page starts its trials by itself, this once.
pub fn start_on_arrival(id: LabId) {
    Memory::Tab.remember(ARRIVING, &id.to_string());
}

pub fn forget_answers(id: LabId) {
    Memory::Tab.remember(&storage_key(id), "");
}

impl Runner {
    pub fn new(lab: &Lab) -> Self {
        let answers = lab.trials.iter().map(|trial| Answer {
            label: StoredValue::new(trial.label.clone()),
            state: RwSignal::new(trial.state),
            kept: RwSignal::default(),
        });
        let mut answers: Vec<_> = answers.collect();
        answers.sort_by_key(|answer| answer.label.with_value(|label| (label.len(), label.clone())));
        let runner = Self {
            id: lab.id,
            is_running: RwSignal::new(false),
            has_broken: RwSignal::new(false),
            criteria: StoredValue::new(lab.criteria.clone()),
            answers: StoredValue::new(answers),
        };
        Effect::new(move || untrack(|| runner.restore()));
        Effect::new(move || {
            if runner.is_running.get() {
                run_while_shown(runner.run_queue());
            }
        });
        // A trial whose stream this tab has lost, or never had, ends on the server.
        let is_adrift = Memo::new(move |_| {
            !runner.is_running.get() && runner.count(|answer| answer.state.get() == TrialState::Running) > 0
        });
        Effect::new(move || {
            if is_adrift.get() {
                run_while_shown(runner.poll());
            }
        });
        runner
    }

    pub fn answers(self) -> Vec<Answer> {
        self.answers.try_get_value().unwrap_or_default()
    }

    pub fn count(self, holds: impl Fn(Answer) -> bool) -> usize {
        self.answers().into_iter().filter(|answer| holds(*answer)).count()
    }

    pub fn lacks_rating(self, answer: Answer) -> bool {
        answer.state.get().needs_rating()
            && answer.kept.read().scores.len() < self.criteria.read_value().len()
    }

    pub fn ratings(self) -> Vec<TrialRating> {
        let rated = self.answers().into_iter().filter(|answer| answer.state.get().needs_rating());
        let rating = |answer: Answer| {
            let Kept { scores, first_visible_ms, .. } = answer.kept.get();
            TrialRating {
                label: answer.label.get_value(),
                scores: scores.into_values().collect(),
                first_visible_ms,
            }
        };
        rated.map(rating).collect()
    }

    pub fn change(self, answer: Answer, change: impl FnOnce(&mut Kept)) {
        answer.kept.update(change);
        let kept: Vec<Kept> = self.answers().iter().map(|answer| answer.kept.get_untracked()).collect();
        Memory::Tab.remember(&storage_key(self.id), &serde_json::to_string(&kept).unwrap_or_default());
    }

    pub fn take_states(self, lab: &Lab) {
        for answer in self.answers() {
            if let Some(trial) = lab.trials.iter().find(|trial| trial.label == *answer.label.read_value()) {
                answer.state.set(trial.state);
            }
        }
    }

    fn restore(self) {
        let kept = Memory::Tab.recall(&storage_key(self.id));
        let kept: Vec<Kept> = kept.and_then(|json| serde_json::from_str(&json).ok()).unwrap_or_default();
        self.answers().into_iter().zip(kept).for_each(|(answer, kept)| answer.kept.set(kept));
        if Memory::Tab.recall(ARRIVING) == Some(self.id.to_string()) {
            Memory::Tab.remember(ARRIVING, "");
            self.is_running.set(true);
        }
    }

    async fn run_queue(self) {
        self.has_broken.set(false);
        for answer in self.answers() {
            if answer.state.get_untracked() == TrialState::Queued && self.run(answer).await.is_none() {
                self.has_broken.set(true);
                break;
            }
        }
        self.is_running.set(false);
    }

    async fn run(self, answer: Answer) -> Option<()> {
        answer.state.set(TrialState::Running);
        let opened = performance_now();
        let show = move |TrialEvent { keep, add, state }| {
            self.change(answer, |kept| {
                let text = kept.text.get_or_insert_default();
                text.truncate(text.floor_char_boundary(keep));
                text.push_str(&add);
                if kept.first_visible_ms.is_none() && !text.trim().is_empty() {
                    kept.first_visible_ms =
                        performance_now().zip(opened).map(|(now, opened)| (now - opened).round() as u32);
                }
            });
            if answer.state.get_untracked() != state {
                answer.state.set(state);
            }
        };
        run_trial(self.id, &answer.label.get_value(), show).await
    }

    async fn poll(self) {
        loop {
            pause_polling(POLL_PAUSE).await;
            if let Ok(lab) = call(GetLab { id: self.id }).await {
                self.take_states(&lab);
            }
        }
    }
}

fn storage_key(id: LabId) -> String {
    format!("lab.{id}")
}
