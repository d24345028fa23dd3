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
    collections::HashMap,
    path::Path,
    sync::Arc,
    time::{Duration, Instant},
};

use assay_model::{Result, operations::BoxFuture, providers::ModelRef};
use parking_lot::RwLock;
use secrecy::ExposeSecret;
use tokio::sync::OnceCell;

use self::credentials::Credentials;
use super::limits::Limits;
use crate::db::Db;

pub(super) use credentials::checked_variable;
pub use models::{delete_model, discover_models, get_model, list_model_choices, list_models, set_model};
pub use providers::{
    create_provider, delete_provider, list_presets, list_providers, test_provider, update_provider,
};
pub use route::{Endpoint, Route};

/// The provider that the demo replays against. It is built in, so no user's provider takes this name.
pub const SIMULATOR: &str = "simulator";

/// Starts the built-in simulator and gives its base URL. The simulator's crate builds on this one.
pub type StartSimulator = fn() -> BoxFuture<'static, Result<String>>;

/// How long another process's change can go unnoticed.
const FRESH_FOR: Duration = Duration::from_secs(1);
const MAX_CACHED_ROUTES: usize = 10_000;

pub struct Catalog {
    db: Db,
    credentials: Credentials,
    routes: RwLock<HashMap<ModelRef, (Instant, Arc<Route>)>>,
    limits: RwLock<HashMap<String, Arc<Limits>>>,
    start_simulator: StartSimulator,
    simulator_url: OnceCell<String>,
}

impl Catalog {
    pub fn new(db: Db, workspace: &Path, start_simulator: StartSimulator) -> Self {
        Self {
            db,
            credentials: Credentials::new(workspace),
            routes: RwLock::default(),
            limits: RwLock::default(),
            start_simulator,
            simulator_url: OnceCell::new(),
        }
    }

    /// Everything needed to call a model. Fails if its provider or its provider's key is missing.
    pub async fn route(&self, id: &ModelRef) -> Result<Arc<Route>> {
        if let Some((_, route)) =
            self.routes.read().get(id).filter(|(loaded, _)| loaded.elapsed() < FRESH_FOR)
        {
            return Ok(route.clone());
        }
        let loaded = Instant::now();
        let provider = match id.provider.as_str() {
            SIMULATOR => presets::simulator(self.simulator_url.get_or_try_init(self.start_simulator).await?),
            name => store::provider(&self.db, name).await?,
        };
        let model = models::resolve(store::model(&self.db, id).await?, provider.settings.billing);
        let route = Arc::new(Route { endpoint: self.endpoint(&provider)?, model });

        let mut routes = self.routes.write();
        if routes.len() >= MAX_CACHED_ROUTES {
            routes.clear();
        }
        routes.insert(id.clone(), (loaded, route.clone()));
        Ok(route)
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
        // Limits count calls in flight, so they outlive the routes that share them.
        let mut all_limits = self.limits.write();
        let limits = match all_limits.get(&provider.name).filter(|limits| limits.matches(&provider.settings))
        {
            Some(limits) => limits.clone(),
            None => Arc::new(Limits::new(&provider.settings)),
        };
        all_limits.insert(provider.name.clone(), limits.clone());
        Endpoint::new(provider, key, limits)
    }

    fn forget_routes(&self) {
        self.routes.write().clear();
    }
}
