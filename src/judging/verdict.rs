//! Reads a judge's verdict. It forgives the syntax, and never guesses the meaning.

use super::Finding;

pub(super) fn read(reply: &str) -> Finding {
    let statements = statements(after_thinking(reply));
    let Some(own) = statements.iter().find(|statement| !statement.is_quoted) else {
        return Finding::Undecided("The judge's reply holds no verdict".to_owned());
    };
    let mut verdicts = statements.iter().flat_map(|statement| &statement.verdicts);
    match own.verdicts.first() {
        Some(Some(pass)) if verdicts.all(|other| *other == Some(*pass)) => {
            let reason =
                statements.iter().filter(|other| !other.is_quoted).find_map(|other| other.reason.clone());
            Finding::new(
                *pass,
                reason.unwrap_or_else(|| "The judge gave a verdict without a reason".to_owned()),
            )
        }
        _ => Finding::Undecided("The judge's verdict is unclear or contradicts itself".to_owned()),
    }
}

/// An object with `pass`, or a line such as `Verdict: FAIL`.
#[derive(Default)]
struct Statement {
    /// `None` is a value that is neither true nor false.
    verdicts: Vec<Option<bool>>,
    reason: Option<String>,
    /// It sits inside a sentence, so it may be the judged output. It can only contradict.
    is_quoted: bool,
}

/// For an answer that is shown or judged, in which a closing tag alone may be part of what it says.
pub fn without_thinking(answer: &str) -> &str {
    if !answer.trim_start().starts_with("<think") {
        // Some chat templates open the block themselves. Its end is then a tag that ends a line, outside code.
        let closed = answer
            .split_once("</think>\n")
            .filter(|(before, _)| !before.contains("<think>") && before.matches("```").count() % 2 == 0);
        return closed.map_or(answer, |(_, answer)| answer.trim_start());
    }
    let closed = ["</think>", "</thinking>"].iter().find_map(|tag| answer.split_once(tag));
    closed.map_or("", |(_, answer)| answer.trim_start())
}

/// Some chat templates open the block themselves, so the reply has only its closing tag.
pub fn after_thinking(reply: &str) -> &str {
    let reply = reply.trim();
    if reply.starts_with(['{', '`']) {
        return reply;
    }
    let answer = ["</think>", "</thinking>"].iter().find_map(|tag| reply.rsplit_once(tag));
    answer.map_or(if reply.starts_with("<think") { "" } else { reply }, |(_, answer)| answer.trim())
}

/// What is inside one Markdown fence, or else the text as it is.
pub fn unfenced(text: &str) -> &str {
    let fenced = text.strip_prefix("```").and_then(|rest| rest.strip_suffix("```"));
    fenced.map_or(text, |inside| inside.trim_start_matches(char::is_alphabetic)).trim()
}

fn statements(reply: &str) -> Vec<Statement> {
    let mut statements = Vec::new();
    let mut rest = reply;
    while let Some(open) = rest.find('{') {
        statements.extend(rest[..open].lines().filter_map(stated_line));
        let opens_reply = rest.len() == reply.len() && open == 0;
        rest = &rest[open + 1..];
        // An object that never closes was cut off, and what it went on to say is unknown.
        let Some(members) = members(&mut rest) else { return Vec::new() };
        let next = rest
            .chars()
            .find(|character| *character == '\n' || *character == '{' || character.is_alphanumeric());
        let is_quoted = !opens_reply && next.is_some_and(char::is_alphanumeric);
        statements.extend(stated_object(members).map(|statement| Statement { is_quoted, ..statement }));
    }
    statements.extend(rest.lines().filter_map(stated_line));
    statements
}

