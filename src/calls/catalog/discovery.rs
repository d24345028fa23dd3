//! Asking a provider which models it has, and reading the prices and limits that it gives.

use std::{collections::BTreeMap, time::Duration};

use assay_model::{Error, MAX_BODY_BYTES, Money, Result, conversation::Protocol, providers::Prices};
use reqwest::{Client, header::HeaderMap};
use serde_json::Value;

use super::{
    Endpoint,
    store::{Listing, Terms},
};
use crate::{
    calls::body,
    protocol::{self, Dialect},
};

const TIMEOUT: Duration = Duration::from_secs(20);
const MAX_PAGES: usize = 50;

pub async fn list_models(
    client: &Client,
    endpoint: &Endpoint,
    preset: Option<&str>,
) -> Result<BTreeMap<String, Listing>> {
    let mut models = BTreeMap::new();
    let mut after: Option<String> = None;
    for _ in 0..MAX_PAGES {
        let mut query = Vec::new();
        if endpoint.protocol == Protocol::Messages {
            query.push(("limit", "1000"));
        }
        if preset.is_some_and(|preset| preset.starts_with("nanogpt")) {
            query.push(("detailed", "true"));
        }
        query.extend(after.as_deref().map(|id| ("after_id", id)));

        let page = get(client, endpoint, "/models", &query, endpoint.headers.clone()).await?;
        let entries = page.get("data").unwrap_or(&page).as_array().ok_or_else(|| not_a_list(endpoint))?;
        models.extend(entries.iter().filter_map(read_entry));
        match page["last_id"].as_str().filter(|_| page["has_more"] == true) {
            Some(last) if after.as_deref() != Some(last) => after = Some(last.to_owned()),
            _ => break,
        }
    }
    Ok(models)
}

/// Whether a successful listing shows that the key is good. Some providers list for anyone.
pub async fn proves_key(client: &Client, endpoint: &Endpoint) -> Result<bool> {
    if endpoint.dialect == Dialect::OpenRouter {
        return get(client, endpoint, "/key", &[], endpoint.headers.clone()).await.map(|_| true);
    }
    Ok(get(client, endpoint, "/models", &[], endpoint.headers_without_key()).await.is_err())
}

async fn get(
    client: &Client,
    endpoint: &Endpoint,
    path: &str,
    query: &[(&str, &str)],
    headers: HeaderMap,
) -> Result<Value> {
    let mut url = endpoint.url(path)?;
    if !query.is_empty() {
        url.query_pairs_mut().extend_pairs(query);
    }
    let response = client.get(url).headers(headers).timeout(TIMEOUT).send().await;
    let mut response = response.map_err(|error| Error::upstream(endpoint.describe(&error)))?;
    let status = response.status();
    let body = body::read_all(&mut response, endpoint, MAX_BODY_BYTES)
        .await
        .map_err(|error| Error::upstream(error.message))?;
    if status.is_success() {
        return serde_json::from_slice(&body).map_err(|_| not_a_list(endpoint));
    }
    let body = endpoint.scrub_bytes(body);
    let cause =
        protocol::read_response(endpoint.protocol, status.as_u16(), &body).err().map(|error| error.message);
    let advice = match status.as_u16() {
        401 | 403 => " (check the key)",
        300..=399 => " (redirects are not followed; use the final address as the base URL)",
        404 => " (check the base URL, which often ends in /v1)",
        _ => "",
    };
    let address = format!("{}{path}", endpoint.base_url);
    Err(Error::upstream(format!("{address} answered {status}{advice}: {}", cause.unwrap_or_default())))
}

fn not_a_list(endpoint: &Endpoint) -> Error {
    Error::upstream(format!("{}/models is not a list of models; check the base URL", endpoint.base_url))
}

fn read_entry(entry: &Value) -> Option<(String, Listing)> {
    let id = entry["id"].as_str().filter(|id| !id.is_empty())?;
    let output_limit = [
        "/top_provider/max_completion_tokens",
        "/max_output_tokens",
        "/max_completion_tokens",
        "/max_tokens",
    ]
    .iter()
    .find_map(|pointer| u32::try_from(entry.pointer(pointer)?.as_u64()?).ok().filter(|&limit| limit > 0));
    // OpenRouter's spelling, then NanoGPT's.
    let modalities = entry["architecture"]["input_modalities"].as_array();
    let sees_images = modalities.map(|kinds| kinds.iter().any(|kind| kind == "image"));
    let sees_images = sees_images.or(entry["capabilities"]["vision"].as_bool());
    let terms = Terms { prices: read_prices(&entry["pricing"]), output_limit };
    Some((id.to_owned(), Listing { terms, sees_images }))
}

/// OpenRouter gives strings of dollars per token, and NanoGPT numbers with their unit.
/// Any other shape stays unknown, since a guessed unit would be wrong a millionfold.
fn read_prices(pricing: &Value) -> Option<Prices> {
    if pricing["currency"].as_str().is_some_and(|currency| currency != "USD") {
        return None;
    }
    let price = |field: &str| {
        let per_million = match (&pricing[field], pricing["unit"].as_str()) {
            (Value::String(per_token), None) => per_token.parse::<f64>().ok()? * 1e6,
            (Value::Number(per_million), Some("per_million_tokens")) => per_million.as_f64()?,
            _ => return None,
        };
        Money::from_dollars(per_million)
    };
    Some(Prices {
        input: price("prompt")?,
        output: price("completion")?,
        cache_read: price("input_cache_read"),
        cache_write: price("input_cache_write"),
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn prices_are_read_only_where_their_unit_is_known() {
        let input = |pricing| read_prices(&pricing).map(|prices| prices.input.exact());
        assert_eq!(input(json!({"prompt": "0.00000015", "completion": "0.0000006"})).unwrap(), "0.15");
        assert_eq!(input(json!({"prompt": 3, "completion": 15, "unit": "per_million_tokens"})).unwrap(), "3");
        assert_eq!(input(json!({"prompt": "0", "completion": "0"})).unwrap(), "0");
        // A router whose price depends on the model that it picks.
        assert_eq!(input(json!({"prompt": "-1", "completion": "-1"})), None);
        assert_eq!(input(json!({"prompt": 0.003, "completion": 0.015})), None);
        assert_eq!(input(json!({"prompt": "1", "completion": "1", "currency": "XNO"})), None);
    }
}
