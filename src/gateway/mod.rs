//! The gateway: applications call it as they would a provider. `docs/gateway.md` is its manual.

mod clients;
mod counting;
mod door;
mod flow;
mod metrics;
mod models;
mod naming;
mod optimize;
mod response;
mod serve;
mod text;
mod traffic;
mod upkeep;
mod visit;
mod wishes;

use std::sync::Arc;

use self::{clients::Clients, text::Keeper};
use crate::Engine;

pub use door::Door;
pub use flow::Flow;
pub use response::Payload;

pub(crate) mod operations {
    pub use super::traffic::{
        delete_request_text, get_request, get_request_text, get_traffic, list_requests,
    };
}

pub struct Gateway {
    engine: Arc<Engine>,
    clients: Clients,
    keeper: Keeper,
}

impl Gateway {
    pub fn new(engine: Arc<Engine>) -> Self {
        Self { clients: Clients::new(&engine.changes), keeper: Keeper::new(), engine }
    }
}
