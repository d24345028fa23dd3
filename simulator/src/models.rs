//! The list of models, in OpenAI's shape or in Anthropic's pages.

use assay_core::protocol::ProviderError;
use assay_model::conversation::Protocol;
use axum::{extract::Query, http::Uri};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::script::{ListedModel, MODEL_NAMES};

const DEFAULT_PAGE_SIZE: usize = 20;

#[derive(Deserialize)]
struct Page {
    limit: Option<usize>,
    after_id: Option<String>,
    before_id: Option<String>,
}

pub fn list(scripted: &[ListedModel], protocol: Protocol, uri: &Uri) -> Result<Value, ProviderError> {
    let built_in =
        MODEL_NAMES.iter().map(|name| ListedModel { id: (*name).to_owned(), ..ListedModel::default() });
    let models = if scripted.is_empty() { built_in.collect() } else { scripted.to_vec() };
    if protocol == Protocol::Messages {
        let Query(page) = Query::try_from_uri(uri).map_err(|error| ProviderError::from_status(400, error))?;
        return page_of(&models, &page);
    }
    let data = models.iter().map(|model| {
        let mut entry = json!(model);
        (entry["object"], entry["created"], entry["owned_by"]) =
            ("model".into(), 0.into(), "simulator".into());
        entry
    });
    Ok(json!({ "object": "list", "data": data.collect::<Value>() }))
}

fn page_of(models: &[ListedModel], page: &Page) -> Result<Value, ProviderError> {
    let position = |id: &str| {
        let found = models.iter().position(|model| model.id == id);
        found
            .ok_or_else(|| ProviderError::from_status(400, format_args!("no listed model has the ID `{id}`")))
    };
    let limit = page.limit.unwrap_or(DEFAULT_PAGE_SIZE).max(1);
    let (shown, has_more) = if let Some(id) = &page.before_id {
        let end = position(id)?;
        (&models[end.saturating_sub(limit)..end], end > limit)
    } else {
        let rest =
            &models[page.after_id.as_deref().map(position).transpose()?.map_or(0, |after| after + 1)..];
        (&rest[..rest.len().min(limit)], rest.len() > limit)
    };
    let data = shown.iter().map(|ListedModel { id, .. }| {
        json!({ "type": "model", "id": id, "display_name": id, "created_at": "1970-01-01T00:00:00Z" })
    });
    Ok(json!({
        "data": data.collect::<Value>(),
        "has_more": has_more,
        "first_id": shown.first().map(|model| &model.id),
        "last_id": shown.last().map(|model| &model.id),
    }))
}
