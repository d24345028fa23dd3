//! Embeddings that hash a text's letter triples, so that similar texts get similar vectors.

use assay_core::protocol::ProviderError;
use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::{Value, json};

use crate::answer::count_tokens;

const DEFAULT_DIMENSIONS: u64 = 256;
const MAX_DIMENSIONS: u64 = 4096;
const MAX_INPUTS: usize = 2048;

/// A list of tokens is embedded as the text of its numbers.
pub fn read_inputs(request: &Value) -> Result<Vec<String>, ProviderError> {
    let as_text = |input: &Value| match input {
        Value::String(text) => Some(text.clone()),
        Value::Array(tokens) if tokens.first().is_some_and(Value::is_number) => Some(input.to_string()),
        _ => None,
    };
    let input = &request["input"];
    let inputs =
        as_text(input).map(|one| vec![one]).or_else(|| input.as_array()?.iter().map(as_text).collect());
    inputs.filter(|inputs| (1..=MAX_INPUTS).contains(&inputs.len())).ok_or_else(|| {
        ProviderError::from_status(
            400,
            format_args!("`input` must be a text, or a list of 1 to {MAX_INPUTS} texts"),
        )
    })
}

pub fn embed(request: &Value, inputs: &[String]) -> Result<Value, ProviderError> {
    let dimensions = if request["dimensions"].is_null() {
        Some(DEFAULT_DIMENSIONS)
    } else {
        request["dimensions"].as_u64()
    };
    let dimensions =
        dimensions.filter(|dimensions| (1..=MAX_DIMENSIONS).contains(dimensions)).ok_or_else(|| {
            ProviderError::from_status(400, format_args!("`dimensions` must be from 1 to {MAX_DIMENSIONS}"))
        })?;
    let data = inputs.iter().enumerate().map(|(index, text)| {
        let vector = vector(text, dimensions);
        let embedding = if request["encoding_format"] == "base64" {
            json!(
                BASE64_STANDARD
                    .encode(vector.iter().flat_map(|number| number.to_le_bytes()).collect::<Vec<u8>>())
            )
        } else {
            json!(vector)
        };
        json!({ "object": "embedding", "index": index, "embedding": embedding })
    });
    let tokens = count_tokens(inputs);
    Ok(json!({
        "object": "list",
        "data": data.collect::<Value>(),
        "model": request["model"],
        "usage": { "prompt_tokens": tokens, "total_tokens": tokens },
    }))
}

/// Has length 1. Case and punctuation do not count.
fn vector(text: &str, dimensions: u64) -> Vec<f32> {
    let mut vector = vec![0.0_f32; dimensions as usize];
    for word in text.to_lowercase().split(|next: char| !next.is_alphanumeric()) {
        let letters: Vec<char> = format!(" {word} ").chars().collect();
        for hash in letters.windows(3).map(fnv1a) {
            vector[((hash >> 16) % dimensions) as usize] += if hash & 1 == 0 { 1.0 } else { -1.0 };
        }
    }
    if vector.iter().all(|number| *number == 0.0) {
        vector[0] = 1.0;
    }
    let length = vector.iter().map(|number| number * number).sum::<f32>().sqrt();
    vector.iter().map(|number| number / length).collect()
}

/// Unlike the standard library's hasher, this gives the same vectors in every build.
fn fnv1a(letters: &[char]) -> u64 {
    let bytes = letters.iter().flat_map(|letter| u32::from(*letter).to_le_bytes());
    bytes.fold(0xcbf2_9ce4_8422_2325, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3))
}
