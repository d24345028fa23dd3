//! The one classifier of requests, for routing and for comparing models by task. It calls no model.

use std::{collections::HashMap, sync::LazyLock};

use assay_model::policy::TaskKind;

use crate::protocol::Incoming;

/// People state what they want at the start or the end of a long message.
const BYTES_AT_EACH_END: usize = 600;

/// Whole words, in several languages.
const CODING: &str = "python javascript typescript golang sql regex bash html css refactor debug compile compiler \
    traceback stacktrace segfault dockerfile kubernetes";
const EXTRACTION: &str = "extract classify categorize categorise extrae extraer clasifica extrais extraire \
    extrahiere klassifiziere extraia извлеки";
const WRITING: &str = "essay article story poem haiku sonnet blog novel lyrics screenplay rewrite proofread paraphrase \
    ensayo artículo cuento poema essai poème rédige aufsatz artikel gedicht redação artigo рассказ эссе стихотворение";
const REASONING: &str = "prove proof solve calculate equation theorem integral derivative probability puzzle riddle \
    math maths demuestra resuelve calcula ecuación démontre résous calcule équation beweise berechne gleichung \
    докажи реши уравнение";

/// For scripts that put no spaces between words.
const UNSPACED: [(TaskKind, &[&str]); 4] = [
    (TaskKind::Coding, &["代码", "函数", "コード", "코드"]),
    (TaskKind::Extraction, &["提取", "抽出", "추출"]),
    (TaskKind::Writing, &["文章", "故事", "作文", "物語", "小説", "에세이"]),
    (TaskKind::Reasoning, &["证明", "计算", "方程", "証明", "計算", "계산"]),
];

/// The first that fits: tools, a JSON format, and then the words of the user's latest message.
pub fn classify(request: &Incoming) -> TaskKind {
    if request.has_tools() {
        return TaskKind::Coding;
    }
    let text = request.last_user_text();
    match (text.contains("```"), request.json_format()) {
        (true, _) => TaskKind::Coding,
        (false, Some(_)) => TaskKind::Extraction,
        (false, None) => by_words(&text),
    }
}

fn by_words(text: &str) -> TaskKind {
    let (start, rest) = text.split_at(text.floor_char_boundary(BYTES_AT_EACH_END));
    let (gap, end) = rest.split_at(rest.ceil_char_boundary(rest.len().saturating_sub(BYTES_AT_EACH_END)));
    let text = [start, if gap.is_empty() { "" } else { " " }, end].concat().to_lowercase();
    let words = text.split(|character: char| !character.is_alphanumeric());
    let spaced = words.filter_map(|word| KINDS_BY_WORD.get(word).copied());
    let unspaced =
        UNSPACED.iter().filter(|(_, parts)| !text.is_ascii() && parts.iter().any(|part| text.contains(part)));
    let sums = has_arithmetic(&text).then_some(TaskKind::Reasoning);
    spaced.chain(unspaced.map(|(kind, _)| *kind)).chain(sums).min().unwrap_or(TaskKind::Chat)
}

static KINDS_BY_WORD: LazyLock<HashMap<&str, TaskKind>> = LazyLock::new(|| {
    let lists = [
        (TaskKind::Coding, CODING),
        (TaskKind::Extraction, EXTRACTION),
        (TaskKind::Writing, WRITING),
        (TaskKind::Reasoning, REASONING),
    ];
    lists.into_iter().flat_map(|(kind, words)| words.split(' ').map(move |word| (word, kind))).collect()
});

/// A digit, an operator and a digit. A dash or a slash counts only between spaces, since dates have them.
fn has_arithmetic(text: &str) -> bool {
    text.match_indices(['+', '*', '×', '÷', '^', '-', '/']).any(|(at, operator)| {
        let (before, after) = (&text[..at], &text[at + operator.len()..]);
        let is_digit = |character: char| character.is_ascii_digit();
        before.trim_end_matches(' ').ends_with(is_digit)
            && after.trim_start_matches(' ').starts_with(is_digit)
            && (!matches!(operator, "-" | "/") || (before.ends_with(' ') && after.starts_with(' ')))
    })
}

#[cfg(test)]
mod tests {
    use assay_model::{conversation::Protocol, policy::TaskKind::*};
    use serde_json::{Value, json};

    use super::*;

    fn kind(protocol: Protocol, request: Value) -> TaskKind {
        classify(&Incoming::parse(protocol, &request.to_string().into()).unwrap())
    }

    #[test]
    fn a_message_has_the_same_task_in_every_protocol() {
        let buried = format!("{} Now write a story about it.", "Some notes, é. ".repeat(500));
        for (text, task) in [
            ("Fix this:\n```\nlet x;\n```", Coding),
            ("Write a Python script that solves 2+2", Coding),
            ("Extract the names.", Extraction),
            ("Write an ESSAY on tides", Writing),
            ("Schreibe ein Gedicht", Writing),
            ("写一个故事", Writing),
            (buried.as_str(), Writing),
            ("What is 17 * 23?", Reasoning),
            ("Resuelve la ecuación", Reasoning),
            ("I was born on 1990-01-02. What is the history of that day?", Chat),
        ] {
            let turns = json!([{"role": "user", "content": "Prove it"}, {"role": "user", "content": text}]);
            assert_eq!(kind(Protocol::Chat, json!({"messages": turns})), task, "{text}");
            assert_eq!(kind(Protocol::Messages, json!({"messages": turns})), task, "{text}");
            assert_eq!(kind(Protocol::Responses, json!({"input": turns})), task, "{text}");
            assert_eq!(kind(Protocol::Responses, json!({"input": text})), task, "{text}");
        }
    }

    #[test]
    fn tools_and_a_json_format_outrank_words() {
        let ask = |field: &str, value: Value| {
            kind(Protocol::Chat, json!({"messages": [{"role": "user", "content": "A poem"}], field: value}))
        };
        assert_eq!(ask("tools", json!([{"type": "function", "function": {"name": "f"}}])), Coding);
        assert_eq!(ask("tools", json!([])), Writing);
        assert_eq!(ask("response_format", json!({"type": "json_object"})), Extraction);
        assert_eq!(ask("response_format", json!({"type": "text"})), Writing);
    }
}
