//! `assay provider` and `assay model`.

use assay_core::Context;
use assay_model::{
    Error, Money, Result,
    auth::Secret,
    conversation::Protocol,
    operations::{Backend, prelude::*},
};

use super::{
    Exit,
    io::{self, Confirm, print},
};

#[derive(clap::Subcommand)]
pub enum ProviderCommand {
    /// Add a provider. A preset's name alone is enough: `assay provider add openai`
    Add {
        name: String,
        /// Start from this preset; `assay provider presets` lists them
        #[arg(long)]
        preset: Option<String>,
        #[command(flatten)]
        flags: ProviderFlags,
    },
    /// Change a provider
    Set {
        name: String,
        #[command(flatten)]
        flags: ProviderFlags,
    },
    /// List providers
    List,
    /// List the presets
    Presets,
    /// Test a provider's address and key, at no cost
    Test { name: String },
    /// Delete a provider, with its models and saved key
    Remove {
        name: String,
        #[command(flatten)]
        confirm: Confirm,
    },
}

#[derive(clap::Args)]
pub struct ProviderFlags {
    /// Ends where /chat/completions, /responses or /messages begins
    #[arg(long, value_name = "URL")]
    base_url: Option<String>,
    /// chat (the default), responses or messages
    #[arg(long)]
    protocol: Option<Protocol>,
    /// The environment variable that holds the key; "" for no key
    #[arg(long, value_name = "VAR")]
    api_key_env: Option<String>,
    /// Save the first line of stdin as the key, in a private file in the workspace
    #[arg(long, conflicts_with = "api_key_env")]
    api_key_stdin: bool,
    /// metered (the default), subscription or free
    #[arg(long)]
    billing: Option<Billing>,
    /// The most calls in flight; 0 for no limit
    #[arg(long, value_name = "N")]
    max_concurrency: Option<u32>,
    /// The most calls a minute; 0 for no limit
    #[arg(long, value_name = "N")]
    requests_per_minute: Option<u32>,
    /// How long a call may wait for its next byte [default: 600]
    #[arg(long, value_name = "N")]
    timeout_seconds: Option<u32>,
}

#[derive(clap::Subcommand)]
pub enum ModelCommand {
    /// Set a model's prices, in dollars per million tokens, and its output limit
    Set {
        /// PROVIDER:MODEL
        model: ModelRef,
        #[command(flatten)]
        flags: ModelFlags,
    },
    /// Show the prices and output limit that a call to a model would use
    Show { model: ModelRef },
    /// List stored models
    List {
        #[arg(long, value_name = "NAME")]
        provider: Option<String>,
    },
    /// Store the models that a provider lists, with the prices that it gives
    Discover { provider: String },
    /// Forget a model and its edited prices
    Remove {
        model: ModelRef,
        #[command(flatten)]
        confirm: Confirm,
    },
}

#[derive(clap::Args)]
pub struct ModelFlags {
    #[arg(long, value_name = "P")]
    input_price: Option<Money>,
    #[arg(long, value_name = "P")]
    output_price: Option<Money>,
    #[arg(long, value_name = "P")]
    cache_read_price: Option<Money>,
    #[arg(long, value_name = "P")]
    cache_write_price: Option<Money>,
    #[arg(long, value_name = "N")]
    max_output_tokens: Option<u32>,
}

impl ProviderCommand {
    pub(super) async fn run(self, context: &Context) -> Result<Exit> {
        let provider = match self {
            Self::Add { name, preset, flags } => {
                let start = starting_settings(context, &name, preset, &flags).await?;
                let (settings, api_key) = flags.apply(start)?;
                context.create_provider(CreateProvider { name, settings, api_key }).await?
            }
            Self::Set { name, flags } => {
                let providers = context.list_providers(ListProviders {}).await?;
                let found = providers.into_iter().find(|provider| provider.name.eq_ignore_ascii_case(&name));
                let provider = found.ok_or_else(|| Error::not_found(format_args!("the provider {name}")))?;
                let (settings, api_key) = flags.apply(provider.settings)?;
                context
                    .update_provider(UpdateProvider { name, revision: provider.revision, settings, api_key })
                    .await?
            }
            Self::List => return print(&context.list_providers(ListProviders {}).await?),
            Self::Presets => return print(&context.list_presets(ListPresets {}).await?),
            Self::Test { name } => return print(&context.test_provider(TestProvider { name }).await?),
            Self::Remove { name, confirm } => {
                return confirm
                    .delete("provider", &name, context.delete_provider(DeleteProvider { name: name.clone() }))
                    .await;
            }
        };
        if let (KeyState::Missing, Some(variable)) = (provider.key, &provider.settings.api_key_env) {
            io::tell(format_args!(
                "note: {variable} is not set here; set it wherever Assay calls {}",
                provider.name
            ));
        }
        io::print_with_id(&provider.name, &provider)
    }
}

