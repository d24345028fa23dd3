//! What each name that a client may send stands for.

use std::{collections::BTreeMap, sync::Arc};

use assay_model::{
    Error, ErrorKind, Result,
    policy::PolicyVersion,
    providers::ModelRef,
    routes::{Cascade, FREE_POOLS, INTELLIGENCE, NamedRoute, RoutePlan},
};
use wildmatch::WildMatch;

use super::{definitions::is_route_name, free, policy, store};
use crate::{
    Engine,
    cache::{Cache, Changes},
    calls::catalog::SIMULATOR,
};

pub struct Router(Cache<(), Arc<Table>>);

pub struct Table {
    pub routes: BTreeMap<String, NamedRoute>,
    /// Each provider's preset.
    pub providers: BTreeMap<String, Option<String>>,
    pub policy: Arc<PolicyVersion>,
}

pub struct Destination {
    /// The route's name, or `PROVIDER:MODEL`. An alias has been followed.
    pub name: String,
    pub subscription_only: bool,
    pub(super) target: Target,
}

pub(super) enum Target {
    Model(ModelRef),
    Auto(Vec<ModelRef>),
    Cascade(Cascade),
    Free(Vec<ModelRef>),
    Intelligence(Arc<PolicyVersion>),
}

/// `*` stands for any text, and `?` for one character.
pub fn matches(pattern: &str, name: &str) -> bool {
    pattern == name || (pattern.contains(['*', '?']) && WildMatch::new(pattern).matches(name))
}

impl Router {
    pub(crate) fn new(changes: &Changes) -> Self {
        Self(Cache::new(changes))
    }

    pub async fn table(&self, engine: &Engine) -> Result<Arc<Table>> {
        let load = || async {
            let routes = store::routes((&engine.db).into()).await?;
            Ok(Arc::new(Table {
                routes: routes.into_iter().map(|route| (route.name.clone(), route)).collect(),
                providers: engine.calls.catalog.by_provider(|settings| settings.preset).await?,
                policy: Arc::new(policy::current((&engine.db).into()).await?),
            }))
        };
        self.0.get(&(), load).await
    }

    /// A name that is not known may have been defined just now, by another process.
    pub async fn resolve(&self, engine: &Engine, asked: &str) -> Result<Destination> {
        match self.table(engine).await?.resolve(engine, asked).await {
            Err(error) if error.kind == ErrorKind::NotFound => {
                self.0.forget(&());
                self.table(engine).await?.resolve(engine, asked).await
            }
            found => found,
        }
    }
}

impl Table {
    /// An exact alias, a route, `PROVIDER:MODEL`, the longest alias with a `*`, then a model that one provider lists.
    async fn resolve(&self, engine: &Engine, asked: &str) -> Result<Destination> {
        let alias = match self.routes.get(asked) {
            Some(route) => Some(route),
            None if is_route_name(asked) || self.model(asked).is_some() => None,
            None => self
                .routes
                .values()
                .filter(|route| matches(&route.name, asked))
                .max_by_key(|route| route.name.len()),
        };
        let (name, is_confined) = match alias {
            Some(NamedRoute { plan: RoutePlan::Alias(target), subscription_only, .. }) => {
                (&**target, *subscription_only)
            }
            _ => (asked, false),
        };
        let route = self.routes.get(name).filter(|route| !matches!(route.plan, RoutePlan::Alias(_)));
        let target = match route.map(|route| &route.plan) {
            Some(RoutePlan::Auto(models)) => Target::Auto(models.clone()),
            Some(RoutePlan::Free(models)) => Target::Free(models.clone()),
            Some(RoutePlan::Cascade(cascade)) => Target::Cascade(cascade.clone()),
            _ if name == INTELLIGENCE && self.policy.policy.models.iter().any(|entry| !entry.disabled) => {
                Target::Intelligence(self.policy.clone())
            }
            _ if FREE_POOLS.contains(&name) => {
                Target::Free(free::pool(&engine.calls.catalog.listed().await?, name))
            }
            _ => {
                let model = match self.model(name) {
                    Some(model) => model,
                    None => self.only_listing(engine, name).await?,
                };
                return Ok(Destination { subscription_only: is_confined, ..Destination::model(model) });
            }
        };
        let subscription_only = is_confined || route.is_some_and(|route| route.subscription_only);
        Ok(Destination { name: name.to_owned(), subscription_only, target })
    }

    fn model(&self, name: &str) -> Option<ModelRef> {
        let model: ModelRef = name.contains(':').then(|| name.parse().ok())??;
        (self.providers.contains_key(&model.provider) || model.provider == SIMULATOR).then_some(model)
    }

    async fn only_listing(&self, engine: &Engine, name: &str) -> Result<ModelRef> {
        let listed = engine.calls.catalog.listed().await?;
        let ids: Vec<&ModelRef> =
            listed.iter().map(|model| &model.id).filter(|id| id.model == name).collect();
        let message = match ids.as_slice() {
            [only] => return Ok((*only).clone()),
            [] if name == INTELLIGENCE => {
                format!(
                    "{INTELLIGENCE} has no models yet; add them under Gateway → Policy, or with `assay route score`"
                )
            }
            [] => format!(
                "there is no model, route or alias named `{name}`; write PROVIDER:MODEL, or make it an alias under \
                 Gateway → Routes. GET /v1/models lists what this key can call"
            ),
            [one, other, ..] => {
                format!("more than one provider has `{name}`; write {one} or {other}, or make it an alias")
            }
        };
        Err(Error::new(ErrorKind::NotFound, message))
    }
}

impl Destination {
    pub fn model(model: ModelRef) -> Self {
        Self { name: model.to_string(), subscription_only: false, target: Target::Model(model) }
    }

    pub fn has_models(&self) -> bool {
        !matches!(&self.target, Target::Free(models) if models.is_empty())
    }

    pub fn is_route(&self) -> bool {
        !matches!(self.target, Target::Model(_))
    }
}
