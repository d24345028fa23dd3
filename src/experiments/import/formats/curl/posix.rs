//! Splits a POSIX shell's text into commands and words, and expands nothing.

use std::mem::take;

use assay_model::Result;

use super::{Command, Word, cursor::Cursor, escapes};
use crate::experiments::import::record::check_count;

pub fn commands(script: &str) -> Result<Vec<Command>> {
    let mut cursor = Cursor::new(script);
    let (mut commands, mut command) = (Vec::<Command>::new(), Command::default());
    // Here-documents start on the next line, each for the command with that index.
    let mut documents = Vec::new();
    let mut pipes = Vec::new();
    while let Some(next) = skip_blanks(&mut cursor) {
        if cursor.skip("<<<") {
            skip_blanks(&mut cursor);
            command.stdin = Some(word(&mut cursor)?);
        } else if cursor.skip("<<") {
            documents.push((commands.len(), Delimiter::read(&mut cursor)?));
        } else if next == '#' {
            cursor.take_while(|next| next != '\n');
        } else if matches!(next, '\n' | ';' | '&' | '|') {
            cursor.take();
            if !command.words.is_empty() {
                commands.push(take(&mut command));
                check_count(commands.len())?;
                pipes.extend((next == '|' && !cursor.skip("|")).then_some(commands.len()));
            }
            for (index, delimiter) in if next == '\n' { take(&mut documents) } else { Vec::new() } {
                let document = delimiter.document(&mut cursor)?;
                commands.get_mut(index).unwrap_or(&mut command).stdin = Some(document);
            }
        } else {
            command.words.push(word(&mut cursor)?);
        }
    }
    commands.push(command);
    for reader in pipes {
        let piped = printed(&mut commands[reader - 1]);
        commands[reader].stdin = commands[reader].stdin.take().or(piped);
    }
    Ok(commands)
}

/// What `echo` or `cat` would print, where the text itself says.
fn printed(command: &mut Command) -> Option<Word> {
    let words: Vec<&str> = command.words.iter().map(|word| word.text.as_str()).collect();
    match words.strip_prefix(&["$"]).unwrap_or(&words) {
        ["cat"] => command.stdin.take(),
        ["echo", _] | ["echo", "-n", _] | ["printf", "%s", _] => command.words.pop(),
        _ => None,
    }
}

/// A continuation mark between words counts as a blank, even where pasting has joined its lines.
fn skip_blanks(cursor: &mut Cursor) -> Option<char> {
    loop {
        cursor.take_while(|next| next.is_whitespace() && next != '\n');
        let mut ahead = *cursor;
        let is_continued = match ahead.take()? {
            '\\' => ahead.skip_line_end() || ahead.skip(" "),
            // PowerShell's mark.
            '`' => ahead.skip_line_end(),
            _ => false,
        };
        if !is_continued {
            return cursor.peek();
        }
        *cursor = ahead;
    }
}

fn word(cursor: &mut Cursor) -> Result<Word> {
    let mut word = Word::default();
    while let Some(next) = cursor.peek() {
        let start = *cursor;
        if next.is_whitespace() || matches!(next, ';' | '&' | '|') || cursor.rest.starts_with("<<") {
            break;
        } else if cursor.skip("$'") {
            word.text += &escapes::read(cursor).ok_or_else(|| start.unclosed("quote"))?;
        } else if cursor.skip("'") {
            word.text += cursor.take_while(|next| next != '\'');
            cursor.take().ok_or_else(|| start.unclosed("quote"))?;
        } else if cursor.skip("\"") {
            while !cursor.skip("\"") {
                expanding(cursor, &mut word, "$`\"\\", Nesting::Outer)?
                    .ok_or_else(|| start.unclosed("quote"))?;
            }
        } else if cursor.skip("\\") {
            if !cursor.skip_line_end() {
                word.text.extend(cursor.take());
            }
        } else {
            expanding(cursor, &mut word, "", Nesting::Outer)?;
        }
    }
    Ok(word)
}

