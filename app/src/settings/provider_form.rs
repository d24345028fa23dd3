//! The fields of a provider, for adding one and for changing it.

use assay_model::{
    Keyword, Result,
    auth::Secret,
    conversation::Protocol,
    providers::{Billing, KeyState, Preset, Provider, ProviderSettings},
};
use leptos::prelude::*;

use crate::{
    components::{Disclosure, Input, SelectField, TextField, choices, optional_text, when, whole_number},
    format::or_empty,
};

#[derive(Clone, Copy, Default)]
pub struct ProviderDraft {
    pub preset: RwSignal<String>,
    base_url: RwSignal<String>,
    protocol: RwSignal<String>,
    /// A [`KeyState`]: where the key comes from.
    key_source: RwSignal<String>,
    api_key_env: RwSignal<String>,
    api_key: RwSignal<String>,
    billing: RwSignal<String>,
    max_concurrency: RwSignal<String>,
    requests_per_minute: RwSignal<String>,
    timeout_seconds: RwSignal<String>,
    has_saved_key: bool,
}

#[component]
pub fn ProviderFields(draft: ProviderDraft) -> impl IntoView {
    let sources = [
        (KeyState::Pasted, "Paste a key"),
        (KeyState::Environment, "Environment variable"),
        (KeyState::None, "No key"),
    ];
    let sources = sources.map(|(source, label)| (source.as_str().to_owned(), label.to_owned())).to_vec();
    let variable = move || {
        view! {
            <TextField
                label="Variable name"
                name="api_key_env"
                value=draft.api_key_env
                input=Input::Code
                hint="Set it where Assay runs. Only its name is stored."
                required=true
            />
        }
    };
    let pasted = move || {
        view! {
            <TextField
                label="Key"
                name="api_key"
                value=draft.api_key
                input=Input::Secret
                placeholder=if draft.has_saved_key { "Keep the saved key" } else { "" }
                hint="It goes to a private file in the workspace and is never shown again."
                required=!draft.has_saved_key
            />
        }
    };
    view! {
        <div class="columns">
            <TextField
                label="Base URL"
                name="base_url"
                value=draft.base_url
                input=Input::Code
                placeholder="https://api.example.com/v1"
                hint="It ends where /chat/completions, /responses or /messages begins."
                required=true
            />
            <SelectField
                label="Protocol"
                name="protocol"
                value=draft.protocol
                choices={choices::<Protocol>()}
            />
        </div>
        <div class="columns">
            <SelectField label="Authentication" name="key_source" value=draft.key_source choices=sources />
            {when(move || draft.uses(KeyState::Environment), variable)}
            {when(move || draft.uses(KeyState::Pasted), pasted)}
        </div>
        <Disclosure summary="Billing and limits">
            <div class="columns narrow-columns">
                <SelectField
                    label="Billing"
                    name="billing"
                    value=draft.billing
                    choices={choices::<Billing>()}
                />
                <TextField
                    label="Calls at once"
                    name="max_concurrency"
                    value=draft.max_concurrency
                    input=Input::Number
                    placeholder="No limit"
                />
                <TextField
                    label="Calls a minute"
                    name="requests_per_minute"
                    value=draft.requests_per_minute
                    input=Input::Number
                    placeholder="No limit"
                />
                <TextField
                    label="Timeout in seconds"
                    name="timeout_seconds"
                    value=draft.timeout_seconds
                    input=Input::Number
                    placeholder="600"
                />
            </div>
        </Disclosure>
    }
    .into_any()
}

impl ProviderDraft {
    pub fn of(provider: &Provider) -> Self {
        let draft = Self { has_saved_key: provider.key == KeyState::Pasted, ..Self::default() };
        let source = if provider.key == KeyState::Missing { KeyState::Environment } else { provider.key };
        let settings = &provider.settings;
        draft.fill(
            &settings.base_url,
            settings.protocol,
            settings.billing,
            settings.api_key_env.as_ref(),
            source,
        );
        draft.preset.set(or_empty(settings.preset.as_ref()));
        draft.max_concurrency.set(or_empty(settings.max_concurrency));
        draft.requests_per_minute.set(or_empty(settings.requests_per_minute));
        draft.timeout_seconds.set(or_empty(settings.timeout_seconds));
        draft
    }

    /// `None` is a provider at any base URL.
    pub fn start_from(self, preset: Option<&Preset>) {
        let Some(preset) = preset else {
            return self.fill("", Protocol::Chat, Billing::Metered, None, KeyState::None);
        };
        let source = if preset.api_key_env.is_some() { KeyState::Pasted } else { KeyState::None };
        self.fill(&preset.base_url, preset.protocol, preset.billing, preset.api_key_env.as_ref(), source);
    }

    /// The settings, and the key to save. An empty key removes the saved one.
    pub fn read(self) -> Result<(ProviderSettings, Option<Secret>)> {
        let settings = ProviderSettings {
            preset: optional_text(self.preset),
            base_url: self.base_url.read().trim().to_owned(),
            protocol: self.protocol.read().parse()?,
            api_key_env: optional_text(self.api_key_env).filter(|_| self.uses(KeyState::Environment)),
            billing: self.billing.read().parse()?,
            max_concurrency: whole_number(self.max_concurrency, "max_concurrency")?,
            requests_per_minute: whole_number(self.requests_per_minute, "requests_per_minute")?,
            timeout_seconds: whole_number(self.timeout_seconds, "timeout_seconds")?,
        };
        let key = match self.uses(KeyState::Pasted) {
            true => optional_text(self.api_key),
            false => self.has_saved_key.then(String::new),
        };
        Ok((settings, key.map(Secret)))
    }

    fn uses(self, source: KeyState) -> bool {
        *self.key_source.read() == source.as_str()
    }

    /// It clears the key, which was meant for another address.
    fn fill(
        self,
        base_url: &str,
        protocol: Protocol,
        billing: Billing,
        variable: Option<&String>,
        source: KeyState,
    ) {
        self.base_url.set(base_url.to_owned());
        self.protocol.set(protocol.to_string());
        self.billing.set(billing.to_string());
        self.api_key_env.set(or_empty(variable));
        self.key_source.set(source.to_string());
        self.api_key.set(String::new());
    }
}
