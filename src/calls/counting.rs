//! Asking a provider how many tokens a request has. It costs nothing, so the ledger is not involved.

use assay_model::{MAX_BODY_BYTES, conversation::Protocol};
use serde_json::Value;

use super::{Call, Calls, Refusal, body};
use crate::protocol::{self, ProviderError};

impl Calls {
    /// `None` where the provider cannot count, or will not now. Only its objection to the request is an error.
    pub async fn count_tokens(&self, call: &Call) -> Result<Option<u64>, Refusal> {
        let endpoint = &call.route.endpoint;
        let path = match endpoint.protocol {
            Protocol::Messages if call.client_protocol == Protocol::Messages => "/messages/count_tokens",
            Protocol::Responses if call.client_protocol == Protocol::Responses => "/responses/input_tokens",
            _ => return Ok(None),
        };
        let request = self.request(call, endpoint.url(path)?)?.timeout(endpoint.timeout);
        let Ok(mut response) = request.send().await else { return Ok(None) };
        let Ok(body) = body::read_all(&mut response, endpoint, MAX_BODY_BYTES).await else { return Ok(None) };
        let status = response.status().as_u16();
        if let (400 | 413 | 422, Err(ProviderError { message, .. })) =
            (status, protocol::read_response(endpoint.protocol, status, &endpoint.scrub_bytes(body.clone())))
        {
            return Err(Refusal::new(status, "invalid_request", message));
        }
        Ok(serde_json::from_slice::<Value>(&body).ok().and_then(|count| count["input_tokens"].as_u64()))
    }
}
