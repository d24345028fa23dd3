//! The built-in pools of models that cost nothing.

use assay_model::providers::ModelRef;

use crate::calls::catalog::Listed;

/// Parts of the names of models that do not converse.
const NOT_FOR_CHAT: [&str; 8] =
    ["embed", "minilm", "bge-", "rerank", "whisper", "tts", "guard", "moderation"];
/// For providers whose lists do not say which models take images.
const SEES_IMAGES: [&str; 8] =
    ["vision", "-vl", "5vl", "llava", "pixtral", "moondream", "gemini", "minicpm-v"];

/// By provider, then by name.
pub fn pool(listed: &[Listed], name: &str) -> Vec<ModelRef> {
    let is_suited = |model: &&Listed| {
        let own = model.id.model.to_lowercase();
        let is_named = |parts: [&str; 8]| parts.iter().any(|part| own.contains(part));
        !is_named(NOT_FOR_CHAT)
            && (name != "free:vision" || model.sees_images.unwrap_or(is_named(SEES_IMAGES)))
    };
    listed.iter().filter(|model| model.is_free).filter(is_suited).map(|model| model.id.clone()).collect()
}
