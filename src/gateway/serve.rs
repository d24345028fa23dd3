//! One request, from its key to its answer.

use std::collections::BTreeMap;

use assay_model::{Error, Result, conversation::Protocol, keys::ScanMode, usage::Purpose};
use bytes::Bytes;
use http::{HeaderMap, Response, request::Parts};

use super::{
    Door, Gateway, Payload, clients,
    counting::count,
    door::{Entrance, Service},
    flow::Record,
    naming::asked_name,
    optimize,
    response::Head,
    visit::{Served, Visit},
    wishes,
};
use crate::{
    calls::{Refusal, Trail, header},
    protocol::Incoming,
    routing::{Answered, Errand, Plan},
    secrets,
};

/// Passed on to a provider of the client's own protocol.
const FORWARDED_HEADERS: [&str; 2] = ["anthropic-beta", "openai-beta"];

impl Gateway {
    /// `body` is awaited only once the key is known. Dropping the future or its stream cancels the call.
    pub async fn serve(
        &self,
        door: &Door,
        request: &Parts,
        body: impl Future<Output = Result<Bytes>>,
    ) -> Response<Payload> {
        let protocol = door.protocol(&request.headers);
        self.admit(door, request, protocol, body)
            .await
            .unwrap_or_else(|refusal| Head::new(false).refusing(protocol, &refusal))
    }

    /// For a request that the server turns away before the gateway sees it.
    pub fn refuse(door: &Door, headers: &HeaderMap, error: Error) -> Response<Payload> {
        Head::new(false).refusing(door.protocol(headers), &error.into())
    }

    async fn admit(
        &self,
        door: &Door,
        request: &Parts,
        protocol: Protocol,
        body: impl Future<Output = Result<Bytes>>,
    ) -> Result<Response<Payload>, Refusal> {
        let key = self.clients.identify(&self.engine.db, &request.headers).await?;
        let purpose = match &door.service {
            Service::Unknown => {
                let message = "the gateway has no such path; it serves /v1/chat/completions, /v1/responses, \
                               /v1/messages, /v1/embeddings and /v1/models";
                return Err(Refusal::new(404, "unknown_url", message));
            }
            _ if request.method != door.method() => {
                return Err(Refusal::new(
                    405,
                    "method_not_allowed",
                    format_args!("this path takes {}", door.method()),
                ));
            }
            Service::Models | Service::Model(_) => {
                key.check_expiry()?;
                return Box::pin(self.list_models(door, &key, protocol, request.uri.query())).await;
            }
            Service::Embeddings => Purpose::Embedding,
            Service::Conversation(_) | Service::TokenCount(_) => Purpose::Gateway,
        };
        // Read first, because a client that is still sending may never see a refusal.
        let body = body.await;
        let mut trail = Trail::begin(&self.engine.calls, clients::payer(&key), protocol, purpose)?;
        if matches!(door.service, Service::TokenCount(_)) {
            trail.leave_unrecorded();
        }
        let record = Record { trail, keeping: None, draw: None };
        let mut visit = Visit { door, headers: &request.headers, key, record, head: Vec::new() };
        let served = self.answer(&mut visit, body).await;
        Ok(visit.respond(served))
    }

    async fn answer(&self, visit: &mut Visit<'_>, body: Result<Bytes>) -> Result<Served, Refusal> {
        let Visit { door, headers, key, record, head } = visit;
        let (protocol, purpose, controls) =
            (record.trail.row.protocol, record.trail.row.purpose, &key.controls);
        let received = body?;
        if header(headers, "content-encoding").is_some_and(|encoding| encoding != "identity") {
            return Err(Refusal::new(
                415,
                "invalid_request",
                "send the request uncompressed, without `Content-Encoding`",
            ));
        }
        let received = received.slice(if received.starts_with("\u{feff}".as_bytes()) { 3 } else { 0 }..);
        let original = Incoming::parse(protocol, &received)?;
        record.trail.row.asked = asked_name(&door.entrance, &original)?;
        key.check_expiry()?;
        self.clients.check_rate(key)?;
        if secrets::first_kind(&record.trail.row.asked).is_some() {
            return Err(Refusal::new(404, "model_not_found", "`model` holds a secret, not a model's name"));
        }
        let destination = self.destination(&door.entrance, &record.trail.row.asked).await?;
        if !clients::allows(key, &record.trail.row.asked) && !clients::allows(key, &destination.name) {
            return Err(clients::not_allowed(key, &record.trail.row.asked));
        }
        if protocol == Protocol::Responses && original.first_set(&["background"])?.is_some() {
            return Err(Error::invalid(
                "the gateway does not run responses in the background; stream instead",
            )
            .at("background")
            .into());
        }

        let routing = original.field("routing")?;
        let wishes = wishes::read(routing, headers)?;
        let mut body = if routing.is_some() { original.without("routing") } else { received.clone() };
        let kept_days = controls.keep_text_days.filter(|_| matches!(door.service, Service::Conversation(_)));
        if controls.secret_scan != ScanMode::Off || kept_days.is_some() {
            let screening =
                self.keeper.screen(&self.engine, &mut record.trail, body, controls.secret_scan, kept_days);
            (body, record.keeping) = Box::pin(screening).await?;
        }
        let is_unchanged = body.as_ptr() == received.as_ptr();
        let request = if is_unchanged { original } else { Incoming::parse(protocol, &body)? };

        if destination.name != record.trail.row.asked || destination.is_route() {
            head.push(("x-assay-route", destination.name.clone()));
        }
        // With `provider`, the caller limits who may see its text, which a replay could not honour.
        let sampling = controls
            .shadow_eval_rate
            .filter(|&rate| rate > 0.0 && matches!(request.field("provider"), Ok(None)))
            .map(|rate| (rate, destination.name.clone()));
        let plan = Plan::new(destination, &request, &wishes)?;
        if plan.task.is_some() {
            record.trail.details().task = plan.task;
        }
        let (engine, trail, is_confined) = (&*self.engine, &mut record.trail, controls.confines());
        let mut errand = Errand { engine, trail, headers: forwarded(headers), is_confined };
        let mut sampled = |answered: Answered, request: &Incoming| {
            if let Some(((rate, route), task)) =
                sampling.clone().zip(plan.task).filter(|_| plan.may_be_sampled())
            {
                record.draw = engine.sampler.draw(rate, route, task, request);
            }
            Served::from(answered)
        };
        match (&door.service, &door.entrance) {
            (Service::TokenCount(_), _) => {
                Box::pin(count(&errand, &plan, &request, head)).await.map(Served::Count)
            }
            (Service::Embeddings, _) => {
                Box::pin(errand.walk(&plan.for_embeddings()?, &request, purpose)).await.map(Served::from)
            }
            (_, Entrance::Optimize) => {
                let (shrunk, report) = Box::pin(optimize::shrink(&mut errand, &plan, key, &request)).await?;
                head.push(("x-assay-optimization", report));
                let request = Incoming::parse(protocol, &shrunk)?;
                Box::pin(errand.walk(&plan, &request, purpose))
                    .await
                    .map(|answered| sampled(answered, &request))
            }
            _ => errand.walk(&plan, &request, purpose).await.map(|answered| sampled(answered, &request)),
        }
    }
}

fn forwarded(headers: &HeaderMap) -> BTreeMap<String, String> {
    let present = FORWARDED_HEADERS.into_iter().filter(|name| headers.contains_key(*name));
    let joined = |name: &str| {
        let values: Vec<_> = headers.get_all(name).iter().filter_map(|value| value.to_str().ok()).collect();
        (name.to_owned(), values.join(","))
    };
    present.map(joined).collect()
}
