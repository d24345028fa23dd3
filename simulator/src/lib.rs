//! A simulated model provider, for tests, benchmarks and the demo. `docs/simulator.md` is its manual.

mod answer;
mod delivery;
mod embeddings;
mod models;
pub mod oracle;
mod routes;
mod sample;
mod script;
mod traffic;

#[cfg(test)]
mod tests;

use std::{io, net::SocketAddr, sync::Arc};

use axum::serve::ListenerExt;
use tokio::net::TcpListener;
use tokio_util::{
    sync::{CancellationToken, DropGuard},
    task::TaskTracker,
};

pub use script::{Fault, ListedModel, Rule, Script, ScriptedCall, ScriptedUsage};
pub use traffic::Recorded;

use routes::Provider;

/// The header that marks every response as simulated.
pub use assay_core::calls::SIMULATED_HEADER;

/// A running simulator. Dropping it closes its port and its connections.
pub struct Simulator {
    address: SocketAddr,
    provider: Arc<Provider>,
    _stop_on_drop: DropGuard,
}

impl Simulator {
    /// Port 0 picks a free port.
    pub async fn start(address: SocketAddr, script: Script) -> io::Result<Self> {
        let listener = TcpListener::bind(address).await?;
        let address = listener.local_addr()?;
        let listener = listener.tap_io(|connection| {
            // A connection that refuses the option is already closed.
            let _ = connection.set_nodelay(true);
        });
        let stopped = CancellationToken::new();
        let provider = Arc::new(Provider::new(script, stopped.clone()).map_err(io::Error::other)?);
        let server = axum::serve(listener, routes::router(provider.clone()).into_make_service());
        TaskTracker::new()
            .spawn(server.with_graceful_shutdown(stopped.clone().cancelled_owned()).into_future());
        Ok(Self { address, provider, _stop_on_drop: stopped.drop_guard() })
    }

    /// Such as `http://127.0.0.1:4402/v1`.
    pub fn base_url(&self) -> String {
        format!("http://{}/v1", self.address)
    }

    /// The newest requests, oldest first.
    pub fn requests(&self) -> Vec<Recorded> {
        self.provider.traffic.requests()
    }

    /// Every request so far, including those that are no longer kept.
    pub fn request_count(&self) -> u64 {
        self.provider.traffic.count()
    }

    /// Requests whose response has neither ended nor been abandoned by its client.
    pub fn in_flight(&self) -> u64 {
        self.provider.traffic.in_flight()
    }

    pub fn peak_in_flight(&self) -> u64 {
        self.provider.traffic.peak_in_flight()
    }
}
