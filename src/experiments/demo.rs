//! The synthetic experiment. It starts untested, and replays only against the simulator.

use assay_model::{
    Result,
    experiments::{CreateCandidate, CreateScenario, Experiment, ImportExperiment, ImportOptions, LoadDemo},
};
use serde::Deserialize;
use serde_json::Value;

use super::{changes, importing, store};
use crate::{Context, json};

/// The simulator's rules for it. They stand in for a model, so its runs are marked as simulated.
pub const DEMO_SCRIPT: &str = include_str!("demo/script.json");

#[derive(Deserialize)]
struct Demo {
    title: String,
    request: Value,
    candidates: Vec<Change>,
    scenarios: Vec<Change>,
}

#[derive(Deserialize)]
struct Change {
    label: String,
    #[serde(default)]
    rationale: String,
    patch: Vec<Value>,
    #[serde(default)]
    checks: Vec<assay_model::checks::Check>,
}

pub async fn load_demo(context: &Context, _: LoadDemo) -> Result<Experiment> {
    let demo: Demo = json::parse(include_str!("demo/experiment.json"), "the demo")?;
    let options = ImportOptions { title: Some(demo.title), ..ImportOptions::default() };
    let input =
        ImportExperiment { text: format!("{:#}", demo.request), reference: None, response: None, options };
    let (mut loaded, source) = importing::new_experiment(input, context.author())?;
    loaded.synthetic = true;
    let (experiment, protocol) = (loaded.id, loaded.protocol);

    let mut tx = context.db.begin().await?;
    store::insert_experiment(&mut tx, &loaded, &source).await?;
    for Change { label, rationale, patch, .. } in demo.candidates {
        let input =
            CreateCandidate { experiment, label, rationale, patch, edits: Vec::new(), groups: Vec::new() };
        let candidate = changes::new_candidate(protocol, &source.request, input, context.author())?;
        store::insert_candidate(&mut tx, experiment, &candidate).await?;
        loaded.candidates.push(candidate);
    }
    for Change { label, patch, checks, .. } in demo.scenarios {
        let input = CreateScenario { experiment, label, patch, edits: Vec::new(), checks };
        let scenario = changes::new_scenario(protocol, &source.request, input, context.author())?;
        store::insert_scenario(&mut tx, experiment, &scenario).await?;
        loaded.scenarios.push(scenario);
    }
    tx.commit().await?;
    Ok(loaded)
}
