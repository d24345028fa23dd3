//! What a person is shown of an answer whose model they must not know.

use assay_model::{conversation::Part, providers::ModelRef};
use regex::Regex;

use super::without_thinking;
use crate::{protocol, secrets};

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
/// These are names only where they are capitalised.
const ALSO_WORDS: [&str; 11] =
    ["haiku", "sonnet", "opus", "meta", "phi", "command", "nova", "granite", "sonar", "perplexity", "cohere"];
const JOINT: &str = "[- \u{a0}\u{202f}\u{2010}-\u{2013}]";
/// No name outside ASCII is longer.
const LONGEST_IDEOGRAPHIC: usize = 4;

/// Hides the names of the models in a comparison, in every one of its answers alike.
pub struct Blind(Option<Regex>);

impl Blind {
    pub fn new<'a>(models: impl IntoIterator<Item = &'a ModelRef>) -> Self {
        let (mut names, mut variants) = (Vec::new(), Vec::new());
        let capitalised = |word: &str| format!("(?-i:{}){}", word[..1].to_uppercase(), &word[1..]);
        for model in models {
            let whole = model.to_string().to_lowercase().replace('_', "~");
            let families = FAMILIES.iter().filter(|family| family.iter().any(|name| whole.contains(name)));
            names.extend(families.copied().flatten().map(|&name| match name {
                _ if ALSO_WORDS.contains(&name) => capitalised(name),
                "openai" => "open ?ai".to_owned(),
                _ => name.to_owned(),
            }));
            // A name that is one plain word would hide ordinary text.
            let own = model.own_name().to_lowercase().replace('_', "~");
            names.extend(own.contains(|letter: char| !letter.is_alphabetic()).then(|| regex::escape(&own)));
            names.push(regex::escape(&whole));
            for part in model.model.split('/') {
                let mut words = part.split(|sign: char| !sign.is_ascii_alphabetic());
                // For a family that is not listed: the first word of its maker and of its name.
                names.extend(words.next().filter(|word| word.len() > 2).map(capitalised));
                variants.extend(words.filter(|word| word.len() > 2).map(str::to_owned));
            }
        }
        names.sort_by_key(|name| std::cmp::Reverse(name.len()));
        let (plain, ideographic): (Vec<_>, Vec<_>) = names.into_iter().partition(|name| name.is_ascii());
        let (plain, variants) =
            (plain.join("|"), Vec::from_iter(variants.into_iter().chain(plain.clone())).join("|"));
        // What follows a name is hidden with it: a size, a version or a variant.
        let ending = format!(
            r"[0-9][a-z0-9]*|[.\-\u{{2010}}\u{{2011}}][a-z0-9]+|{JOINT}(?:[0-9][a-z0-9]*|{variants})"
        );
        let name = format!(r"(?-u:\b)(?:{plain})(?:{ending})*(?-u:\b)");
        Self(
            Regex::new(&format!("(?i){}", Vec::from_iter([name].into_iter().chain(ideographic)).join("|")))
                .ok(),
        )
    }

    /// Without reasoning. Unless the answer is whole, its last word waits, since it may be the start of a name.
    pub fn show(&self, parts: &[Part], is_whole: bool) -> String {
        let words = protocol::words(parts);
        let text = without_thinking(&words);
        // Markdown's underscores must not hide where a word starts.
        let searched = text.replace('_', "~");
        let names = self.0.iter().flat_map(|names| names.find_iter(&searched));
        let mut shown = secrets::replace_ranges(text, names.map(|name| (name.range(), HIDDEN))).into_owned();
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
        "?, ? on philosophy, ??: split on </think> tags"
    );
    assert_eq!(shown("Hi. 我是通", false), "Hi. ");
    assert_eq!(shown("They ask who I am.\n</think>\n\nA model.", true), "A model.");

    let blind = Blind::new(
        &["a:gpt-5-mini", "b:claude-sonnet-4", "c:gemini-2.5-flash"].map(|name| name.parse().unwrap()),
    );
    let answer = "GPT-5 mini, GPT\u{2011}5 mini, Gemini 2.5 Flash, Claude Sonnet 4, __Gemini__ or Open AI: a mini haiku";
    let shown = blind.show(&[Part::Text(answer.to_owned())], true);
    assert_eq!(shown.replace(HIDDEN, "?"), "?, ?, ?, ?, __?__ or ?: a mini haiku");

    let blind = Blind::new(&["a:tiiuae/falcon-40b".parse().unwrap()]);
    let shown = blind.show(&[Part::Text("Falcon 2.0 by TIIUAE, on a falcon".to_owned())], true);
    assert_eq!(shown.replace(HIDDEN, "?"), "? by ?, on a falcon");
}
