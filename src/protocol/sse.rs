//! Server-sent events: cutting bytes into whole frames, and reading and writing one.

use std::{borrow::Cow, fmt::Display, io::Write};

use bytes::{Bytes, BytesMut};
use memchr::{memchr_iter, memrchr_iter};

/// Holds bytes back until they make whole frames, so that nothing after it depends on how they were split.
#[derive(Default)]
pub struct Framer {
    pending: BytesMut,
}

impl Framer {
    /// The frames that `chunk` completes. A chunk of whole frames is returned without a copy.
    pub fn push(&mut self, mut chunk: Bytes) -> Bytes {
        if self.pending.is_empty() {
            let whole = chunk.split_to(last_frame_end(&chunk, 0));
            self.pending.extend_from_slice(&chunk);
            return whole;
        }
        let searched = self.pending.len();
        self.pending.extend_from_slice(&chunk);
        self.pending.split_to(last_frame_end(&self.pending, searched)).freeze()
    }

    pub fn pending_bytes(&self) -> usize {
        self.pending.len()
    }

    /// What follows the last whole frame.
    pub fn take_rest(&mut self) -> Bytes {
        self.pending.split().freeze()
    }
}

#[derive(Default)]
pub struct Frame<'a> {
    pub event: &'a str,
    pub data: Cow<'a, str>,
}

impl<'a> Frame<'a> {
    pub fn parse(text: &'a str) -> Self {
        let mut frame = Self::default();
        for line in text.trim_start_matches('\u{feff}').lines() {
            let Some((field, value)) = line.split_once(':') else { continue };
            match field {
                "event" => frame.event = value.trim(),
                "data" if frame.data.is_empty() => frame.data = value.trim().into(),
                "data" => frame.data.to_mut().extend(["\n", value.trim()]),
                // Some builds of llama.cpp report errors in a field of their own.
                "error" => frame = Self { event: "error", data: value.trim().into() },
                _ => {}
            }
        }
        frame
    }
}

/// Each whole frame, with the blank line that ends it.
pub fn frames(bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    let mut start = 0;
    memchr_iter(b'\n', bytes).filter(|newline| ends_blank_line(bytes, *newline)).map(move |newline| {
        let frame = &bytes[start..=newline];
        start = newline + 1;
        frame
    })
}

pub fn write_data(out: &mut Vec<u8>, data: impl Display) {
    // Writing to a vector cannot fail.
    let _ = write!(out, "data: {data}\n\n");
}

pub fn write_event(out: &mut Vec<u8>, event: &str, data: impl Display) {
    let _ = write!(out, "event: {event}\ndata: {data}\n\n");
}

/// Checks with the standard library's fast path first, since invalid text is rare.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Cow::Borrowed)
}

fn last_frame_end(bytes: &[u8], from: usize) -> usize {
    let mut newlines = memrchr_iter(b'\n', &bytes[from..]).map(|offset| from + offset);
    newlines.find(|newline| ends_blank_line(bytes, *newline)).map_or(0, |newline| newline + 1)
}

/// `bytes` starts at the start of a line.
fn ends_blank_line(bytes: &[u8], newline: usize) -> bool {
    matches!(bytes[..newline], [] | [b'\r'] | [.., b'\n'] | [.., b'\n', b'\r'])
}
