//! What a person is shown of an answer whose model they must not know.

use assay_model::{conversation::Part, providers::ModelRef};
use regex::Regex;

use super::after_thinking;
use crate::protocol;

const HIDDEN: &str = "[name hidden]";
/// What each family of models calls itself and its maker.
const FAMILIES: [&[&str]; 11] = [
    &["claude", "anthropic"],
    &["gpt", "chatgpt", "openai"],
    &["gemini", "gemma", "google", "deepmind"],
    &["llama", "meta ai"],
    &["mistral", "mixtral"],
    &["qwen", "alibaba", "tongyi"],
    &["deepseek"],
    &["grok", "xai"],
    &["kimi", "moonshot"],
    &["glm", "zhipu"],
    &["smollm", "hugging face"],
];

/// Hides the names of the models in a comparison, in every one of its answers alike.
pub struct Blind(Option<Regex>);

impl Blind {
    pub fn new<'a>(models: impl IntoIterator<Item = &'a ModelRef>) -> Self {
        let mut names = Vec::new();
        for model in models {
            let whole = model.to_string().to_lowercase();
            let families = FAMILIES.iter().filter(|family| family.iter().any(|name| whole.contains(name)));
            names.extend(families.copied().flatten().map(|name| regex::escape(name)));
            // A name that is one plain word would hide ordinary text.
            let own = model.own_name();
            names.extend(own.contains(|letter: char| !letter.is_alphabetic()).then(|| regex::escape(&own)));
            names.push(regex::escape(&whole));
        }
        names.sort_by_key(|name| std::cmp::Reverse(name.len()));
        Self(Regex::new(&format!(r"(?i)(?-u:\b)(?:{})(?:[.-]?[a-z0-9]+)*", names.join("|"))).ok())
    }

    /// Without reasoning. Unless the answer is whole, its last word waits, since it may be the start of a name.
    pub fn show(&self, parts: &[Part], is_whole: bool) -> String {
        let words = protocol::words(parts);
        let text = match (words.contains("</think"), words.trim_start().starts_with("<think")) {
            (true, _) => after_thinking(&words),
            (false, true) => "",
            (false, false) => &words,
        };
        let text = if is_whole { text } else { text.trim_end_matches(|last: char| last.is_ascii_graphic()) };
        self.0.as_ref().map_or_else(|| text.to_owned(), |names| names.replace_all(text, HIDDEN).into_owned())
    }
}

#[cfg(test)]
#[test]
fn no_prefix_of_an_answer_shows_a_contestants_name_or_reasoning() {
    let models =
        ["anthropic:claude-haiku-4-5", "local:org/tiny-7b", "sim:echo"].map(|name| name.parse().unwrap());
    let (blind, answer) =
        (Blind::new(&models), "<think>Hm.</think>I am Claude, or Tiny-7B. An echo of a llama. 我是Claude");
    for (end, _) in answer.char_indices() {
        let shown = blind.show(&[Part::Text(answer[..end].to_owned())], false);
        assert!(!["Cl", "Tin", "Hm"].iter().any(|start| shown.contains(start)), "{shown}");
    }
    let whole = blind.show(&[Part::Text(answer.to_owned())], true);
    assert_eq!(whole, "I am [name hidden], or [name hidden]. An echo of a llama. 我是[name hidden]");
}
