//! A provider's address with its key, and a model behind it.

use std::{sync::Arc, time::Duration};

use assay_model::{
    Error, Result,
    conversation::Protocol,
    providers::{Billing, Model},
};
use bytes::Bytes;
use reqwest::header::{AUTHORIZATION, HeaderMap, HeaderName, HeaderValue};
use secrecy::{ExposeSecret, SecretString};
use url::Url;

use super::{presets, store::StoredProvider};
use crate::{
    calls::{clients::root_cause, cooldowns::Cooldowns, limits::Limits, pricing},
    protocol::{self, Dialect},
    secrets::REDACTED,
};

const DEFAULT_TIMEOUT_SECONDS: u32 = 600;
/// Shorter keys, such as the `none` that local servers accept, would match ordinary text.
const MIN_SCRUBBED_KEY_BYTES: usize = 12;

pub struct Route {
    pub endpoint: Endpoint,
    pub model: Model,
    pub billing: Billing,
    /// A limit that a user gave the model, which its provider may not know of.
    pub edited_output_limit: Option<u32>,
}

pub struct Endpoint {
    pub name: String,
    pub protocol: Protocol,
    pub dialect: Dialect,
    /// The longest wait for the next byte.
    pub timeout: Duration,
    pub cooldowns: Arc<Cooldowns>,
    pub base_url: String,
    pub(in crate::calls) call_url: Url,
    pub(in crate::calls) headers: HeaderMap,
    pub(in crate::calls) limits: Arc<Limits>,
    key: Option<SecretString>,
}

impl Route {
    /// Whether a call to it is charged for by itself.
    pub fn is_metered(&self) -> bool {
        self.billing == Billing::Metered || !self.model.prices.as_ref().is_some_and(pricing::is_free)
    }

    pub fn is_free(&self) -> bool {
        is_free(&self.model, self.billing)
    }
}

pub(super) fn is_free(model: &Model, billing: Billing) -> bool {
    billing != Billing::Subscription && model.prices.as_ref().is_some_and(pricing::is_free)
}

impl Endpoint {
    pub(super) fn new(
        provider: &StoredProvider,
        key: Option<SecretString>,
        limits: Arc<Limits>,
        cooldowns: Arc<Cooldowns>,
    ) -> Result<Self> {
        let settings = &provider.settings;
        let call_url = format!("{}{}", settings.base_url, protocol::path(settings.protocol));
        let headers = headers(settings.protocol, key.as_ref()).ok_or_else(|| {
            Error::invalid(format!(
                "the key of the provider {} holds characters that no key has",
                provider.name
            ))
        })?;
        Ok(Self {
            name: provider.name.clone(),
            protocol: settings.protocol,
            dialect: presets::dialect(settings.preset.as_deref()),
            timeout: Duration::from_secs(settings.timeout_seconds.unwrap_or(DEFAULT_TIMEOUT_SECONDS).into()),
            base_url: settings.base_url.clone(),
            call_url: call_url.parse().map_err(Error::internal)?,
            headers,
            limits,
            cooldowns,
            key,
        })
    }

    pub(in crate::calls) fn url(&self, path: &str) -> Result<Url> {
        format!("{}{path}", self.base_url).parse().map_err(Error::internal)
    }

    pub fn has_key(&self) -> bool {
        self.key.is_some()
    }

    /// Some providers quote the key in their errors, and what they send gets stored and shown.
    pub fn scrub(&self, text: &mut String) {
        if let Some(key) = self.echoed_key(text.as_bytes()) {
            *text = text.replace(key, REDACTED);
        }
    }

    pub(in crate::calls) fn scrub_bytes(&self, body: Bytes) -> Bytes {
        match self.echoed_key(&body) {
            Some(key) => String::from_utf8_lossy(&body).replace(key, REDACTED).into(),
            None => body,
        }
    }

    pub(in crate::calls) fn headers_without_key(&self) -> HeaderMap {
        headers(self.protocol, None).unwrap_or_default()
    }

    pub(in crate::calls) fn describe(&self, error: &reqwest::Error) -> String {
        let cause = root_cause(error);
        let action = if error.is_connect() { "cannot connect to" } else { "lost the connection to" };
        format!("{action} {} at {}: {cause}", self.name, self.base_url)
    }

    fn echoed_key(&self, bytes: &[u8]) -> Option<&str> {
        let key = self.key.as_ref()?.expose_secret();
        (key.len() >= MIN_SCRUBBED_KEY_BYTES && memchr::memmem::find(bytes, key.as_bytes()).is_some())
            .then_some(key)
    }
}

fn headers(protocol: Protocol, key: Option<&SecretString>) -> Option<HeaderMap> {
    let mut headers = HeaderMap::new();
    if protocol == Protocol::Messages {
        headers.insert("anthropic-version", HeaderValue::from_static("2023-06-01"));
    }
    if let Some(key) = key.map(ExposeSecret::expose_secret) {
        let mut insert = |name: HeaderName, text: &str| {
            let mut value = HeaderValue::from_str(text).ok()?;
            value.set_sensitive(true);
            headers.insert(name, value);
            Some(())
        };
        // Anthropic takes either; other servers of its protocol take one or the other.
        insert(AUTHORIZATION, &format!("Bearer {key}"))?;
        if protocol == Protocol::Messages {
            insert(HeaderName::from_static("x-api-key"), key)?;
        }
    }
    Some(headers)
}
