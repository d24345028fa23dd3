//! A title for an experiment that was given none.

use serde_json::Value;
use unicode_segmentation::UnicodeSegmentation;

use crate::secrets;

/// The first words of the last user message that has any, else the model.
pub fn suggest(request: &Value) -> String {
    let messages = request["messages"].as_array().or(request["input"].as_array()).into_iter().flatten();
    let contents =
        messages.rev().filter(|message| message["role"] == "user").map(|message| &message["content"]);
    let mut texts = contents.chain([&request["input"], &request["model"]]).flat_map(texts);
    // Titles are listed where the prompt is not, so a secret in the prompt stays out of them.
    texts
        .find(|text| !text.trim().is_empty())
        .map_or_else(|| "Untitled request".to_owned(), |text| first_words(&secrets::redact_text(text)))
}

const MAX_CHARACTERS: usize = 60;

fn texts(content: &Value) -> impl Iterator<Item = &str> {
    let blocks = content.as_array().into_iter().flatten();
    content.as_str().into_iter().chain(blocks.filter_map(|block| block["text"].as_str()))
}

fn first_words(text: &str) -> String {
    let words = text.split(|character: char| character.is_whitespace() || character.is_control());
    let line = words.filter(|word| !word.is_empty()).take(MAX_CHARACTERS).collect::<Vec<_>>().join(" ");
    let Some((limit, _)) = line.char_indices().nth(MAX_CHARACTERS) else { return line };
    let boundaries = line.grapheme_indices(true).map(|(at, _)| at);
    let end = boundaries.take_while(|at| *at <= limit).last().filter(|at| *at > 0).unwrap_or(limit);
    // Text without spaces, such as Chinese, is cut where the limit falls.
    let word_end = if line[end..].starts_with(' ') { None } else { line[..end].rfind(' ') };
    format!("{}…", &line[..word_end.filter(|at| *at > end / 2).unwrap_or(end)])
}