fn stated_line(line: &str) -> Option<Statement> {
    let line = line.to_lowercase().replace(['*', '`', '#', '"', '.'], "");
    let word = match line.split_once(':').map(|(label, word)| (label.trim(), word.trim())) {
        Some(("pass" | "verdict" | "final verdict", word)) => word,
        None if matches!(line.trim(), "pass" | "fail") => line.trim(),
        _ => return None,
    };
    // `FAIL, because…` states a verdict. `No problems found` does not.
    let lead = word.split([',', ';', '-', '—', '(']).next()?.trim();
    let verdict = truth(word).or(truth(lead).filter(|_| matches!(lead, "pass" | "fail")))?;
    Some(Statement { verdicts: vec![Some(verdict)], ..Statement::default() })
}

fn stated_object(members: Vec<(String, String)>) -> Option<Statement> {
    let mut statement = Statement::default();
    let mut scores_zero = false;
    for (key, value) in members {
        match key.to_lowercase().as_str() {
            "pass" | "passed" | "verdict" => statement.verdicts.push(truth(&value)),
            "reason" | "reasoning" | "explanation" if !value.trim().is_empty() => {
                statement.reason = Some(value)
            }
            "score" => scores_zero = value.parse() == Ok(0.0),
            _ => {}
        }
    }
    if statement.verdicts.is_empty() {
        return None;
    }
    // A score is no verdict, but on every scale a zero contradicts a pass.
    statement.verdicts.extend(scores_zero.then_some(Some(false)));
    Some(statement)
}

fn truth(word: &str) -> Option<bool> {
    match word.trim().to_lowercase().as_str() {
        "true" | "yes" | "pass" | "passed" => Some(true),
        "false" | "no" | "fail" | "failed" => Some(false),
        _ => None,
    }
}

/// Reads to the end of an object whose `{` is behind, and returns its own keys with their values as text.
/// Allows comments, raw newlines, either quote, bare words, and missing or spare commas.
pub(super) fn members(rest: &mut &str) -> Option<Vec<(String, String)>> {
    let mut members: Vec<(String, String)> = Vec::new();
    let mut depth = 1;
    let mut last_text = String::new();
    let mut previous = '{';
    while depth > 0 {
        *rest = rest.trim_start();
        let first = rest.chars().next()?;
        let start = *rest;
        *rest = &rest[first.len_utf8()..];
        let text = match first {
            '/' if rest.starts_with('*') => {
                *rest = rest.split_once("*/")?.1;
                continue;
            }
            '#' | '/' if first == '#' || rest.starts_with('/') => {
                *rest = &rest[rest.find('\n').or_else(|| rest.rfind('}'))?..];
                continue;
            }
            '"' => Some(string(rest, first)?),
            '\'' if matches!(previous, '{' | ',' | ':') => Some(string(rest, first)?),
            '{' | '}' | ':' | ',' => None,
            _ => {
                let end = start.find(|next: char| next.is_whitespace() || "{}:,\"".contains(next))?;
                *rest = &start[end..];
                Some(start[..end].to_owned())
            }
        };
        match (first, text, members.last_mut()) {
            ('{', ..) => depth += 1,
            ('}', ..) => depth -= 1,
            (':', ..) if depth == 1 => members.push((std::mem::take(&mut last_text), String::new())),
            (_, Some(text), Some((_, value))) if depth == 1 && previous == ':' => *value = text,
            // `true or false` is the answer's format repeated, and no answer.
            (_, Some(text), Some((_, value))) if depth == 1 && matches!(text.as_str(), "or" | "|" | "/") => {
                value.push_str(" or");
            }
            (_, Some(text), _) => last_text = text,
            _ => {}
        }
        previous = first;
    }
    Some(members)
}

/// Reads to the closing quote of a string whose opening one is behind.
fn string(rest: &mut &str, quote: char) -> Option<String> {
    let mut is_escaped = false;
    let end = rest.find(|character| {
        let closes = character == quote && !is_escaped;
        is_escaped = character == '\\' && !is_escaped;
        closes
    })?;
    let written = &rest[..end];
    *rest = &rest[end + 1..];
    let as_json = format!("\"{}\"", written.replace('\n', "\\n"));
    Some(serde_json::from_str(&as_json).unwrap_or_else(|_| written.to_owned()))
}
