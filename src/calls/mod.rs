//! The one path to a model: prepare, reserve, dispatch, and settle on every exit.

mod body;
mod budget;
pub mod catalog;
mod complete;
mod exchange;
mod ledger;
mod limits;
pub mod pricing;
mod store;
mod ticket;
mod usage;

use std::{
    path::Path,
    sync::{Arc, OnceLock},
    time::Duration,
};

use assay_model::{Error, Money, Result, conversation::Protocol, usage::Purpose};
use bytes::Bytes;
use reqwest::{Client, ClientBuilder};

use self::{
    catalog::{Catalog, Route},
    ledger::Ledger,
};
use crate::{
    db::Db,
    protocol::{self, Outgoing, Target},
};

pub use budget::{Budget, Cap, Spending};
pub use catalog::StartSimulator;
pub use complete::Completion;
pub use exchange::{Exchange, Outcome};
pub use store::{interrupt_reserved, spending_of_job};
pub use ticket::{Denied, Ticket};

pub(crate) mod operations {
    pub use super::{
        catalog::{
            create_provider, delete_model, delete_provider, discover_models, get_model, list_model_choices,
            list_models, list_presets, list_providers, set_model, test_provider, update_provider,
        },
        usage::get_usage,
    };
}

pub struct Calls {
    pub catalog: Catalog,
    ledger: Ledger,
    client: OnceLock<Result<Client>>,
}

/// A request, ready for the provider that will get it.
pub struct Call {
    pub route: Arc<Route>,
    /// The protocol that the caller wrote in, and reads the answer in.
    pub client_protocol: Protocol,
    pub outgoing: Outgoing,
    pub purpose: Purpose,
    /// What the call belongs to, such as a run, so that it can be found in the ledger after a crash.
    pub subject: Option<String>,
}

impl Calls {
    pub fn new(db: Db, workspace: &Path, start_simulator: StartSimulator) -> Self {
        let catalog = Catalog::new(db.clone(), workspace, start_simulator);
        Self { catalog, ledger: Ledger::start(db), client: OnceLock::new() }
    }

    /// Waits until every settlement so far is in the store.
    pub async fn flush(&self) -> Result<()> {
        self.ledger.flush().await
    }

    pub async fn close(&self) {
        self.ledger.close().await;
    }

    /// Built on first use: loading certificates would slow every command's start.
    fn client(&self) -> Result<&Client> {
        let build = || client_builder().build().map_err(Error::internal);
        self.client.get_or_init(build).as_ref().map_err(Clone::clone)
    }
}

/// An HTTP client that neither follows redirects nor repeats a request.
pub fn client_builder() -> ClientBuilder {
    #[expect(deprecated, reason = "sqlx builds ring already; aws-lc would add a second, far larger C build")]
    let provider = rustls::crypto::ring::default_provider();
    // Fails only when a provider is installed already.
    let _ = provider.install_default();
    Client::builder()
        .user_agent(concat!("assay/", env!("CARGO_PKG_VERSION")))
        .redirect(reqwest::redirect::Policy::none())
        .retry(reqwest::retry::never())
        .connect_timeout(Duration::from_secs(15))
}

impl Call {
    /// Forwards the bytes when the protocols match, and translates otherwise.
    pub fn new(route: Arc<Route>, client_protocol: Protocol, body: &Bytes, purpose: Purpose) -> Result<Self> {
        let target = Target {
            protocol: route.endpoint.protocol,
            dialect: route.endpoint.dialect,
            model: &route.model.id.model,
            max_output_tokens: route.model.max_output_tokens,
        };
        let outgoing = protocol::prepare(client_protocol, body, &target)?;
        Ok(Self { route, client_protocol, outgoing, purpose, subject: None })
    }

    /// The most output tokens that it can produce, by its own limit or else the model's.
    pub fn output_limit(&self) -> Option<u32> {
        self.outgoing.output_limit.or(self.route.model.max_output_tokens)
    }

    /// What it reserves. `None` for a model without a price.
    pub fn most_cost(&self) -> Option<Money> {
        Some(pricing::most(self.route.model.prices.as_ref()?, &self.outgoing.size, self.most_output_tokens()))
    }

    pub fn most_output_tokens(&self) -> u64 {
        u64::from(self.output_limit().unwrap_or(pricing::ASSUMED_OUTPUT_LIMIT))
            * u64::from(self.outgoing.choices)
    }
}
