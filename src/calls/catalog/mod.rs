//! The catalog: providers, their keys and models, and the route that a call takes to one.

mod credentials;
mod discovery;
mod known_models;
mod models;
mod presets;
mod providers;
mod route;
mod store;

use std::{
    collections::{BTreeMap, HashMap},
    path::Path,
    sync::Arc,
};

use assay_model::{
    Result,
    operations::BoxFuture,
    providers::{ModelRef, ProviderSettings},
    routes::Cooldown,
};
use parking_lot::Mutex;
use secrecy::ExposeSecret;
use tokio::sync::OnceCell;

use self::credentials::Credentials;
use super::{cooldowns::Cooldowns, limits::Limits};
use crate::{
    cache::{Cache, Changes},
    db::Db,
};

pub use credentials::checked_variable;
pub use models::{delete_model, discover_models, get_model, list_model_choices, list_models, set_model};
pub use providers::{
    create_provider, delete_provider, list_presets, list_providers, test_provider, update_provider,
};
pub use route::{Endpoint, Route};

/// The provider that the demo replays against. It is built in, so no user's provider takes this name.
pub const SIMULATOR: &str = "simulator";

/// Starts the built-in simulator and gives its base URL. The simulator's crate builds on this one.
pub type StartSimulator = fn() -> BoxFuture<'static, Result<String>>;

pub struct Catalog {
    db: Db,
    credentials: Credentials,
    routes: Cache<ModelRef, Arc<Route>>,
    listed: Cache<(), Arc<[Listed]>>,
    /// By provider. These outlive the routes that share them.
    states: Mutex<HashMap<String, ProviderState>>,
    start_simulator: StartSimulator,
    simulator_url: OnceCell<String>,
}

/// A stored model.
pub struct Listed {
    pub id: ModelRef,
    /// It costs nothing, and draws on no subscription.
    pub is_free: bool,
    /// Where its provider's list says.
    pub sees_images: Option<bool>,
}

#[derive(Clone)]
struct ProviderState {
    revision: u32,
    limits: Arc<Limits>,
    cooldowns: Arc<Cooldowns>,
}

impl Catalog {
    pub fn new(db: Db, workspace: &Path, changes: &Changes, start_simulator: StartSimulator) -> Self {
        Self {
            db,
            credentials: Credentials::new(workspace),
            routes: Cache::new(changes),
            listed: Cache::new(changes),
            states: Mutex::default(),
            start_simulator,
            simulator_url: OnceCell::new(),
        }
    }

    /// Everything needed to call a model. Fails if its provider or its provider's key is missing.
    pub async fn route(&self, id: &ModelRef) -> Result<Arc<Route>> {
        let load = || async {
            let provider = match id.provider.as_str() {
                SIMULATOR => {
                    presets::simulator(self.simulator_url.get_or_try_init(self.start_simulator).await?)
                }
                name => store::provider(&self.db, name).await?,
            };
            let (stored, billing) = (store::model(&self.db, id).await?, provider.settings.billing);
            let edited_output_limit = stored.edited.output_limit;
            let model = models::resolve(stored, billing);
            Ok(Arc::new(Route { endpoint: self.endpoint(&provider)?, model, billing, edited_output_limit }))
        };
        self.routes.get(id, load).await
    }

    /// Every provider's stored models, by name.
    pub async fn listed(&self) -> Result<Arc<[Listed]>> {
        let load = || async {
            let mut listed = Vec::new();
            for provider in store::providers(&self.db).await? {
                let billing = provider.settings.billing;
                listed.extend(store::models(&self.db, &provider.name).await?.into_iter().map(|stored| {
                    let sees_images = stored.sees_images;
                    let model = models::resolve(stored, billing);
                    Listed { is_free: route::is_free(&model, billing), id: model.id, sees_images }
                }));
            }
            Ok(listed.into())
        };
        self.listed.get(&(), load).await
    }

    /// Each provider's name, with its preset.
    pub async fn by_provider<T>(&self, pick: fn(ProviderSettings) -> T) -> Result<BTreeMap<String, T>> {
        let providers = store::providers(&self.db).await?.into_iter();
        Ok(providers.map(|provider| (provider.name, pick(provider.settings))).collect())
    }

    pub fn cooldowns(&self) -> Vec<Cooldown> {
        let states = self.states.lock();
        let mut all: Vec<_> = states.iter().flat_map(|(name, state)| state.cooldowns.list(name)).collect();
        all.sort_by_key(|cooldown| cooldown.until);
        all
    }

    pub async fn provider_names(&self) -> Result<Vec<String>> {
        Ok(store::providers(&self.db).await?.into_iter().map(|provider| provider.name).collect())
    }

    /// A provider's name as it is stored. Fails if there is no such provider.
    pub async fn provider_name(&self, name: &str) -> Result<String> {
        Ok(store::provider(&self.db, name).await?.name)
    }

    /// The provider that takes its key from this variable, or whose key the variable holds a copy of.
    pub(super) async fn provider_keyed_by(&self, variable: &str) -> Result<Option<String>> {
        let value = std::env::var(variable).ok();
        let is_keyed = |provider: &store::StoredProvider| {
            let key = self.credentials.key(&provider.name, &provider.settings).ok().flatten();
            provider.settings.api_key_env.as_deref() == Some(variable)
                || key.zip(value.as_ref()).is_some_and(|(key, value)| key.expose_secret() == value.trim())
        };
        Ok(store::providers(&self.db).await?.into_iter().find(is_keyed).map(|provider| provider.name))
    }

    /// Every provider's key, for removing them from text.
    pub async fn keys(&self) -> Result<Vec<String>> {
        let providers = store::providers(&self.db).await?;
        let keys = providers
            .iter()
            .filter_map(|provider| self.credentials.key(&provider.name, &provider.settings).ok()?);
        Ok(keys.map(|key| key.expose_secret().to_owned()).collect())
    }

    fn endpoint(&self, provider: &store::StoredProvider) -> Result<Endpoint> {
        let key = self.credentials.key(&provider.name, &provider.settings)?;
        let fresh = || ProviderState {
            revision: provider.revision,
            limits: Arc::new(Limits::new(&provider.settings)),
            cooldowns: Arc::default(),
        };
        let mut states = self.states.lock();
        let state = states.entry(provider.name.clone()).or_insert_with(fresh);
        if !state.limits.matches(&provider.settings) {
            state.limits = fresh().limits;
        }
        // An edit may have mended whatever the provider was passed over for.
        if state.revision != provider.revision {
            (state.revision, state.cooldowns) = (provider.revision, Arc::default());
        }
        Endpoint::new(provider, key, state.limits.clone(), state.cooldowns.clone())
    }
}
