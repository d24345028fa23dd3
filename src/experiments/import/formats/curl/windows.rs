//! Splits the text of Windows' cmd, which removes carets before a program splits what is left into words.

use std::mem::take;

use super::{Command, Word, cursor::Cursor};

pub fn is_for_cmd(script: &str) -> bool {
    let is_marked = |line: &str| {
        line.trim_end().ends_with(" ^") || line.split('\'').next().is_some_and(|start| start.contains(" ^\""))
    };
    script.lines().find(|line| line.contains("curl")).is_some_and(is_marked)
}

pub fn commands(script: &str) -> Vec<Command> {
    let writer = if script.contains("^\"") { Writer::Browser } else { Writer::Person };
    let lines = without_carets(script, writer).into_iter();
    lines.map(|line| Command { words: words(&line, writer), stdin: None }).collect()
}

#[derive(Clone, Copy, PartialEq)]
enum Writer {
    /// Escapes with carets inside quotes too, and doubles every backslash.
    Browser,
    Person,
}

fn without_carets(script: &str, writer: Writer) -> Vec<String> {
    let mut cursor = Cursor::new(script);
    let (mut lines, mut line, mut is_quoted) = (Vec::new(), String::new(), false);
    while let Some(next) = cursor.take() {
        match next {
            // The first line break is escaped, and a second one is text.
            '^' if cursor.skip_line_end() => line.extend(cursor.skip("\n").then_some('\n')),
            '^' if !is_quoted || writer == Writer::Browser => line.extend(cursor.take()),
            '\n' => {
                lines.extend(Some(take(&mut line)).filter(|line| line.contains("curl")));
                is_quoted = false;
            }
            other => {
                is_quoted ^= other == '"' && !line.ends_with('\\');
                line.push(other);
            }
        }
    }
    lines.push(line);
    lines
}

fn words(line: &str, writer: Writer) -> Vec<Word> {
    let mut cursor = Cursor::new(line);
    let (mut words, mut text, mut is_quoted) = (Vec::new(), String::new(), false);
    while let Some(next) = cursor.take() {
        match next {
            '\\' if writer == Writer::Browser => {
                let is_escape = matches!(cursor.peek(), Some('\\' | '"' | '$' | '`'));
                text.extend(if is_escape { cursor.take() } else { Some('\\') });
            }
            // Backslashes are special only before a quote.
            '\\' => {
                let count = 1 + cursor.take_while(|next| next == '\\').len();
                let is_special = cursor.peek() == Some('"');
                text += &"\\".repeat(if is_special { count / 2 } else { count });
                if is_special && count % 2 == 1 {
                    text.extend(cursor.take());
                }
            }
            '"' if is_quoted && cursor.skip("\"") => text.push('"'),
            '"' => is_quoted = !is_quoted,
            ' ' | '\t' if !is_quoted => words.extend(Some(take(&mut text)).filter(|text| !text.is_empty())),
            other => text.push(other),
        }
    }
    words.push(text);
    words.into_iter().map(|text| Word { text, expansions: Vec::new() }).collect()
}
