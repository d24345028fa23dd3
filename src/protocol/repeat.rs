//! Most frames of a stream are the one before with another word in it. Those are compared instead of parsed.

use std::{borrow::Cow, ops::Range};

use memchr::memmem;
use serde_json::value::RawValue;

use super::{draft::TextKind, lenient::Lenient};

/// Values that change from frame to frame, and that no reader looks at.
const IGNORED: [&[u8]; 2] = [b"\"obfuscation\":", b"\"sequence_number\":"];

/// The latest frame that was parsed, if all it did was to add text.
#[derive(Default)]
pub struct Repeat {
    kind: Option<TextKind>,
    frame: Vec<u8>,
    /// The JSON values that may differ, in order, and whether each is the text.
    gaps: Vec<(Range<usize>, bool)>,
}

impl Repeat {
    /// `added` is the text's kind and its addresses, which lie within `frame` unless it had to be unescaped.
    pub fn learn(&mut self, frame: &[u8], added: Option<(TextKind, Range<usize>)>) {
        self.kind = None;
        let start = frame.as_ptr().addr();
        let Some((kind, text)) =
            added.filter(|(_, text)| start < text.start && text.end < start + frame.len())
        else {
            return;
        };
        let ignored = IGNORED.iter().filter_map(|key| {
            let at = memmem::find(frame, key)? + key.len();
            Some((at..at + scalar(&frame[at..])?.get().len(), false))
        });
        self.gaps.clear();
        self.gaps.extend(ignored.chain([(text.start - start - 1..text.end - start + 1, true)]));
        self.gaps.sort_by_key(|(range, _)| range.start);
        frame.clone_into(&mut self.frame);
        self.kind = Some(kind);
    }

    /// The text that `frame` adds, if it differs in nothing else that matters.
    pub fn read<'a>(&self, frame: &'a [u8]) -> Option<(TextKind, Cow<'a, str>)> {
        let kind = self.kind?;
        let (mut compared, mut rest, mut text) = (0, frame, Lenient(None));
        for (range, is_text) in &self.gaps {
            rest = rest.strip_prefix(self.frame.get(compared..range.start)?)?;
            let value = scalar(rest)?;
            (compared, rest) = (range.end, &rest[value.get().len()..]);
            text = if *is_text { Lenient(Some(value)) } else { text };
        }
        Some((kind, text.text())).filter(|(_, text)| *rest == self.frame[compared..] && !text.is_empty())
    }
}

/// The string or number that `json` starts with.
fn scalar(json: &[u8]) -> Option<&RawValue> {
    json.first().filter(|first| **first == b'"' || first.is_ascii_digit())?;
    serde::Deserialize::deserialize(&mut serde_json::Deserializer::from_slice(json)).ok()
}

#[cfg(test)]
mod tests {
    use assay_model::{Keyword, conversation::Protocol};
    use proptest::{collection::vec, prelude::*, sample::select, test_runner::RngSeed};

    use super::*;
    use crate::protocol::Relay;

    /// `@` is a text's place, and `#` that of something that changes.
    const FRAMES: [(Protocol, &str); 10] = [
        (Protocol::Chat, r#"{"choices":[{"delta":{"content":@}}],"obfuscation":"x#"}"#),
        (Protocol::Chat, r#"{"choices":[{"delta":{"reasoning":@,"reasoning_details":[{"text":"a"}]}}]}"#),
        (
            Protocol::Chat,
            r#"{"choices":[{"delta":{"reasoning":@,"reasoning_details":[{"signature":"s"}]}}]}"#,
        ),
        (
            Protocol::Chat,
            r#"{"choices":[{"delta":{"content":@}}],"usage":{"prompt_tokens":1,"completion_tokens":#}}"#,
        ),
        (
            Protocol::Chat,
            r#"{"choices":[{"delta":{"content":@,"tool_calls":[{"function":{"name":"f","arguments":"1"}}]}}]}"#,
        ),
        (Protocol::Chat, r#"{"choices":[{"index":1,"delta":{"content":@},"finish_reason":"stop"}]}"#),
        (Protocol::Responses, r#"{"type":"response.output_text.delta","sequence_number":#,"delta":@}"#),
        (Protocol::Responses, r#"{"type":"response.reasoning_text.delta","delta":@,"sequence_number":#}"#),
        (Protocol::Messages, r#"{"type":"content_block_delta","delta":{"text":@}}"#),
        (Protocol::Messages, r#"{"type":"content_block_delta","delta":{"thinking":@,"signature":"s"}}"#),
    ];
    const TEXTS: [&str; 9] = [
        r#""a""#,
        r#""b c""#,
        r#""é""#,
        r#""\n\"""#,
        r#""\ud83d""#,
        r#""""#,
        "5",
        "null",
        r#""a","error":"x""#,
    ];
    const ENDINGS: [&str; 3] = [
        r#"{"choices":[{"delta":{},"finish_reason":"stop"}]}"#,
        r#"{"type":"response.completed"}"#,
        r#"{"type":"message_delta","delta":{"stop_reason":"end_turn"}}"#,
    ];

    #[test]
    fn a_frame_with_another_word_and_other_padding_is_recognised() {
        let frame = br#"data: {"delta":"one","obfuscation":"ab"}"#;
        let (mut repeat, start) = (Repeat::default(), frame.as_ptr().addr() + 16);
        repeat.learn(frame, Some((TextKind::Answer, start..start + 3)));
        assert_eq!(repeat.read(br#"data: {"delta":"t\"wo","obfuscation":"cde"}"#).unwrap().1, "t\"wo");
        assert!(repeat.read(br#"data: {"delta":"two","obfuscation":"cde","usage":1}"#).is_none());
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn comparing_gives_what_parsing_would(runs in vec((select(&FRAMES[..]), vec(select(&TEXTS[..]), 1..6)), 1..8)) {
            for (&provider, ending) in Protocol::ALL.iter().zip(ENDINGS) {
                let own = runs.iter().filter(|((protocol, _), _)| *protocol == provider);
                let frames = own.flat_map(|((_, frame), texts)| texts.iter().map(|text| frame.replace('@', text)));
                let frames: Vec<String> = frames.chain([ending.to_owned()]).collect();
                // A comment that differs each time makes every frame be parsed.
                let relay = |comment: &str| {
                    let client = if provider == Protocol::Chat { Protocol::Messages } else { Protocol::Chat };
                    let mut relay = Relay::new(provider, client, false).created_at(1);
                    let frame = |(number, frame): (usize, &String)| format!("{comment}data: {frame}\n\n").replace('#', &number.to_string());
                    (relay.push(frames.iter().enumerate().map(frame).collect::<String>().into()), relay.finish(None))
                };
                prop_assert_eq!(relay(""), relay(": #\n"));
            }
        }
    }
}
