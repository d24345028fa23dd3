//! The one path to a model: prepare, reserve, dispatch, and settle on every exit.

mod address;
mod body;
mod budget;
pub mod catalog;
mod clients;
mod complete;
mod cooldowns;
mod counting;
mod exchange;
mod fetch;
mod headers;
mod ledger;
mod limits;
pub mod pricing;
mod refusal;
pub mod served;
mod store;
mod stream;
mod ticket;
mod usage;

use std::{collections::BTreeMap, path::Path, sync::Arc, time::Duration};

use assay_model::{Money, Result, conversation::Protocol, usage::Purpose};
use bytes::Bytes;

use self::{
    catalog::{Catalog, Route},
    clients::Clients,
    ledger::Ledger,
};
use crate::{
    cache::Changes,
    db::Db,
    protocol::{self, Incoming, Outgoing, Target},
};

pub use address::{checked_base_url, checked_url, credential_in_url};
pub use budget::{Budget, Cap, Spending};
pub use catalog::StartSimulator;
pub use clients::client_builder;
pub use complete::Completion;
pub use exchange::{Exchange, Outcome, SIMULATED_HEADER, header};
pub use fetch::{FetchLimits, Fetched, Fetcher, unset_variables};
pub use headers::{check_added_header, check_kept_header};
pub use ledger::{Dimensions, Payer, Totals};
pub use refusal::Refusal;
pub use served::{Captured, Trail};
pub use store::{blind_since, interrupt_reserved, may_have_reached_a_model, reached_by_job, spending_of_job};
pub use stream::Stream;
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
    clients: Clients,
}

/// A request, ready for the provider that will get it.
#[derive(Clone)]
pub struct Call {
    pub route: Arc<Route>,
    /// The protocol that the caller wrote in, and reads the answer in.
    pub client_protocol: Protocol,
    pub outgoing: Outgoing,
    pub purpose: Purpose,
    /// What the call belongs to, such as a run, so that it can be found in the ledger after a crash.
    pub subject: Option<String>,
    /// Sent besides the provider's own. None is a credential or a transport header.
    pub headers: BTreeMap<String, String>,
}

impl Calls {
    pub fn new(db: Db, workspace: &Path, changes: &Changes, start_simulator: StartSimulator) -> Self {
        let catalog = Catalog::new(db.clone(), workspace, changes, start_simulator);
        Self { catalog, ledger: Ledger::start(db), clients: Clients::default() }
    }

    /// Waits until every settlement so far is in the store.
    pub async fn flush(&self) -> Result<()> {
        self.ledger.flush().await
    }

    /// Like [`flush`](Self::flush), for a reader that would rather be a little behind than hang.
    pub async fn catch_up(&self) {
        let _ = tokio::time::timeout(Duration::from_secs(1), self.flush()).await;
    }

    /// To be called every few seconds by a process that serves keys.
    pub fn renew_reservations(&self) {
        self.ledger.renew();
    }

    /// What this process has done since it started.
    pub fn lifetime_totals(&self) -> Vec<(Dimensions, Totals)> {
        self.ledger.lifetime_totals()
    }

    pub fn ledger_places_taken(&self) -> usize {
        self.ledger.places_taken()
    }

    pub async fn close(&self) {
        self.ledger.close().await;
    }
}

impl Call {
    /// Forwards the bytes when the protocols match, and translates otherwise.
    pub fn new(route: Arc<Route>, client_protocol: Protocol, body: &Bytes, purpose: Purpose) -> Result<Self> {
        Self::of(route, &Incoming::parse(client_protocol, body)?, purpose)
    }

    pub fn of(route: Arc<Route>, request: &Incoming, purpose: Purpose) -> Result<Self> {
        if purpose == Purpose::Embedding {
            return Ok(Self::verbatim(route, request, purpose));
        }
        let target = Target {
            protocol: route.endpoint.protocol,
            dialect: route.endpoint.dialect,
            model: &route.model.id.model,
            max_output_tokens: route.model.max_output_tokens,
        };
        let outgoing = protocol::prepare_parsed(request, &target)?;
        Ok(Self {
            route,
            client_protocol: request.protocol,
            outgoing,
            purpose,
            subject: None,
            headers: BTreeMap::new(),
        })
    }

    /// Changes only the model's name.
    pub fn verbatim(route: Arc<Route>, request: &Incoming, purpose: Purpose) -> Self {
        let outgoing = protocol::prepare_verbatim(request, &route.model.id.model);
        Self {
            route,
            client_protocol: request.protocol,
            outgoing,
            purpose,
            subject: None,
            headers: BTreeMap::new(),
        }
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
