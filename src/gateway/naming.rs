//! What a path and a request's `model` ask for, together.

use assay_model::{Error, Result, providers::ModelRef, routes::INTELLIGENCE};

use super::{Gateway, door::Entrance};
use crate::{protocol::Incoming, routing::Destination, support::short_text};

/// The name that the request asks for, with the provider in front where the path gives one.
pub(super) fn asked_name(entrance: &Entrance, request: &Incoming) -> Result<String> {
    let model = request.model()?;
    if *entrance == Entrance::Intelligence && !model.contains(':') {
        return Ok(INTELLIGENCE.to_owned());
    }
    if model.trim().is_empty() {
        return Err(
            Error::invalid("the request needs a `model`: PROVIDER:MODEL, a route or an alias").at("model")
        );
    }
    let model = short_text(&model, "model")?;
    match entrance {
        Entrance::Provider { name, .. } => {
            let own =
                model.strip_prefix(name.as_str()).and_then(|rest| rest.strip_prefix(':')).unwrap_or(&model);
            Ok(format!("{}:{own}", short_text(name, "provider")?))
        }
        _ => Ok(model),
    }
}

impl Gateway {
    pub(super) async fn destination(&self, entrance: &Entrance, asked: &str) -> Result<Destination> {
        let Entrance::Provider { name, subscription_only } = entrance else {
            return self.engine.router.resolve(&self.engine, asked).await;
        };
        let provider = self.provider_at(name, *subscription_only).await?;
        let model = asked[name.len() + 1..].to_owned();
        let mut destination = Destination::model(ModelRef { provider, model });
        destination.subscription_only = *subscription_only;
        Ok(destination)
    }

    /// A path names a provider, or else the preset of one. A subscription is a provider of its own.
    pub(super) async fn provider_at(&self, name: &str, subscription_only: bool) -> Result<String> {
        let table = self.engine.router.table(&self.engine).await?;
        let names =
            subscription_only.then(|| format!("{name}-subscription")).into_iter().chain([name.to_owned()]);
        let find = |name: String| {
            let by_preset = || table.providers.iter().find(|(_, preset)| preset.as_ref() == Some(&name));
            table.providers.get_key_value(&name).or_else(by_preset).map(|(name, _)| name.clone())
        };
        // One that was added a moment ago is not in the table, but the catalog finds it.
        Ok(names.filter_map(find).next().unwrap_or_else(|| name.to_owned()))
    }
}
