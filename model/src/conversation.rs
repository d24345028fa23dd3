//! Messages and replies, in one shape for all three wire protocols.

keywords! {
    pub enum Protocol as "protocol" {
        Chat = "chat", "Chat Completions";
        Responses = "responses", "Responses";
        Messages = "messages", "Messages";
    }
}

keywords! {
    pub enum Speaker as "role" {
        System = "system", "System";
        Developer = "developer", "Developer";
        User = "user", "User";
        Assistant = "assistant", "Assistant";
        Tool = "tool", "Tool result";
    }
}

keywords! {
    /// Why a model stopped, in the spelling of Chat Completions.
    pub enum FinishReason as "finish reason" {
        Stop = "stop", "Finished";
        ToolCalls = "tool_calls", "Called tools";
        Length = "length", "Cut off at the output limit";
        ContentFilter = "content_filter", "Stopped by a content filter";
        Other = "other", "Stopped for another reason";
    }
}

records! {
    pub struct Message {
        pub speaker: Speaker,
        pub parts: Vec<Part>,
    }

    #[serde(rename_all = "snake_case")]
    pub enum Part {
        Text(String),
        Refusal(String),
        Image(Image),
        Reasoning(Reasoning),
        ToolCall(ToolCall),
        ToolResult(ToolResult),
        /// Content that only its own protocol understands, such as audio or a hosted tool's call.
        Other { kind: String, json: String },
    }

    pub struct Image {
        /// A `data:` URL or a remote one, which pages load only on a click. In a run's outline, also a path.
        pub url: String,
        pub detail: Option<String>,
    }

    #[derive(Default)]
    pub struct Reasoning {
        /// Empty when the provider hides it.
        pub text: String,
        pub signature: Option<Signature>,
    }

    /// An opaque token that a provider wants back, unchanged, with the reasoning that it signs.
    pub struct Signature {
        pub kind: SignatureKind,
        pub data: String,
        /// The ID of the item that it belongs to, where the protocol has one.
        pub id: Option<String>,
    }

    pub struct ToolCall {
        pub id: String,
        pub name: String,
        /// As the model wrote them, which is not always valid JSON.
        pub arguments: String,
        pub signature: Option<Signature>,
    }

    pub struct ToolResult {
        pub call_id: String,
        pub parts: Vec<Part>,
        pub is_error: bool,
    }

    /// Token counts. `input_tokens` includes both cached kinds, and `output_tokens` includes reasoning.
    #[derive(Copy, Default, Eq)]
    pub struct Usage {
        pub input_tokens: u64,
        pub output_tokens: u64,
        pub cache_read_tokens: u64,
        pub cache_write_tokens: u64,
        pub reasoning_tokens: u64,
        /// Of the cache writes, those kept for an hour. It serves only to price the call.
        #[serde(skip)]
        pub hour_cache_write_tokens: u64,
    }

    /// A model's complete answer.
    pub struct Reply {
        pub id: Option<String>,
        pub model: Option<String>,
        pub parts: Vec<Part>,
        pub finish: FinishReason,
        /// `None` when the provider reported none.
        pub usage: Option<Usage>,
        /// What the provider says that it charged, where it does.
        pub reported_cost_usd: Option<crate::Money>,
    }
}

keywords! {
    pub enum SignatureKind as "signature kind" {
        /// The `signature` of a `thinking` block.
        Anthropic = "anthropic", "Anthropic signature";
        /// The `data` of a `redacted_thinking` block.
        AnthropicRedacted = "anthropic_redacted", "Redacted thinking";
        /// The `encrypted_content` of a reasoning item.
        OpenAi = "openai", "Encrypted reasoning";
        /// A `thought_signature`.
        Gemini = "gemini", "Thought signature";
    }
}

impl Reply {
    /// The visible answer: its text and refusals, without reasoning or tool calls.
    pub fn text(&self) -> String {
        let texts = self.parts.iter().filter_map(|part| match part {
            Part::Text(text) | Part::Refusal(text) => Some(text.as_str()),
            _ => None,
        });
        texts.collect()
    }

    pub fn tool_calls(&self) -> impl Iterator<Item = &ToolCall> {
        self.parts.iter().filter_map(|part| match part {
            Part::ToolCall(call) => Some(call),
            _ => None,
        })
    }
}
