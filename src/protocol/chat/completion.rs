//! A Chat Completions reply as it is on the wire, borrowed from its bytes.

use assay_model::conversation::{FinishReason, Protocol};
use serde::Deserialize;

use crate::protocol::{
    draft::Draft,
    error::{Fault, ProviderError},
    lenient::Lenient,
    usage,
};

/// A whole reply, or a chunk of one.
#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub struct Completion<'a> {
    pub id: Lenient<'a>,
    pub model: Lenient<'a>,
    pub choices: Option<Vec<Choice<'a>>>,
    pub usage: Lenient<'a>,
    pub error: Lenient<'a>,
    pub x_groq: Lenient<'a>,
    pub x_nanogpt_pricing: Lenient<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub struct Choice<'a> {
    pub index: Lenient<'a>,
    pub message: Lenient<'a>,
    pub delta: Option<Delta<'a>>,
    pub finish_reason: Lenient<'a>,
    pub error: Lenient<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub struct Delta<'a> {
    pub content: Lenient<'a>,
    pub refusal: Lenient<'a>,
    pub reasoning: Lenient<'a>,
    pub reasoning_content: Lenient<'a>,
    pub reasoning_details: Lenient<'a>,
    pub extra_content: Lenient<'a>,
    pub tool_calls: Option<Vec<CallDelta<'a>>>,
    pub function_call: Option<Function<'a>>,
    pub annotations: Lenient<'a>,
    pub audio: Lenient<'a>,
    pub images: Lenient<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub struct CallDelta<'a> {
    pub index: Lenient<'a>,
    pub id: Lenient<'a>,
    pub function: Option<Function<'a>>,
    pub extra_content: Lenient<'a>,
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub struct Function<'a> {
    pub name: Lenient<'a>,
    pub arguments: Lenient<'a>,
}

impl<'a> Completion<'a> {
    pub fn choices(&self) -> &[Choice<'a>] {
        self.choices.as_deref().unwrap_or_default()
    }

    /// Any chunk may hold usage, even one that reports an error.
    pub fn read_accounts(&self, draft: &mut Draft) {
        draft.identify(self.id, self.model);
        usage::read(Protocol::Chat, self.x_groq.parse::<Completion>().usage, &mut draft.reply);
        usage::read(Protocol::Chat, self.usage, &mut draft.reply);
        if self.x_nanogpt_pricing.is_present() {
            draft.reply.reported_cost_usd = usage::read_nanogpt_cost(&self.x_nanogpt_pricing.value());
        }
    }

    pub fn check(&self) -> Result<(), ProviderError> {
        ProviderError::check(self.error)
    }
}

impl Choice<'_> {
    pub fn finish_reason(&self) -> Result<Option<FinishReason>, ProviderError> {
        ProviderError::check(self.error)?;
        Ok(Some(match &*self.finish_reason.text() {
            "" => return Ok(None),
            "stop" | "eos" | "end_turn" => FinishReason::Stop,
            "tool_calls" | "function_call" => FinishReason::ToolCalls,
            "length" | "max_tokens" => FinishReason::Length,
            "content_filter" => FinishReason::ContentFilter,
            reason @ ("error" | "abort" | "aborted" | "insufficient_system_resource") => {
                let message = format!("the provider broke off the answer with the finish reason `{reason}`");
                return Err(ProviderError {
                    code: Some(reason.to_owned()),
                    ..ProviderError::new(Fault::Failed, message)
                });
            }
            _ => FinishReason::Other,
        }))
    }
}

impl Delta<'_> {
    pub fn output_bytes(&self) -> usize {
        let arguments = self.tool_calls.iter().flatten().filter_map(|call| Some(call.function?.arguments));
        let texts = [self.content, self.refusal, self.reasoning, self.reasoning_content];
        texts.into_iter().chain(arguments).map(|field| field.text().len()).sum()
    }
}
