//! `/v1/models`: what a key can call, in OpenAI's shape or in Anthropic's pages.

use std::collections::HashMap;

use assay_model::{
    Error, Result, Timestamp,
    conversation::Protocol,
    routes::{FREE_POOLS, INTELLIGENCE},
};
use http::Response;
use serde_json::{Value, json};

use super::{
    Door, Gateway, Payload, clients,
    door::{Entrance, Service},
    response::Head,
};
use crate::{auth::Key, calls::Refusal};

const DEFAULT_PAGE_SIZE: usize = 20;
const MAX_PAGE_SIZE: usize = 1_000;

struct Entry {
    id: String,
    owner: String,
}

impl Gateway {
    pub(super) async fn list_models(
        &self,
        door: &Door,
        key: &Key,
        protocol: Protocol,
        query: Option<&str>,
    ) -> Result<Response<Payload>, Refusal> {
        let entries = self.entries(&door.entrance, key).await?;
        let body = match (&door.service, protocol) {
            (Service::Model(id), _) => {
                let aliased = self.aliased(&door.entrance, key, id).await;
                let entry = entries.iter().find(|entry| entry.id == *id).or(aliased.as_ref());
                entry.ok_or_else(|| Error::not_found(format_args!("the model `{id}`")))?.write(protocol)
            }
            (_, Protocol::Messages) => page(&entries, query.unwrap_or_default())?,
            _ => {
                json!({ "object": "list", "data": Value::from_iter(entries.iter().map(|entry| entry.write(protocol))) })
            }
        };
        Ok(Head::new(false).with_json(&body))
    }

    /// A name that is not listed, since only an alias with a wildcard stands for it.
    async fn aliased(&self, entrance: &Entrance, key: &Key, id: &str) -> Option<Entry> {
        let destination = self.engine.router.resolve(&self.engine, id).await.ok()?;
        let is_allowed = clients::allows(key, id) || clients::allows(key, &destination.name);
        (*entrance == Entrance::Main && destination.name != id && is_allowed)
            .then(|| Entry { id: id.to_owned(), owner: "assay".to_owned() })
    }

    /// Routes and aliases, then the stored models.
    async fn entries(&self, entrance: &Entrance, key: &Key) -> Result<Vec<Entry>> {
        let engine = &*self.engine;
        let listed = engine.calls.catalog.listed().await?;
        let allowed = listed.iter().map(|model| &model.id).filter(|id| clients::allows(key, &id.to_string()));
        if let Entrance::Provider { name, subscription_only } = entrance {
            let provider = engine
                .calls
                .catalog
                .provider_name(&self.provider_at(name, *subscription_only).await?)
                .await?;
            let own = allowed.filter(|id| id.provider == provider);
            return Ok(own.map(|id| Entry { id: id.model.clone(), owner: provider.clone() }).collect());
        }

        let table = engine.router.table(engine).await?;
        let built_in =
            [INTELLIGENCE].into_iter().chain(FREE_POOLS).filter(|name| !table.routes.contains_key(*name));
        let names: Vec<&str> = table.routes.keys().map(String::as_str).chain(built_in).collect();
        let mut entries = Vec::new();
        for name in names {
            if !name.contains('*')
                && let Ok(destination) = engine.router.resolve(engine, name).await
                && destination.has_models()
                && (clients::allows(key, name) || clients::allows(key, &destination.name))
            {
                entries.push(Entry { id: name.to_owned(), owner: "assay".to_owned() });
            }
        }
        let models = allowed.map(|id| Entry { id: id.to_string(), owner: id.provider.clone() });
        entries.extend(models.filter(|entry| !table.routes.contains_key(&entry.id)));
        Ok(entries)
    }
}

impl Entry {
    /// When a model came out is not known, and both shapes have the epoch for that.
    fn write(&self, protocol: Protocol) -> Value {
        let id = &self.id;
        match protocol {
            Protocol::Messages => {
                json!({ "type": "model", "id": id, "display_name": id, "created_at": Timestamp(0).rfc3339() })
            }
            _ => json!({ "id": id, "object": "model", "created": 0, "owned_by": self.owner }),
        }
    }
}

fn page(entries: &[Entry], query: &str) -> Result<Value> {
    let query: HashMap<_, _> = url::form_urlencoded::parse(query.as_bytes()).collect();
    let limit = query.get("limit").map_or(Some(DEFAULT_PAGE_SIZE), |limit| limit.parse().ok());
    let limit = limit.filter(|limit| (1..=MAX_PAGE_SIZE).contains(limit));
    let limit = limit.ok_or_else(|| Error::invalid(format!("`limit` must be from 1 to {MAX_PAGE_SIZE}")))?;
    let position = |name: &str| {
        let find = |id| entries.iter().position(|entry| entry.id == id);
        let unknown = || Error::invalid(format!("`{name}` is not the ID of a listed model"));
        query.get(name).map(|id| find(id.to_string()).ok_or_else(unknown)).transpose()
    };
    let (shown, has_more) = match position("before_id")? {
        Some(end) => (&entries[end.saturating_sub(limit)..end], end > limit),
        None => {
            let rest = &entries[position("after_id")?.map_or(0, |after| after + 1)..];
            (&rest[..rest.len().min(limit)], rest.len() > limit)
        }
    };
    Ok(json!({
        "data": Value::from_iter(shown.iter().map(|entry| entry.write(Protocol::Messages))),
        "has_more": has_more,
        "first_id": shown.first().map(|entry| &entry.id),
        "last_id": shown.last().map(|entry| &entry.id),
    }))
}
