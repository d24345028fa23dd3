//! What a person is shown of an answer whose model they must not know.

use assay_model::{conversation::Part, providers::ModelRef};
use regex::Regex;

use super::without_thinking;
use crate::protocol;

const HIDDEN: &str = "[name hidden]";
/// What each family of models calls itself and its maker.
const FAMILIES: &[&[&str]] = &[
    &["claude", "anthropic", "haiku", "sonnet", "opus"],
    &["gpt", "chatgpt", "openai"],
    &["gemini", "gemma", "google", "deepmind"],
    &["llama", "meta"],
    &["phi", "microsoft"],
    &["mistral", "mixtral"],
    &["qwen", "alibaba", "tongyi", "通义", "千问", "阿里"],
    &["deepseek", "深度求索"],
    &["grok", "xai"],
    &["kimi", "moonshot", "月之暗面"],
    &["glm", "chatglm", "zhipu", "智谱"],
    &["smollm", "hugging face"],
    &["command", "cohere"],
    &["nova", "amazon"],
    &["granite", "ibm"],
    &["nemotron", "nvidia"],
    &["ernie", "baidu", "文心", "百度"],
    &["hunyuan", "tencent", "混元", "腾讯"],
    &["doubao", "bytedance", "豆包", "字节跳动"],
    &["jamba", "ai21"],
    &["olmo", "ai2", "allen institute"],
    &["sonar", "perplexity"],
    &["hermes", "nous research"],
    &["mimo", "xiaomi", "小米"],
];
/// What may follow a name: a size, a version or a variant.
const ENDING: &str = r"(?:[0-9][a-z0-9]*|[.-][a-z0-9]+| [0-9]+\.[0-9]+)*(?-u:\b)";
/// No name outside ASCII is longer.
const LONGEST_IDEOGRAPHIC: usize = 4;

/// Hides the names of the models in a comparison, in every one of its answers alike.
pub struct Blind(Option<Regex>);

impl Blind {
    pub fn new<'a>(models: impl IntoIterator<Item = &'a ModelRef>) -> Self {
        let (mut names, mut proper_nouns) = (Vec::new(), Vec::new());
        for model in models {
            let whole = model.to_string().to_lowercase();
            let families = FAMILIES.iter().filter(|family| family.iter().any(|name| whole.contains(name)));
            names.extend(families.copied().flatten().copied().map(|name| name.to_owned()));
            // A name that is one plain word would hide ordinary text.
            let own = model.own_name().to_lowercase();
            names.extend(own.contains(|letter: char| !letter.is_alphabetic()).then_some(own));
            names.push(whole);
            // For a family that is not listed: the first word of its maker and of its name, where it is capitalised.
            let words = model
                .model
                .split('/')
                .filter_map(|part| part.split(|sign: char| !sign.is_ascii_alphabetic()).next());
            proper_nouns.extend(
                words
                    .filter(|word| word.len() > 2)
                    .map(|word| format!(r"(?-u:\b)(?-i:{}){}{ENDING}", word[..1].to_uppercase(), &word[1..])),
            );
        }
        names.sort_by_key(|name| std::cmp::Reverse(name.len()));
        let patterns = names.iter().map(|name| match name.is_ascii() {
            true => format!(r"(?-u:\b){}{ENDING}", regex::escape(name)),
            false => regex::escape(name),
        });
        Self(Regex::new(&format!("(?i){}", Vec::from_iter(patterns.chain(proper_nouns)).join("|"))).ok())
    }

    /// Without reasoning. Unless the answer is whole, its last word waits, since it may be the start of a name.
    pub fn show(&self, parts: &[Part], is_whole: bool) -> String {
        let words = protocol::words(parts);
        let text = without_thinking(&words);
        let mut shown = self
            .0
            .as_ref()
            .map_or_else(|| text.to_owned(), |names| names.replace_all(text, HIDDEN).into_owned());
        if !is_whole {
            let word = shown.len() - shown.trim_end_matches(|last: char| last.is_ascii_graphic()).len();
            let signs = shown
                .chars()
                .rev()
                .take(LONGEST_IDEOGRAPHIC)
                .take_while(|last| !last.is_ascii())
                .map(char::len_utf8);
            shown.truncate(shown.len() - word - signs.sum::<usize>());
        }
        shown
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

    let blind = Blind::new(&["a:claude-sonnet-4-5", "b:phi-4", "c:qwen3"].map(|name| name.parse().unwrap()));
    let shown =
        |text: &str, is_whole| blind.show(&[Part::Text(text.to_owned())], is_whole).replace(HIDDEN, "?");
    assert_eq!(
        shown("Claude Sonnet 4.5, Phi on philosophy, 通义千问: split on </think> tags", true),
        "? ?, ? on philosophy, ??: split on </think> tags"
    );
    assert_eq!(shown("Hi. 我是通", false), "Hi. ");
    assert_eq!(shown("They ask who I am.\n</think>\n\nA model.", true), "A model.");

    let blind = Blind::new(&["a:tiiuae/falcon-40b".parse().unwrap()]);
    let shown = blind.show(&[Part::Text("Falcon 2.0 by TIIUAE, on a falcon".to_owned())], true);
    assert_eq!(shown.replace(HIDDEN, "?"), "? by ?, on a falcon");
}
