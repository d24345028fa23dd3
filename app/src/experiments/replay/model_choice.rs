//! Which provider and model to replay on.

use assay_model::{
    Error, ExperimentId, Result,
    experiments::Experiment,
    providers::{ModelChoices, ModelRef},
};
use leptos::prelude::*;

use crate::{
    auth::{is_admin, use_session},
    browser::Memory,
    components::{Emphasis, Empty, Input, LinkButton, SelectField, TextField, optional_text},
};

const LAST_PROVIDER: &str = "replay.provider";

#[derive(Clone, Copy)]
pub struct ModelChoice {
    experiment: ExperimentId,
    providers: StoredValue<Vec<ModelChoices>>,
    provider: RwSignal<String>,
    model: RwSignal<String>,
    pub judge: RwSignal<String>,
}

impl ModelChoice {
    /// A model is remembered for its experiment alone, since each request names a model of its own.
    pub fn new(experiment: &Experiment, providers: Vec<ModelChoices>) -> Self {
        let own = experiment.model.clone();
        let named = |name: &str| providers.iter().find(|choices| choices.provider == name);
        let last = Memory::Browser
            .recall(&storage_key(experiment.id))
            .and_then(|text| text.parse::<ModelRef>().ok());
        let start = last.filter(|last| named(&last.provider).is_some()).or_else(|| {
            let choices = Memory::Browser
                .recall(LAST_PROVIDER)
                .and_then(|name| named(&name))
                .or_else(|| {
                    providers
                        .iter()
                        .find(|choices| own.as_ref().is_some_and(|own| choices.models.contains(own)))
                })
                .or(providers.first())?;
            Some(ModelRef { provider: choices.provider.clone(), model: default_model(choices, own.as_ref()) })
        });
        let (provider, model) = start.map(|start| (start.provider, start.model)).unwrap_or_default();
        let choice = Self {
            experiment: experiment.id,
            providers: StoredValue::new(providers),
            provider: RwSignal::new(provider),
            model: RwSignal::new(model),
            judge: RwSignal::default(),
        };
        let follow_provider = move |choices: &Option<ModelChoices>, _: Option<&_>, _| {
            choice.model.set(
                choices.as_ref().map(|choices| default_model(choices, own.as_ref())).unwrap_or_default(),
            );
        };
        Effect::watch(move || choice.choices(), follow_provider, false);
        choice
    }

    pub fn model(self) -> Result<ModelRef> {
        let model =
            optional_text(self.model).ok_or_else(|| Error::invalid("name the model to call").at("model"))?;
        Ok(ModelRef { provider: self.provider.get(), model })
    }

    pub fn remember(self) {
        if let Ok(model) = self.model() {
            Memory::Browser.remember(LAST_PROVIDER, &model.provider);
            Memory::Browser.remember(&storage_key(self.experiment), &model.to_string());
        }
    }

    fn choices(self) -> Option<ModelChoices> {
        let name = self.provider.get();
        self.providers.read_value().iter().find(|choices| choices.provider == name).cloned()
    }
}

#[component]
pub fn ModelFields(choice: ModelChoice, needs_judge: bool) -> impl IntoView {
    let providers = choice.providers.get_value();
    let choices =
        providers.iter().map(|choices| (choices.provider.clone(), choices.provider.clone())).collect();
    let models = Signal::derive(move || choice.choices().map(|choices| choices.models).unwrap_or_default());
    let judge = needs_judge.then(|| {
        let everywhere = providers
            .iter()
            .flat_map(|choices| choices.models.iter().map(|model| format!("{}:{model}", choices.provider)));
        view! {
            <TextField
                label="Judge for rubrics"
                name="judge"
                value=choice.judge
                input=Input::Code
                placeholder="The replayed model, or PROVIDER:MODEL"
                suggestions=Vec::from_iter(everywhere)
            />
        }
    });
    view! {
        <div class="columns">
            <SelectField label="Provider" name="provider" value=choice.provider choices />
            <TextField label="Model" name="model" value=choice.model input=Input::Code suggestions=models />
        </div>
        {judge}
    }
    .into_any()
}

#[component]
pub fn NoProvider() -> impl IntoView {
    let may_add = use_session().get().is_some_and(|state| is_admin(&state));
    let about = match may_add {
        true => "A replay calls a model, so Assay needs to know where to find one.",
        false => "A replay calls a model. Ask an administrator to add a provider in Settings.",
    };
    view! {
        <Empty title="No provider yet" about>
            {may_add
                .then(|| {
                    view! {
                        <LinkButton
                            label="Add a provider"
                            href="/settings/providers"
                            emphasis=Emphasis::Primary
                        />
                    }
                })}
        </Empty>
    }
    .into_any()
}

/// The request's own model, unless the provider lists models and that is not one of them.
fn default_model(choices: &ModelChoices, own: Option<&String>) -> String {
    let own = own.filter(|own| choices.models.is_empty() || choices.models.contains(own));
    own.or(choices.models.first()).cloned().unwrap_or_default()
}

fn storage_key(experiment: ExperimentId) -> String {
    format!("replay.model.{experiment}")
}
