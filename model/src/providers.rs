//! Providers, their models and their prices.

use std::{fmt, str::FromStr};

use crate::{Error, Money, auth::Secret, conversation::Protocol};

/// A model at a provider, written `PROVIDER:MODEL`. The model's name may hold more colons.
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ModelRef {
    pub provider: String,
    pub model: String,
}

keywords! {
    pub enum Billing as "billing class" {
        Metered = "metered", "Metered";
        /// Covered by a plan: a call adds nothing unless its model is given a price.
        Subscription = "subscription", "Subscription";
        /// Free of charge, like a model on your own hardware: zero unless given a price.
        Free = "free", "Free or local";
    }
}

keywords! {
    /// Where a model's prices come from. Discovery never overwrites edited ones.
    pub enum PriceSource as "price source" {
        Edited = "edited", "Edited";
        Provider = "provider", "Provider's list";
        Table = "table", "Built-in table";
        Billing = "billing", "Billing class";
    }
}

records! {
    /// What a known provider needs, so that adding it takes only a key.
    pub struct Preset {
        pub name: String,
        pub label: String,
        pub base_url: String,
        pub protocol: Protocol,
        pub api_key_env: Option<String>,
        pub billing: Billing,
    }

    #[serde(deny_unknown_fields)]
    pub struct ProviderSettings {
        /// The preset that it started from, which also selects that provider's known deviations.
        pub preset: Option<String>,
        /// Ends where `/chat/completions`, `/responses` or `/messages` begins.
        pub base_url: String,
        pub protocol: Protocol,
        /// The name of the environment variable that holds the key.
        pub api_key_env: Option<String>,
        pub billing: Billing,
        pub max_concurrency: Option<u32>,
        pub requests_per_minute: Option<u32>,
        /// How long a call may wait for its next byte; 600 unless set.
        pub timeout_seconds: Option<u32>,
    }

    pub struct Provider {
        pub name: String,
        pub settings: ProviderSettings,
        pub key: KeyState,
        pub models: u32,
        pub revision: u32,
    }

    /// Dollars per million tokens. Cached tokens without a price of their own cost the input price.
    #[derive(Copy, Default)]
    #[serde(deny_unknown_fields)]
    pub struct Prices {
        pub input: Money,
        pub output: Money,
        pub cache_read: Option<Money>,
        pub cache_write: Option<Money>,
    }

    pub struct Model {
        pub id: ModelRef,
        /// `None` is an unknown price, which is never shown as zero.
        pub prices: Option<Prices>,
        pub price_source: Option<PriceSource>,
        pub max_output_tokens: Option<u32>,
        /// 0 for a model that nobody has edited.
        pub revision: u32,
    }

    pub struct ModelList {
        pub models: Vec<Model>,
        /// The date of the built-in price table, such as `2025-11`.
        pub table_date: String,
    }

    /// The outcome of asking a provider for its model list, which costs nothing.
    pub struct Connection {
        pub models: u32,
        pub latency_ms: u32,
        /// Set when the test proves less than it seems to, such as a list that needs no key.
        pub caveat: Option<String>,
    }

    /// What a member may know of a provider: enough to pick a model.
    pub struct ModelChoices {
        pub provider: String,
        pub protocol: Protocol,
        pub models: Vec<String>,
    }
}

keywords! {
    pub enum KeyState as "key state" {
        None = "none", "No key";
        Environment = "environment", "From the environment";
        /// The named variable is not set for this process.
        Missing = "missing", "Variable not set";
        Pasted = "pasted", "Saved in the workspace";
    }
}

inputs! {
    pub struct ListPresets {}

    pub struct ListProviders {}

    pub struct CreateProvider {
        pub name: String,
        pub settings: ProviderSettings,
        /// A pasted key, in place of `api_key_env`. It goes to a private file and is never shown again.
        pub api_key: Option<Secret>,
    }

    pub struct UpdateProvider {
        pub name: String,
        pub revision: u32,
        pub settings: ProviderSettings,
        /// `None` keeps a pasted key, and an empty string removes it. Another origin needs it pasted again.
        pub api_key: Option<Secret>,
    }

    pub struct DeleteProvider {
        pub name: String,
    }

    pub struct TestProvider {
        pub name: String,
    }

    pub struct DiscoverModels {
        pub name: String,
    }

    pub struct ListModels {
        pub provider: Option<String>,
    }

    pub struct GetModel {
        pub id: ModelRef,
    }

    pub struct SetModel {
        pub id: ModelRef,
        /// 0 adds the model, or edits it for the first time.
        pub revision: u32,
        pub prices: Option<Prices>,
        pub max_output_tokens: Option<u32>,
    }

    pub struct DeleteModel {
        pub id: ModelRef,
    }

    pub struct ListModelChoices {}
}

impl ModelRef {
    /// Its name without the maker that some providers put before it.
    pub fn own_name(&self) -> &str {
        self.model.rsplit('/').next().unwrap_or_default()
    }
}

impl fmt::Display for ModelRef {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}:{}", self.provider, self.model)
    }
}

impl FromStr for ModelRef {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        match text.trim().split_once(':') {
            Some((provider, model)) if !provider.is_empty() && !model.is_empty() => {
                Ok(Self { provider: provider.to_ascii_lowercase(), model: model.to_owned() })
            }
            _ => Err(Error::invalid(format!(
                "`{text}` is not a model; write PROVIDER:MODEL, such as openai:gpt-4o"
            ))),
        }
    }
}

as_string!(ModelRef);

impl ProviderSettings {
    /// A metered Chat Completions provider with no key and no limits.
    pub fn at(base_url: &str) -> Self {
        Self {
            preset: None,
            base_url: base_url.to_owned(),
            protocol: Protocol::Chat,
            api_key_env: None,
            billing: Billing::Metered,
            max_concurrency: None,
            requests_per_minute: None,
            timeout_seconds: None,
        }
    }
}

impl Preset {
    pub fn settings(&self) -> ProviderSettings {
        ProviderSettings {
            preset: Some(self.name.clone()),
            protocol: self.protocol,
            api_key_env: self.api_key_env.clone(),
            billing: self.billing,
            ..ProviderSettings::at(&self.base_url)
        }
    }
}
