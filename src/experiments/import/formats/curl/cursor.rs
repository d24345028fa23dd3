//! A position in a command's text.

use assay_model::Error;

#[derive(Clone, Copy)]
pub struct Cursor<'a> {
    whole: &'a str,
    pub rest: &'a str,
}

impl<'a> Cursor<'a> {
    pub fn new(whole: &'a str) -> Self {
        Self { whole, rest: whole }
    }

    pub fn peek(&self) -> Option<char> {
        self.rest.chars().next()
    }

    pub fn take(&mut self) -> Option<char> {
        let next = self.peek()?;
        self.rest = &self.rest[next.len_utf8()..];
        Some(next)
    }

    /// Moves past `start` if it comes next.
    pub fn skip(&mut self, start: &str) -> bool {
        self.rest.strip_prefix(start).map(|rest| self.rest = rest).is_some()
    }

    pub fn take_while(&mut self, mut wanted: impl FnMut(char) -> bool) -> &'a str {
        let (taken, rest) =
            self.rest.split_at(self.rest.find(|next| !wanted(next)).unwrap_or(self.rest.len()));
        self.rest = rest;
        taken
    }

    /// Moves past the end of the line if only blanks come before it, as they do after a pasted continuation mark.
    pub fn skip_line_end(&mut self) -> bool {
        self.rest.trim_start_matches([' ', '\t']).strip_prefix('\n').map(|rest| self.rest = rest).is_some()
    }

    /// For something that opens here.
    pub fn unclosed(&self, what: &str) -> Error {
        let line = self.whole[..self.whole.len() - self.rest.len()].matches('\n').count() + 1;
        Error::invalid(format!(
            "the {what} on line {line} of the command is never closed; copy the whole command, \
             and inside single quotes write an apostrophe as '\\''"
        ))
    }
}
