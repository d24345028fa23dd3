//! Counting a request's tokens.

use assay_model::usage::Purpose;

use crate::{
    calls::{Call, Refusal, pricing},
    protocol::Incoming,
    routing::{Errand, Plan},
};

/// By the first model's own count, or else at four bytes a token.
pub async fn count(
    errand: &Errand<'_>,
    plan: &Plan,
    request: &Incoming<'_>,
    head: &mut Vec<(&'static str, String)>,
) -> Result<u64, Refusal> {
    let calls = &errand.engine.calls;
    if let Some(model) = plan.first_model() {
        let call = Call::verbatim(calls.catalog.route(model).await?, request, Purpose::Gateway);
        head.push(("x-assay-model", model.to_string()));
        if !(plan.subscription_only && call.route.is_metered())
            && let Some(tokens) =
                calls.count_tokens(&Call { headers: errand.headers.clone(), ..call }).await?
        {
            return Ok(tokens);
        }
    }
    head.push(("x-assay-estimated", true.to_string()));
    Ok(pricing::usual_input_tokens(&request.size()))
}
