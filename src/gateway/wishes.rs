//! What a caller asks of the routing, in the request's `routing` field or in headers.

use assay_model::{
    Error, Result,
    policy::{Capability, Profile, TaskKind},
};
use http::HeaderMap;
use serde::Deserialize;

use crate::{calls::header, json, routing::Wishes};

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Routing {
    version: Option<u32>,
    /// A caller's label for itself, which has no effect.
    #[serde(rename = "source")]
    _source: Option<String>,
    task: Option<String>,
    profile: Option<Profile>,
    billing: Option<String>,
    allow_paid_overage: Option<bool>,
    required_capabilities: Vec<Capability>,
    max_attempts: Option<u32>,
    max_escalations: Option<u32>,
    deadline_ms: Option<u32>,
    max_total_tokens: Option<u32>,
}

/// The field outranks the headers, except that either can rule out metered models.
pub fn read(field: Option<&str>, headers: &HeaderMap) -> Result<Wishes> {
    let read = || {
        let routing: Routing =
            field.map(|text| json::parse(text, "`routing`")).transpose()?.unwrap_or_default();
        if routing.version.is_some_and(|version| version != 1) || routing.max_attempts == Some(0) {
            return Err(Error::invalid("in `routing`, `version` must be 1 and `max_attempts` at least 1"));
        }
        let by_field = is_subscription_only(routing.billing.as_deref())?;
        let by_header = is_subscription_only(header(headers, "x-assay-billing"))?;
        Ok(Wishes {
            task: routing.task.as_deref().or(header(headers, "x-assay-task")).map_or(Ok(None), task)?,
            profile: routing.profile,
            subscription_only: by_field || by_header || routing.allow_paid_overage == Some(false),
            capabilities: routing.required_capabilities,
            max_attempts: routing.max_attempts,
            max_escalations: routing.max_escalations,
            deadline_ms: routing.deadline_ms,
            max_total_tokens: routing.max_total_tokens,
        })
    };
    read().map_err(|error| error.at("routing"))
}

/// `None` leaves it to the classifier.
fn task(name: &str) -> Result<Option<TaskKind>> {
    match name.trim().to_ascii_lowercase().as_str() {
        "general" => Ok(None),
        "planning" | "assessment" | "research" => Ok(Some(TaskKind::Reasoning)),
        name => name.parse().map(Some),
    }
}

fn is_subscription_only(billing: Option<&str>) -> Result<bool> {
    match billing.map(|billing| billing.trim().to_ascii_lowercase()).as_deref() {
        None | Some("configured") => Ok(false),
        Some("subscription-only") => Ok(true),
        Some(_) => Err(Error::invalid("billing must be `configured` or `subscription-only`")),
    }
}
