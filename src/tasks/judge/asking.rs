//! One question to a model, with structured output where its provider takes that.

use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering},
};

use assay_model::{
    Result,
    conversation::Protocol,
    usage::{CallState, Purpose},
};
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use crate::{
    Engine,
    calls::{Budget, Call, Completion, Denied, catalog::Route},
};

/// A refusal that says one of these is about structured output.
const ABOUT_THE_FORMAT: [&str; 6] =
    ["response_format", "schema", "output_config", "output format", "text.format", "structured output"];

pub struct Asker<'a> {
    engine: &'a Engine,
    route: Arc<Route>,
    purpose: Purpose,
    output_tokens: u32,
    takes_schemas: AtomicBool,
}

impl<'a> Asker<'a> {
    pub fn new(engine: &'a Engine, route: Arc<Route>, purpose: Purpose, output_tokens: u32) -> Self {
        let output_tokens = output_tokens.min(route.model.max_output_tokens.unwrap_or(u32::MAX));
        Self { engine, route, purpose, output_tokens, takes_schemas: AtomicBool::new(true) }
    }

    /// `schema` is `None` for embeddings.
    pub fn call(&self, mut request: Value, schema: Option<&Value>) -> Result<Call> {
        if let Some(schema) = schema {
            request["max_completion_tokens"] = self.output_tokens.into();
            if self.takes_schemas.load(Ordering::Relaxed) {
                request["response_format"] = json!({ "type": "json_schema", "json_schema": { "name": "answer", "strict": true, "schema": schema } });
            }
        }
        Call::new(self.route.clone(), Protocol::Chat, &request.to_string().into(), self.purpose)
    }

    /// A provider that refuses the schema, which costs nothing, is asked without one from then on.
    pub async fn ask(
        &self,
        request: Value,
        schema: Option<&Value>,
        subject: Option<String>,
        budget: Option<&Arc<Budget>>,
        halt: &CancellationToken,
    ) -> Result<Completion, Denied> {
        loop {
            let has_schema = schema.is_some() && self.takes_schemas.load(Ordering::Relaxed);
            let call = Call { subject: subject.clone(), ..self.call(request.clone(), schema)? };
            let completion = self.engine.calls.complete(&call, budget, halt).await?;
            let refusal = completion
                .outcome
                .result
                .as_ref()
                .err()
                .filter(|_| completion.outcome.state == CallState::Refused);
            let message = refusal.map(|error| error.message.to_lowercase()).unwrap_or_default();
            if !(has_schema && ABOUT_THE_FORMAT.iter().any(|words| message.contains(words))) {
                return Ok(completion);
            }
            self.takes_schemas.store(false, Ordering::Relaxed);
        }
    }
}

/// It sets no temperature, which reasoning models refuse.
pub fn chat_request(model: &str, system: &str, user: &str) -> Value {
    json!({ "model": model, "messages": [{ "role": "system", "content": system }, { "role": "user", "content": user }] })
}
