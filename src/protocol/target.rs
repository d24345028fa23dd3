//! Where a request is going, and what that provider and model are known to need.

use assay_model::conversation::{Protocol, SignatureKind};

use super::notes::Notes;

/// Known deviations of a provider; `docs/protocols.md` lists them.
#[derive(Clone, Copy, Default, Debug, PartialEq, Eq)]
pub enum Dialect {
    #[default]
    Standard,
    OpenAi,
    Gemini,
    OpenRouter,
    DeepSeek,
    Ollama,
}

#[derive(Clone, Copy, Debug)]
pub struct Target<'a> {
    pub protocol: Protocol,
    pub dialect: Dialect,
    pub model: &'a str,
    /// The model's limit, for when Messages needs a `max_tokens` that the request lacks.
    pub max_output_tokens: Option<u32>,
}

/// Within the limit of every Claude model.
const FALLBACK_OUTPUT_LIMIT: u32 = 4096;

impl Target<'_> {
    /// Whether this provider issues signatures of a kind, and so may be sent them.
    pub(super) fn issues(&self, kind: SignatureKind) -> bool {
        use SignatureKind::{Anthropic, AnthropicRedacted, Gemini, OpenAi};
        match (self.protocol, self.dialect, kind) {
            (Protocol::Messages, _, Anthropic | AnthropicRedacted)
            | (Protocol::Responses, _, OpenAi)
            | (Protocol::Chat, Dialect::Gemini, Gemini) => true,
            (Protocol::Chat, Dialect::Standard | Dialect::OpenRouter, Gemini) => {
                self.model.contains("gemini")
            }
            (Protocol::Chat, Dialect::OpenRouter, Anthropic | AnthropicRedacted) => {
                self.model.contains("claude")
            }
            (Protocol::Chat, Dialect::OpenRouter, OpenAi) => self.model.contains("openai/"),
            _ => false,
        }
    }

    /// The only spelling of the Chat output limit that the provider honours, if it is particular.
    pub(super) fn chat_limit_field(&self) -> Option<&'static str> {
        match self.dialect {
            Dialect::OpenAi => Some("max_completion_tokens"),
            Dialect::Ollama | Dialect::DeepSeek => Some("max_tokens"),
            Dialect::Standard | Dialect::Gemini | Dialect::OpenRouter => None,
        }
    }

    pub(super) fn default_output_limit(&self, notes: &mut Notes) -> u32 {
        let limit = self.max_output_tokens.unwrap_or(FALLBACK_OUTPUT_LIMIT);
        notes.add(format_args!("set `max_tokens` to {limit}: Messages requires an output limit"));
        limit
    }

    /// The o-series, and GPT from 5 on.
    pub(super) fn is_openai_reasoning_model(&self) -> bool {
        let starts_with_digit = |rest: &str| rest.starts_with(|first: char| first.is_ascii_digit());
        self.model.strip_prefix('o').is_some_and(starts_with_digit)
            || self.version_of("gpt-").is_some_and(|version| version >= (5, 0))
    }

    /// Such a model refuses every reasoning setting, even one that turns reasoning off.
    pub(super) fn is_openai_plain_model(&self) -> bool {
        self.model.starts_with("gpt-4") || self.model.starts_with("gpt-3")
    }

    /// `(4, 5)` for the family `claude` and the model `claude-sonnet-4-5-20250929`.
    pub(super) fn version_of(&self, family: &str) -> Option<(u8, u8)> {
        let (_, rest) = self.model.split_once(family)?;
        let numbers = rest.split(['-', '.', '@', ':']).map(|word| word.parse::<u8>().ok());
        let mut numbers = numbers.take(4).skip_while(Option::is_none);
        Some((numbers.next()??, numbers.next().flatten().unwrap_or(0))).filter(|(major, _)| *major < 30)
    }
}
