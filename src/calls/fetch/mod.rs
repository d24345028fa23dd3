//! Reading from a log service: one origin, its own credentials, no redirects, and limits.

mod credentials;
mod echoes;

use std::time::Duration;

use assay_model::{Error, Result, experiments::SourceCredentials};
use reqwest::{
    Client, Response,
    header::{ACCEPT, HeaderMap},
};
use url::Url;

use self::echoes::Echoes;
use super::{Calls, checked_url, clients::root_cause, header};
use crate::{json, support::blocking};

pub use credentials::unset_variables;

/// A log service, with the credentials that go only to it.
pub struct Fetcher {
    client: Client,
    base: Url,
    headers: HeaderMap,
    echoes: Echoes,
}

#[derive(Clone, Copy)]
pub struct FetchLimits {
    /// For the whole exchange.
    pub time: Duration,
    pub bytes: usize,
}

pub struct Fetched {
    pub text: String,
    /// The service quoted its credential, and `text` no longer does.
    pub was_redacted: bool,
}

impl Calls {
    /// Fails if a variable is not set, or holds a provider's key.
    pub async fn fetcher(&self, base_url: &str, credentials: &SourceCredentials) -> Result<Fetcher> {
        self.check_log_credentials(credentials).await?;
        let base = checked_url(base_url)?;
        let (headers, echoes) = credentials::read(credentials)?;
        Ok(Fetcher { client: self.clients.reaching(&base)?.clone(), base, headers, echoes })
    }
}

impl Fetcher {
    /// An error never quotes the answer, which may quote a credential in any form.
    pub async fn get(&self, url: &str, limits: FetchLimits) -> Result<Fetched> {
        let url = checked_url(url)?;
        if url.origin() != self.base.origin() {
            let origin = self.base.origin().ascii_serialization();
            return Err(Error::invalid(format!("the URL is not on {origin}, the only origin that is asked")));
        }
        if self.echoes.are_in(url.as_str()) {
            return Err(Error::invalid("the URL holds the service's credential, which never goes in a URL"));
        }
        let body =
            tokio::time::timeout(limits.time, self.download(&url, limits.bytes)).await.map_err(|_| {
                Error::upstream(format!("{url} did not answer within {} s", limits.time.as_secs()))
            })??;
        let echoes = self.echoes.clone();
        blocking(move || Ok(echoes.remove(json::decode(&body, &format!("the answer of {url}"))?))).await
    }

    async fn download(&self, url: &Url, max_bytes: usize) -> Result<Vec<u8>> {
        let failed = |error| Error::upstream(format!("cannot read {url}: {}", root_cause(&error)));
        let request = self.client.get(url.clone()).headers(self.headers.clone());
        let mut response = request.header(ACCEPT, "application/json").send().await.map_err(failed)?;
        check_status(&response, url)?;
        let mut body = Vec::new();
        while let Some(chunk) = response.chunk().await.map_err(failed)? {
            if body.len() + chunk.len() > max_bytes {
                return Err(Error::too_large(format_args!("the answer of {url}"), max_bytes));
            }
            body.extend_from_slice(&chunk);
        }
        // Some APIs label their JSON as HTML, so the label alone does not decide.
        let is_labelled =
            header(response.headers(), "content-type").is_some_and(|kind| kind.contains("html"));
        match body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&body).trim_ascii_start() {
            [b'{' | b'[', ..] => Ok(body),
            start if is_labelled || start.starts_with(b"<") => Err(Error::invalid(format!(
                "{url} is a web page, not JSON; a link for sharing or a sign-in page holds no record, \
                 so use the service's API, or export the record and import the file"
            ))),
            _ => Ok(body),
        }
    }
}

fn check_status(response: &Response, url: &Url) -> Result<()> {
    let status = response.status();
    let answered = |advice| format!("{url} answered {status}{advice}");
    Err(match status.as_u16() {
        200..=299 => return Ok(()),
        300..=399 => Error::upstream(answered("; redirects are not followed, so give the final address")),
        401 | 403 => Error::upstream(answered("; check the token, or the user and password")),
        404 | 410 => Error::invalid(answered("; check the ID and the path")),
        _ => Error::upstream(answered("")),
    })
}
