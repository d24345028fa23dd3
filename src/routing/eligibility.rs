//! Whether a request may go to one model, and the call that it then becomes.

use assay_model::{conversation::Protocol, providers::Billing, usage::Purpose};

use super::{
    plan::{Candidate, Plan, Style},
    walk::Errand,
};
use crate::{
    calls::{Call, Refusal, catalog::Route, pricing},
    protocol::Incoming,
};

/// With these, OpenRouter or a gateway in front of it may answer with another model.
const OTHER_MODELS: [&str; 3] = ["models", "fallbacks", "preset"];
/// With these, NanoGPT charges for a call instead of counting it against the subscription.
const PAY_AS_YOU_GO_FIELDS: [&str; 4] = ["caching", "provider", "billing_mode", "billingMode"];
const PAY_AS_YOU_GO_SUFFIXES: [&str; 3] = [":fast", ":latency", ":throughput"];
/// With these, a free model's call is charged for.
const PAID_EXTRAS: [&str; 2] = ["plugins", "web_search_options"];

impl Errand<'_> {
    /// A refusal here passes the model over. Nothing has been sent.
    pub(super) async fn call_for(
        &self,
        plan: &Plan,
        candidate: &Candidate,
        request: &Incoming<'_>,
        purpose: Purpose,
    ) -> Result<Call, Refusal> {
        let route = self.engine.calls.catalog.route(&candidate.model).await?;
        check_billing(plan, &route, request, self.trail.payer.has_budget())?;
        if (self.is_confined || plan.style == Style::Free || plan.subscription_only)
            && let Some(field) = request
                .first_set(&OTHER_MODELS)?
                .or_else(|| request.has_tool_with_model().then_some("tools[].model"))
        {
            let message = format!(
                "`{field}` lets the provider choose another model, which is not allowed here; remove it"
            );
            return Err(Refusal::new(400, "invalid_request", message));
        }
        if plan.style != Style::Direct {
            check_cooldown(&route)?;
        }

        let stored_context = request.stored_context()?;
        if let Some(field) = stored_context.filter(|_| route.endpoint.protocol != Protocol::Responses) {
            let message = format!(
                "{} does not keep conversations, so `{field}` cannot work; send the earlier turns",
                candidate.model
            );
            return Err(Refusal::new(400, "invalid_request", message));
        }

        let mut call = Call::of(route, request, purpose)?;
        if let Some(limit) = self.output_limit(plan, candidate, &call)? {
            call = Call::new(call.route, request.protocol, &request.with_output_limit(limit), purpose)?;
        }
        call.outgoing.size.is_open_ended |= stored_context.is_some();
        if call.route.endpoint.protocol == request.protocol {
            call.headers.clone_from(&self.headers);
        }
        Ok(call)
    }

    /// A limit that the call must be given, being lower than its own.
    fn output_limit(&self, plan: &Plan, candidate: &Candidate, call: &Call) -> Result<Option<u32>, Refusal> {
        let own = call.outgoing.output_limit;
        // The reservation rests on this limit, so the provider has to be told of it.
        let reserved =
            call.route.edited_output_limit.filter(|_| own.is_none() && self.trail.payer.has_budget());
        let mut lowest = [candidate.output_limit, reserved].into_iter().flatten().min();
        if let Some(total) = plan.max_total_tokens {
            let used = self.trail.tokens + pricing::usual_input_tokens(&call.outgoing.size);
            let left = u64::from(total).saturating_sub(used) as u32;
            if left == 0 {
                let message =
                    format!("this attempt would take the request past its `max_total_tokens` of {total}");
                return Err(Refusal::new(400, "token_limit_reached", message));
            }
            if call.output_limit().is_none_or(|most| left < most) {
                lowest = Some(lowest.map_or(left, |lowest| lowest.min(left)));
            }
        }
        Ok(lowest.filter(|&lowest| own.is_none_or(|own| lowest < own)))
    }
}

fn check_billing(plan: &Plan, route: &Route, request: &Incoming, has_budget: bool) -> Result<(), Refusal> {
    let model = &route.model.id;
    if plan.subscription_only && route.is_metered() {
        let message = format!("{model} is metered, and this request is for subscriptions only");
        return Err(Refusal::new(403, "subscription_only", message));
    }
    if plan.style == Style::Free && !route.is_free() {
        return Err(Refusal::new(403, "not_free", format_args!("{model} is not free")));
    }
    if plan.style == Style::Free
        && let Some(field) = request.first_set(&PAID_EXTRAS)?
    {
        return Err(Refusal::new(403, "not_free", format_args!("`{field}` may be charged for; remove it")));
    }
    if has_budget && route.model.prices.is_none() {
        let message = format!(
            "{model} has no price, so this key's budget cannot hold; set one in Settings, or with \
             `assay model set {model} --input-price P --output-price P`"
        );
        return Err(Refusal::new(403, "model_not_priced", message));
    }
    // The ledger would price such a call at zero, so it is refused whether or not anyone asked for that.
    if route.billing == Billing::Subscription && !route.is_metered() {
        let suffix =
            PAY_AS_YOU_GO_SUFFIXES.into_iter().find(|suffix| model.model.to_lowercase().contains(suffix));
        if let Some(cause) = request.first_set(&PAY_AS_YOU_GO_FIELDS)?.or(suffix) {
            let message = format!(
                "`{cause}` would take this call out of the subscription; remove it, or use a metered provider"
            );
            return Err(Refusal::new(400, "subscription_only", message));
        }
    }
    Ok(())
}

fn check_cooldown(route: &Route) -> Result<(), Refusal> {
    let model = &route.model.id;
    let Some(pause) = route.endpoint.cooldowns.of(&model.model, route.is_free()) else { return Ok(()) };
    let seconds = pause.left().as_secs_f64().ceil();
    let message = format!("{model} is cooling down for {seconds} s: {}", pause.cause);
    Err(Refusal::new(if pause.is_rate_limit { 429 } else { 503 }, "cooling_down", message)
        .for_now(pause.left()))
}
