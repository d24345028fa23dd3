//! Undoes what a browser does to line endings: a textarea reads CRLF and CR as LF, and a submitted
//! form sends every LF as CRLF.

use crate::diff::align::Aligner;

/// `typed` with the line endings of `original`, or None where the two differ in nothing else.
/// New and rewritten lines take the ending that most lines have.
pub fn restore(original: &str, typed: &str) -> Option<String> {
    let (old, old_endings) = split(original);
    let (new, _) = split(typed);
    if old == new {
        return None;
    }
    let crlf_count = old_endings.iter().filter(|ending| **ending == "\r\n").count();
    let usual = if crlf_count * 2 > old_endings.len() { "\r\n" } else { "\n" };
    let mut endings = vec![usual; new.len() - 1];
    for (before, after) in Aligner::default().matches(&old, &new) {
        if let (Some(kept), Some(ending)) = (old_endings.get(before), endings.get_mut(after)) {
            *ending = kept;
        }
    }
    let mut text = String::with_capacity(typed.len());
    for (line, ending) in new.into_iter().zip(endings.into_iter().chain([""])) {
        text.push_str(line);
        // A lone CR and the LF of an empty line after it would read as one line break.
        text.push_str(if ending == "\n" && text.ends_with('\r') { "\r\n" } else { ending });
    }
    Some(text)
}

/// The lines, and the endings between them.
fn split(mut text: &str) -> (Vec<&str>, Vec<&str>) {
    let (mut lines, mut endings) = (Vec::new(), Vec::new());
    while let Some(start) = memchr::memchr2(b'\r', b'\n', text.as_bytes()) {
        let end = start + if text[start..].starts_with("\r\n") { 2 } else { 1 };
        lines.push(&text[..start]);
        endings.push(&text[start..end]);
        text = &text[end..];
    }
    lines.push(text);
    (lines, endings)
}
