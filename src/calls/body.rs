//! Reading a provider's response within its time and size limits.

use std::time::Duration;

use bytes::Bytes;
use futures::FutureExt;
use reqwest::Response;

use super::catalog::Endpoint;
use crate::protocol::{Fault, ProviderError, TIMEOUT};

/// For a list of embeddings, and for a stream that is not kept: its frames outweigh its text fifty times.
pub const MAX_RELAYED_BYTES: usize = 256 << 20;

pub async fn read_all(
    response: &mut Response,
    endpoint: &Endpoint,
    limit: usize,
) -> Result<Bytes, ProviderError> {
    let mut received = 0;
    let mut chunks = Vec::new();
    while let Some(chunk) = read_chunk(response, endpoint, &mut received, limit).await? {
        chunks.push(chunk);
    }
    Ok(if chunks.len() == 1 { chunks.swap_remove(0) } else { chunks.concat().into() })
}

/// `received` counts the bytes of the whole response.
pub async fn read_chunk(
    response: &mut Response,
    endpoint: &Endpoint,
    received: &mut usize,
    limit: usize,
) -> Result<Option<Bytes>, ProviderError> {
    let chunk =
        tokio::time::timeout(endpoint.timeout, response.chunk()).await.map_err(|_| timed_out(endpoint))?;
    let chunk = chunk.map_err(|error| ProviderError::new(Fault::Truncated, endpoint.describe(&error)))?;
    *received += chunk.as_ref().map_or(0, Bytes::len);
    if *received > limit { Err(too_large(endpoint, limit)) } else { Ok(chunk) }
}

pub fn too_large(endpoint: &Endpoint, limit: usize) -> ProviderError {
    let message = format!("the reply from {} is larger than the limit of {} MiB", endpoint.name, limit >> 20);
    ProviderError::new(Fault::Failed, message)
}

pub fn timed_out(endpoint: &Endpoint) -> ProviderError {
    let message = format!("{} sent nothing for {} s", endpoint.name, endpoint.timeout.as_secs());
    ProviderError::from_status(504, message).coded(TIMEOUT)
}

/// A connection is used again only if its response was read to the end, which may trail the last frame.
pub fn release(mut response: Response) {
    if !matches!(response.chunk().now_or_never(), Some(Ok(None) | Err(_))) {
        #[expect(clippy::disallowed_methods, reason = "nothing is lost if it never runs")]
        tokio::spawn(
            async move { tokio::time::timeout(Duration::from_secs(1), response.chunk()).await.is_ok() },
        );
    }
}
