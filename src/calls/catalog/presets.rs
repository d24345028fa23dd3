//! Providers that Assay knows by name.

use assay_model::{
    conversation::Protocol::{self, Chat, Messages},
    providers::{
        Billing::{self, Free, Metered, Subscription},
        Preset, ProviderSettings,
    },
};

use super::{SIMULATOR, store::StoredProvider};
use crate::protocol::Dialect;

/// Name, label, base URL, protocol, key variable and billing class.
type Entry = (&'static str, &'static str, &'static str, Protocol, Option<&'static str>, Billing);

#[rustfmt::skip]
const PRESETS: &[Entry] = &[
    ("openai", "OpenAI", "https://api.openai.com/v1", Chat, Some("OPENAI_API_KEY"), Metered),
    ("anthropic", "Anthropic", "https://api.anthropic.com/v1", Messages, Some("ANTHROPIC_API_KEY"), Metered),
    ("gemini", "Gemini", "https://generativelanguage.googleapis.com/v1beta/openai", Chat, Some("GEMINI_API_KEY"), Metered),
    ("openrouter", "OpenRouter", "https://openrouter.ai/api/v1", Chat, Some("OPENROUTER_API_KEY"), Metered),
    ("nanogpt", "NanoGPT", "https://nano-gpt.com/api/v1", Chat, Some("NANOGPT_API_KEY"), Metered),
    ("nanogpt-subscription", "NanoGPT subscription", "https://nano-gpt.com/api/subscription/v1", Chat, Some("NANOGPT_API_KEY"), Subscription),
    ("opencode", "OpenCode Go", "https://opencode.ai/zen/go/v1", Chat, Some("OPENCODE_API_KEY"), Subscription),
    ("linkapi", "LinkAPI", "https://api.linkapi.ai/v1", Chat, Some("LINKAPI_API_KEY"), Metered),
    ("navyai", "NavyAI", "https://api.navy/v1", Chat, Some("NAVYAI_API_KEY"), Metered),
    ("deepseek", "DeepSeek", "https://api.deepseek.com/v1", Chat, Some("DEEPSEEK_API_KEY"), Metered),
    ("ollama", "Ollama", "http://localhost:11434/v1", Chat, None, Free),
    ("vllm", "vLLM", "http://localhost:8000/v1", Chat, None, Free),
    ("llamacpp", "llama.cpp", "http://localhost:8080/v1", Chat, None, Free),
];

pub fn all() -> impl Iterator<Item = Preset> {
    PRESETS.iter().map(|&(name, label, base_url, protocol, api_key_env, billing)| Preset {
        name: name.to_owned(),
        label: label.to_owned(),
        base_url: base_url.to_owned(),
        protocol,
        api_key_env: api_key_env.map(str::to_owned),
        billing,
    })
}

pub fn dialect(preset: Option<&str>) -> Dialect {
    match preset {
        Some("openai") => Dialect::OpenAi,
        Some("gemini") => Dialect::Gemini,
        Some("openrouter") => Dialect::OpenRouter,
        Some("deepseek") => Dialect::DeepSeek,
        Some("ollama") => Dialect::Ollama,
        _ => Dialect::Standard,
    }
}

pub fn simulator(base_url: &str) -> StoredProvider {
    let settings = ProviderSettings { billing: Free, ..ProviderSettings::at(base_url) };
    StoredProvider { name: SIMULATOR.to_owned(), settings, models: 0, revision: 0 }
}
