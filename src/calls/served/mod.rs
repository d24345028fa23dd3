//! A request that a client made of Assay: its calls, why each was made, and its text where that is kept.

mod store;
mod trail;

use assay_model::{
    CallId, Error, KeyId, Result, conversation::Protocol, policy::TaskKind, providers::ModelRef,
    traffic::Findings, usage::Purpose,
};
use serde::{Deserialize, Serialize};
use tokio::sync::OwnedSemaphorePermit;
use uuid::Uuid;

use super::Calls;
use crate::db::Db;

pub use trail::Trail;

pub struct Served {
    pub id: CallId,
    pub key: KeyId,
    pub protocol: Protocol,
    pub purpose: Purpose,
    pub asked: String,
    pub model: Option<ModelRef>,
    pub status: u16,
    pub latency_ms: u32,
    pub first_token_ms: Option<u32>,
    pub details: Option<Box<Details>>,
    pub text: Option<Box<KeptText>>,
}

/// Stored as JSON. It holds none of the client's text.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Details {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub task: Option<TaskKind>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub steps: Vec<Step>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub findings: Option<Findings>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
}

/// What came of a call, or why a model was passed over before it.
#[derive(Serialize, Deserialize)]
pub struct Step {
    pub call: u8,
    pub model: ModelRef,
    pub is_passed_over: bool,
    pub note: String,
}

/// Already without its secrets.
pub struct KeptText {
    pub days: u32,
    pub request: String,
    /// The reply or the error, in the client's protocol.
    pub response: Option<String>,
    /// Its share of the memory for text that is not yet written.
    pub room: OwnedSemaphorePermit,
}

/// A call's text, as an experiment takes it.
pub struct Captured {
    pub protocol: Protocol,
    /// The model that it was sent to, which the request may know by another name.
    pub model: Option<ModelRef>,
    pub request: String,
    pub response: Option<String>,
}

impl Calls {
    pub async fn captured(&self, db: &Db, id: CallId) -> Result<Captured> {
        self.catch_up().await;
        let missing = || Error::not_found(format_args!("kept text of the request {id}"));
        store::captured(db, id).await?.ok_or_else(missing)
    }
}

/// A request's calls have its ID but for the last byte, so they are found without another index.
pub fn call_id(request: CallId, number: u8) -> CallId {
    CallId(Uuid::from_u128(request.0.as_u128() & !0xff | u128::from(number)))
}

pub fn call_number(call: CallId) -> u8 {
    call.0.as_bytes()[15]
}