/// Only the outermost `$(cat <<END … END)` is opened, which bounds the recursion.
#[derive(Clone, Copy, PartialEq)]
enum Nesting {
    Outer,
    Inner,
}

/// Reads one character, escape or expansion of text in which `$` is special. `None` at the end.
fn expanding(cursor: &mut Cursor, word: &mut Word, escapable: &str, nesting: Nesting) -> Result<Option<()>> {
    let start = *cursor;
    let is_name = |next: char| next.is_ascii_alphanumeric() || next == '_';
    let expansion = match (cursor.take(), cursor.peek()) {
        (None, _) => return Ok(None),
        (Some('\\'), Some(next)) if next == '\n' || escapable.contains(next) => {
            word.text.extend(cursor.take().filter(|next| *next != '\n'));
            return Ok(Some(()));
        }
        (Some('$'), Some('(')) => {
            if nesting == Nesting::Outer
                && let Some(document) = substituted_document(cursor)?
            {
                word.text += &document.text;
                word.expansions.extend(document.expansions);
                return Ok(Some(()));
            }
            let mut depth = 0;
            cursor.take_while(|next| {
                depth += i64::from(next == '(') - i64::from(next == ')');
                depth > 0
            });
            cursor.take().ok_or_else(|| start.unclosed("`$(`"))?;
            Some("$(…)".to_owned())
        }
        (Some('$'), Some(next)) if next == '{' || next == '_' || next.is_ascii_alphabetic() => {
            cursor.skip("{");
            Some(format!("${}", cursor.take_while(is_name)))
        }
        _ => None,
    };
    word.expansions.extend(expansion);
    word.text += &start.rest[..start.rest.len() - cursor.rest.len()];
    Ok(Some(()))
}

/// `(cat <<END … END)`, after its `$`.
fn substituted_document(cursor: &mut Cursor) -> Result<Option<Word>> {
    let mut ahead = *cursor;
    for expected in ["(", "cat", "<<"] {
        ahead.take_while(char::is_whitespace);
        if !ahead.skip(expected) {
            return Ok(None);
        }
    }
    let delimiter = Delimiter::read(&mut ahead)?;
    ahead.skip_line_end();
    let document = delimiter.document(&mut ahead)?;
    ahead.take_while(char::is_whitespace);
    if !ahead.skip(")") {
        return Err(cursor.unclosed("`$(`"));
    }
    *cursor = ahead;
    Ok(Some(document))
}

/// The word that ends a here-document.
struct Delimiter<'a> {
    start: Cursor<'a>,
    name: &'a str,
    is_quoted: bool,
}

impl<'a> Delimiter<'a> {
    fn read(cursor: &mut Cursor<'a>) -> Result<Self> {
        let start = *cursor;
        cursor.skip("-");
        skip_blanks(cursor);
        let written = cursor.take_while(|next| !next.is_whitespace() && !";&|)".contains(next));
        match written.trim_matches(['\'', '"', '\\']) {
            "" => Err(start.unclosed("here-document")),
            name => Ok(Self { start, name, is_quoted: name.len() < written.len() }),
        }
    }

    fn document(&self, cursor: &mut Cursor) -> Result<Word> {
        let from = cursor.rest;
        let text = loop {
            let read = from.len() - cursor.rest.len();
            if cursor.take_while(|next| next != '\n').trim() == self.name {
                break &from[..read];
            }
            cursor.take().ok_or_else(|| self.start.unclosed("here-document"))?;
        };
        if self.is_quoted {
            return Ok(Word { text: text.to_owned(), expansions: Vec::new() });
        }
        let (mut inner, mut word) = (Cursor::new(text), Word::default());
        while expanding(&mut inner, &mut word, "$`\\", Nesting::Inner)?.is_some() {}
        Ok(word)
    }
}
