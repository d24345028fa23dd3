//! The HTTP clients that calls go out on.

use std::{error::Error as _, sync::OnceLock, time::Duration};

use assay_model::{Error, Result};
use reqwest::{Client, ClientBuilder};
use url::{Host, Url};

/// Each is built on first use, since loading certificates takes longer than most commands do.
#[derive(Default)]
pub struct Clients {
    remote: OnceLock<Result<Client>>,
    local: OnceLock<Result<Client>>,
    local_tls: OnceLock<Result<Client>>,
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

/// reqwest's own message is only "error sending request"; the cause is at the end of its chain.
pub fn root_cause(error: &reqwest::Error) -> String {
    let cause = std::iter::successors(error.source(), |&cause| cause.source()).last();
    cause.map_or_else(|| error.to_string(), ToString::to_string)
}

impl Clients {
    /// A service on this machine is never reached through the environment's proxy, which would see its key.
    pub fn reaching(&self, url: &Url) -> Result<&Client> {
        let is_local = match url.host() {
            Some(Host::Ipv4(address)) => address.is_loopback() || address.is_unspecified(),
            Some(Host::Ipv6(address)) => address.is_loopback(),
            Some(Host::Domain(name)) => name == "localhost",
            None => false,
        };
        let (client, builder): (_, fn() -> ClientBuilder) = match (is_local, url.scheme()) {
            (false, _) => (&self.remote, client_builder),
            (true, "http") => (&self.local, || client_builder().no_proxy().tls_certs_only([])),
            (true, _) => (&self.local_tls, || client_builder().no_proxy()),
        };
        client.get_or_init(|| builder().build().map_err(Error::internal)).as_ref().map_err(Clone::clone)
    }
}
