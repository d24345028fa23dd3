//! Which candidates, scenarios and model a replay means, with its defaults filled in.

use std::collections::{BTreeMap, BTreeSet};

use assay_model::{
    Error, Result,
    experiments::{Candidate, CandidateRef, Replay, Scenario, ScenarioRef},
    providers::ModelRef,
};
use serde_json::Value;

use crate::{
    Context,
    calls::catalog::SIMULATOR,
    experiments::store::{self as experiments, Base},
    judging,
};

pub struct Chosen<R> {
    pub id: R,
    pub label: String,
    pub patch: Vec<Value>,
}

pub fn choose_candidates(all: Vec<Candidate>, replay: &Replay) -> Result<Vec<Chosen<CandidateRef>>> {
    let baseline = Chosen { id: CandidateRef::Baseline, label: "baseline".to_owned(), patch: Vec::new() };
    let stored = all.into_iter().map(|one| Chosen {
        id: CandidateRef::Id(one.id),
        label: one.label,
        patch: one.patch,
    });
    let all: BTreeMap<_, _> = stored.chain([baseline]).map(|chosen| (chosen.id, chosen)).collect();
    let mut wanted: BTreeSet<CandidateRef> = match &replay.candidates {
        Some(wanted) => wanted.iter().copied().collect(),
        None => all.keys().copied().filter(|id| id.id().is_some()).collect(),
    };
    wanted.extend((!replay.skip_baseline).then_some(CandidateRef::Baseline));
    take(all, wanted, "candidate")
}

pub type ScenarioWithChecks = (Chosen<ScenarioRef>, Vec<judging::CompiledCheck>);

pub fn choose_scenarios(all: Vec<Scenario>, replay: &Replay) -> Result<Vec<ScenarioWithChecks>> {
    let wanted: BTreeSet<ScenarioRef> = match &replay.scenarios {
        Some(wanted) => wanted.iter().copied().collect(),
        None if all.is_empty() => [ScenarioRef::Original].into(),
        None => all.iter().map(|scenario| ScenarioRef::Id(scenario.id)).collect(),
    };
    let original =
        (Chosen { id: ScenarioRef::Original, label: "original".to_owned(), patch: Vec::new() }, Vec::new());
    let stored = all
        .into_iter()
        .map(|one| (Chosen { id: ScenarioRef::Id(one.id), label: one.label, patch: one.patch }, one.checks));
    let all = stored.chain([original]).map(|entry| (entry.0.id, entry)).collect();
    take(all, wanted, "scenario")?
        .into_iter()
        .map(|(chosen, checks)| Ok((chosen, judging::compile(&checks)?)))
        .collect()
}

fn take<K: Ord + std::fmt::Display, T>(
    mut all: BTreeMap<K, T>,
    wanted: BTreeSet<K>,
    noun: &str,
) -> Result<Vec<T>> {
    if wanted.is_empty() {
        return Err(Error::invalid(format!("choose at least one {noun}")).at(&format!("{noun}s")));
    }
    wanted
        .into_iter()
        .map(|id| all.remove(&id).ok_or_else(|| experiments::not_in_experiment(noun, id)))
        .collect()
}

pub async fn choose_model(context: &Context, base: &Base, replay: &Replay) -> Result<ModelRef> {
    let provider = match (&replay.model, &replay.provider) {
        (Some(_), Some(_)) => return Err(Error::invalid("name a model or a provider, not both").at("model")),
        (Some(model), None) => return Ok(model.clone()),
        (None, Some(provider)) => provider.to_ascii_lowercase(),
        (None, None) if base.synthetic => SIMULATOR.to_owned(),
        (None, None) => match context.calls.catalog.provider_names().await?.as_slice() {
            [only] => only.clone(),
            [] => {
                return Err(Error::invalid(
                    "there is no provider yet; add one in Settings, or with `assay provider add`",
                ));
            }
            names => {
                return Err(Error::invalid(format!(
                    "choose a model, or one of the providers: {}",
                    names.join(", ")
                ))
                .at("model"));
            }
        },
    };
    match base.request["model"].as_str().filter(|model| !model.is_empty()) {
        Some(model) => Ok(ModelRef { provider, model: model.to_owned() }),
        None => Err(Error::invalid(format!("the request names no model; choose one, as {provider}:MODEL"))
            .at("model")),
    }
}

/// Made-up inputs never cost money, and made-up outputs never pass for evidence about real ones.
pub fn check_simulator(synthetic: bool, model: &ModelRef) -> Result<()> {
    let message = match (synthetic, model.provider == SIMULATOR) {
        (true, false) => "the demo replays only against the simulator; import a request to use a real model",
        (false, true) => "the built-in simulator answers only the demo; choose one of your providers",
        _ => return Ok(()),
    };
    Err(Error::invalid(message).at("model"))
}
