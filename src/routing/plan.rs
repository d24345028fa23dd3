//! The models to try for one request, in order, and the rules for moving on.

use std::time::Duration;

use assay_model::{
    policy::{Capability, Profile, TaskKind},
    providers::ModelRef,
    routes::{CascadeCheck, CascadeJudge},
};

use super::{
    classify, intelligence,
    table::{Destination, Target},
};
use crate::{calls::Refusal, protocol::Incoming};

const FREE_ATTEMPTS: u32 = 8;
const FREE_DEADLINE: Duration = Duration::from_secs(120);

/// What a caller asks of the routing. A limit can only be lowered.
#[derive(Default)]
pub struct Wishes {
    pub task: Option<TaskKind>,
    pub profile: Option<Profile>,
    pub subscription_only: bool,
    pub capabilities: Vec<Capability>,
    pub max_attempts: Option<u32>,
    pub max_escalations: Option<u32>,
    pub deadline_ms: Option<u32>,
    pub max_total_tokens: Option<u32>,
}

pub struct Plan {
    /// Known for every route, and for a model only if the caller names it.
    pub task: Option<TaskKind>,
    pub subscription_only: bool,
    pub(super) style: Style,
    pub(super) candidates: Vec<Candidate>,
    pub(super) checks: Vec<CascadeCheck>,
    pub(super) judge: Option<CascadeJudge>,
    /// The answer must be JSON, whatever the request says.
    pub(super) demands_json: bool,
    pub(super) max_attempts: u32,
    pub(super) max_escalations: u32,
    /// No further attempt starts after it.
    pub(super) deadline: Duration,
    pub(super) max_total_tokens: Option<u32>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Style {
    Direct,
    Auto,
    Cascade,
    Free,
    Intelligence,
}

pub(super) struct Candidate {
    pub model: ModelRef,
    /// After a failed check, only higher tiers are tried.
    pub tier: usize,
    pub output_limit: Option<u32>,
    /// Why it has its place, where its position does not say.
    pub merit: Option<String>,
}

impl Plan {
    pub fn new(destination: Destination, request: &Incoming, wishes: &Wishes) -> Result<Self, Refusal> {
        let task = wishes.task.or_else(|| destination.is_route().then(|| classify(request)));
        let Destination { name, subscription_only, target } = destination;
        let mut plan = match target {
            Target::Model(model) => Self::listing(Style::Direct, [model]),
            Target::Auto(models) => Self::listing(Style::Auto, models),
            Target::Cascade(cascade) => {
                let mut plan =
                    Self::listing(Style::Cascade, cascade.tiers.iter().map(|tier| tier.model.clone()));
                for (candidate, tier) in plan.candidates.iter_mut().zip(&cascade.tiers) {
                    candidate.output_limit = tier.max_output_tokens;
                }
                Self { checks: cascade.checks, judge: cascade.judge, ..plan }
            }
            Target::Free(models) if models.is_empty() => {
                let message = format!(
                    "{name} has no models: none that suits it is priced at zero; discover a free provider's \
                     models, or list them with `assay route set {name} MODEL…`"
                );
                return Err(Refusal::new(404, "model_not_found", message));
            }
            Target::Free(models) => {
                let demands_json = name == "free:json";
                let is_checked = demands_json || request.json_format().is_some();
                Self {
                    checks: Vec::from_iter(is_checked.then_some(CascadeCheck::Json)),
                    demands_json,
                    max_attempts: FREE_ATTEMPTS,
                    deadline: FREE_DEADLINE,
                    ..Self::listing(Style::Free, models)
                }
            }
            Target::Intelligence(policy) => {
                intelligence::plan(&policy, request, task.unwrap_or(TaskKind::Chat), wishes)?
            }
        };
        plan.task = task;
        plan.subscription_only |= subscription_only || wishes.subscription_only;
        plan.max_attempts = plan.max_attempts.min(wishes.max_attempts.unwrap_or(u32::MAX));
        plan.max_escalations = plan.max_escalations.min(wishes.max_escalations.unwrap_or(u32::MAX));
        plan.deadline = wishes
            .deadline_ms
            .map_or(plan.deadline, |most| plan.deadline.min(Duration::from_millis(most.into())));
        plan.max_total_tokens = wishes.max_total_tokens;
        Ok(plan)
    }

    /// Vectors of different models cannot be compared, so only the same model elsewhere may stand in.
    pub fn for_embeddings(mut self) -> Result<Self, Refusal> {
        if !matches!(self.style, Style::Direct | Style::Auto) {
            let message =
                "embeddings take PROVIDER:MODEL or an auto route that lists models, not this kind of route";
            return Err(Refusal::new(400, "invalid_request", message));
        }
        let first = self.first_model().map(|model| model.own_name().to_owned());
        self.candidates.retain(|candidate| Some(candidate.model.own_name()) == first.as_deref());
        Ok(self)
    }

    /// Whether its model was a choice that evidence could improve. Subscription-only text stays where it is.
    pub fn may_be_sampled(&self) -> bool {
        matches!(self.style, Style::Auto | Style::Cascade | Style::Intelligence) && !self.subscription_only
    }

    pub fn is_cascade(&self) -> bool {
        self.style == Style::Cascade
    }

    pub fn retain(&mut self, keep: impl Fn(&ModelRef) -> bool) {
        self.candidates.retain(|candidate| keep(&candidate.model));
    }

    /// Calls one model once.
    pub fn pinned(model: &ModelRef) -> Self {
        Self::listing(Style::Direct, [model.clone()])
    }

    pub fn first_model(&self) -> Option<&ModelRef> {
        self.models().next()
    }

    pub fn models(&self) -> impl Iterator<Item = &ModelRef> {
        self.candidates.iter().map(|candidate| &candidate.model)
    }

    pub(super) fn listing(style: Style, models: impl IntoIterator<Item = ModelRef>) -> Self {
        let candidate = |(tier, model)| Candidate { model, tier, output_limit: None, merit: None };
        Self {
            task: None,
            subscription_only: false,
            style,
            candidates: models.into_iter().enumerate().map(candidate).collect(),
            checks: Vec::new(),
            judge: None,
            demands_json: false,
            max_attempts: u32::MAX,
            max_escalations: u32::MAX,
            deadline: Duration::MAX,
            max_total_tokens: None,
        }
    }

    /// Why the candidate at `index` answered.
    pub(super) fn reason(&self, index: usize, is_checked: bool) -> String {
        let (place, total) = (index + 1, self.candidates.len());
        match (self.style, &self.candidates[index].merit) {
            (Style::Direct, _) => "asked for by name".to_owned(),
            (Style::Cascade, _) if is_checked => format!("tier {place} of {total} passed the checks"),
            (Style::Cascade, _) => {
                if place < total {
                    format!("tier {place} of {total}, unchecked since no later one may be tried")
                } else {
                    format!("tier {place} of {total}")
                }
            }
            (_, Some(merit)) => format!("choice {place} of {total}, {merit}"),
            (_, None) => format!("choice {place} of {total}"),
        }
    }
}