impl ProviderFlags {
    fn apply(self, old: ProviderSettings) -> Result<(ProviderSettings, Option<Secret>)> {
        let origin = |url: &str| url::Url::parse(url).map(|url| url.origin()).ok();
        let moves = self.base_url.as_deref().is_some_and(|new| origin(new) != origin(&old.base_url));
        let names_key = self.api_key_stdin || self.api_key_env.is_some();
        if let Some(variable) = old.api_key_env.as_ref().filter(|_| moves && !names_key) {
            return Err(Error::invalid(format!(
                "{variable} is the key for {}; name the key for the new address with --api-key-env (\"\" for none)",
                old.base_url
            )));
        }
        let api_key = match (self.api_key_stdin, names_key) {
            (true, _) => Some(io::read_secret("key")?),
            (false, true) => Some(Secret::default()),
            (false, false) => None,
        };
        let limit = |new: Option<u32>, old: Option<u32>| new.or(old).filter(|&limit| limit > 0);
        let settings = ProviderSettings {
            preset: old.preset,
            base_url: self.base_url.unwrap_or(old.base_url),
            protocol: self.protocol.unwrap_or(old.protocol),
            api_key_env: self.api_key_env.or(old.api_key_env),
            billing: self.billing.unwrap_or(old.billing),
            max_concurrency: limit(self.max_concurrency, old.max_concurrency),
            requests_per_minute: limit(self.requests_per_minute, old.requests_per_minute),
            timeout_seconds: self.timeout_seconds.or(old.timeout_seconds),
        };
        Ok((settings, api_key))
    }
}

impl ModelCommand {
    pub(super) async fn run(self, context: &Context) -> Result<Exit> {
        match self {
            Self::Set { model, flags } => {
                let model = context.get_model(GetModel { id: model }).await?;
                print(&context.set_model(flags.apply(model)?).await?)
            }
            Self::Show { model } => print(&context.get_model(GetModel { id: model }).await?),
            Self::List { provider } => print(&context.list_models(ListModels { provider }).await?),
            Self::Discover { provider } => {
                print(&context.discover_models(DiscoverModels { name: provider }).await?)
            }
            Self::Remove { model, confirm } => {
                confirm.delete("model", &model, context.delete_model(DeleteModel { id: model.clone() })).await
            }
        }
    }
}

impl ModelFlags {
    fn apply(self, model: Model) -> Result<SetModel> {
        // A new input price from another source makes that source's cache prices meaningless.
        let keeps_cache = model.price_source == Some(PriceSource::Edited) || self.input_price.is_none();
        let (old, cached) = (model.prices, model.prices.filter(|_| keeps_cache).unwrap_or_default());
        let cache =
            (self.cache_read_price.or(cached.cache_read), self.cache_write_price.or(cached.cache_write));
        let prices = match (
            self.input_price.or(old.map(|old| old.input)),
            self.output_price.or(old.map(|old| old.output)),
        ) {
            (Some(input), Some(output)) => {
                Some(Prices { input, output, cache_read: cache.0, cache_write: cache.1 })
            }
            (None, None) if cache == (None, None) => None,
            _ => {
                return Err(Error::invalid(format!(
                    "{} has no price yet; give both --input-price and --output-price",
                    model.id
                )));
            }
        };
        let max_output_tokens = self.max_output_tokens.or(model.max_output_tokens);
        Ok(SetModel { id: model.id, revision: model.revision, prices, max_output_tokens })
    }
}

/// The name picks a preset only without `--base-url`, so a preset's key never goes elsewhere unasked.
async fn starting_settings(
    context: &Context,
    name: &str,
    preset: Option<String>,
    flags: &ProviderFlags,
) -> Result<ProviderSettings> {
    if let (None, Some(base_url)) = (&preset, &flags.base_url) {
        return Ok(ProviderSettings::at(base_url));
    }
    let wanted = preset.as_deref().unwrap_or(name);
    let presets = context.list_presets(ListPresets {}).await?;
    presets.iter().find(|preset| preset.name.eq_ignore_ascii_case(wanted)).map(Preset::settings).ok_or_else(
        || {
            let names: Vec<&str> = presets.iter().map(|preset| preset.name.as_str()).collect();
            Error::invalid(format!(
                "{wanted} is not a preset; give --base-url, or use one of: {}",
                names.join(", ")
            ))
        },
    )
}
