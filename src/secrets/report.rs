//! A bounded scan that counts findings and says where they are, never what they are.

use std::ops::ControlFlow;

use serde_json::Value;

use super::{
    assignments, ignored, patterns, redact_text,
    walk::{Children, Node, walk},
};

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Report {
    /// Secrets known by their shape.
    pub high: u32,
    /// Random-looking values under names such as `token`.
    pub heuristic: u32,
    /// The kinds found, in words, high-confidence ones first.
    pub types: Vec<&'static str>,
    /// At most 20 JSON Pointers, high-confidence ones first.
    pub paths: Vec<String>,
    /// A limit was reached, so there may be more than was found.
    pub incomplete: bool,
}

/// Scans the keys and strings of a value.
pub fn scan(value: &Value) -> Report {
    let mut scan = Scan::default();
    walk(value, |node| scan.visit(node));
    scan.finish()
}

/// Scans one string. Its path is the empty pointer.
pub fn scan_text(text: &str) -> Report {
    let mut scan = Scan::default();
    scan.read(text, "", "");
    scan.finish()
}

pub(super) const MAX_STRING_BYTES: usize = 4 << 20;
pub(super) const MAX_NODES: usize = 100_000;
pub(super) const MAX_DEPTH: usize = 64;
pub(super) const MAX_FINDINGS_PER_STRING: usize = 4096;
pub(super) const MAX_PATHS: usize = 20;

#[derive(Default)]
struct Scan {
    report: Report,
    heuristic_paths: Vec<String>,
    bytes: usize,
    nodes: usize,
}

impl Scan {
    fn visit(&mut self, node: &Node) -> ControlFlow<(), Children> {
        self.nodes += 1;
        if self.nodes > MAX_NODES || self.bytes > MAX_STRING_BYTES {
            self.report.incomplete = true;
            return ControlFlow::Break(());
        }
        if node.depth > MAX_DEPTH {
            self.report.incomplete = true;
            return ControlFlow::Continue(Children::Skip);
        }
        self.read(node.key, "", node.path);
        if let Value::String(text) = node.value {
            self.read(text, node.field, node.path);
        }
        ControlFlow::Continue(Children::Visit)
    }

    fn read(&mut self, text: &str, field: &str, path: &str) {
        let text = self.within_budget(text);
        let findings = patterns::find(text);
        let mut guesses = assignments::find(text);
        if guesses.is_empty() && assignments::is_secret_field(field, text) {
            guesses.push(0..text.len());
        }
        guesses.retain(|guess| {
            let next = findings.partition_point(|finding| finding.range.end <= guess.start);
            findings.get(next).is_none_or(|finding| finding.range.start >= guess.end)
        });

        let high = findings.len().min(MAX_FINDINGS_PER_STRING);
        let heuristic = guesses.len().min(MAX_FINDINGS_PER_STRING - high);
        self.report.incomplete |= high + heuristic < findings.len() + guesses.len();
        self.report.high += high as u32;
        self.report.heuristic += heuristic as u32;
        for finding in &findings {
            if !self.report.types.contains(&finding.kind) {
                self.report.types.push(finding.kind);
            }
        }
        if high + heuristic > 0 {
            let paths = if high > 0 { &mut self.report.paths } else { &mut self.heuristic_paths };
            if paths.len() < MAX_PATHS {
                paths.push(redact_text(path).into_owned());
                paths.dedup();
            }
        }
    }

    /// Data URLs are not searched, so an image does not use up the budget.
    fn within_budget<'a>(&mut self, text: &'a str) -> &'a str {
        for (offset, part) in ignored::searchable_parts(text) {
            let left = MAX_STRING_BYTES.saturating_sub(self.bytes);
            self.bytes += part.len();
            if part.len() > left {
                self.report.incomplete = true;
                return &text[..text.floor_char_boundary(offset + left)];
            }
        }
        text
    }

    fn finish(mut self) -> Report {
        if self.report.heuristic > 0 {
            self.report.types.push(assignments::KIND);
        }
        self.heuristic_paths.retain(|path| !self.report.paths.contains(path));
        self.report.paths.append(&mut self.heuristic_paths);
        self.report.paths.truncate(MAX_PATHS);
        self.report
    }
}
