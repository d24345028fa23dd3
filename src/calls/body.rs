//! Reading a provider's response within its time and size limits.

use assay_model::MAX_BODY_BYTES;
use bytes::Bytes;
use reqwest::Response;

use super::catalog::Endpoint;
use crate::protocol::{Fault, ProviderError};

pub async fn read_all(response: &mut Response, endpoint: &Endpoint) -> Result<Bytes, ProviderError> {
    let mut received = 0;
    let mut chunks = Vec::new();
    while let Some(chunk) = read_chunk(response, endpoint, &mut received).await? {
        chunks.push(chunk);
    }
    Ok(if chunks.len() == 1 { chunks.swap_remove(0) } else { chunks.concat().into() })
}

/// `received` counts the bytes of the whole response.
pub async fn read_chunk(
    response: &mut Response,
    endpoint: &Endpoint,
    received: &mut usize,
) -> Result<Option<Bytes>, ProviderError> {
    let chunk =
        tokio::time::timeout(endpoint.timeout, response.chunk()).await.map_err(|_| timed_out(endpoint))?;
    let chunk = chunk.map_err(|error| ProviderError::new(Fault::Truncated, endpoint.describe(&error)))?;
    *received += chunk.as_ref().map_or(0, Bytes::len);
    if *received > MAX_BODY_BYTES {
        let message = format!(
            "the reply from {} is larger than the limit of {} MiB",
            endpoint.name,
            MAX_BODY_BYTES >> 20
        );
        return Err(ProviderError::new(Fault::Failed, message));
    }
    Ok(chunk)
}

pub fn timed_out(endpoint: &Endpoint) -> ProviderError {
    ProviderError::new(
        Fault::Failed,
        format!("{} sent nothing for {} s", endpoint.name, endpoint.timeout.as_secs()),
    )
}
