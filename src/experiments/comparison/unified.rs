//! A comparison as unified text, for terminals and agents.

use std::fmt::Write;

use assay_model::{
    diff::{Block, Diff, Hunk, Line},
    experiments::{Artifact, Comparison, Side},
};

#[derive(serde::Serialize)]
pub struct UnifiedDiff {
    artifact: Artifact,
    left: Side,
    right: Side,
    added: u32,
    removed: u32,
    pub diff: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    groups: Vec<UnifiedGroup>,
}

#[derive(serde::Serialize)]
struct UnifiedGroup {
    requirement: String,
    diff: String,
}

impl UnifiedDiff {
    /// With `numbered`, each line starts with its numbers on the left and on the right, which comments use.
    pub fn new(Comparison { artifact, left, right, diff, groups, .. }: Comparison, numbered: bool) -> Self {
        let header = format!("--- {}\n+++ {}", heading(&left), heading(&right));
        let write = |diff| {
            // Two equal outputs have no hunk, and would otherwise show nothing at all.
            let mut writer = Writer { text: header.clone(), numbered, unfolds: artifact.is_outcome() };
            writer.diff(diff);
            writer.text
        };
        let groups = groups
            .iter()
            .map(|group| UnifiedGroup { requirement: group.requirement.clone(), diff: write(&group.diff) });
        let groups = groups.collect();
        Self { artifact, left, right, added: diff.added, removed: diff.removed, diff: write(&diff), groups }
    }
}

struct Writer {
    text: String,
    numbered: bool,
    unfolds: bool,
}

fn heading(side: &Side) -> String {
    let run = side
        .run
        .as_ref()
        .map(|run| format!("{}{}", run.model, if run.simulated { ", simulated" } else { "" }));
    let details: Vec<&str> = [&run, &side.missing].into_iter().flatten().map(String::as_str).collect();
    if details.is_empty() { side.label.clone() } else { format!("{} ({})", side.label, details.join("; ")) }
}

impl Writer {
    fn diff(&mut self, diff: &Diff) {
        for block in &diff.blocks {
            match block {
                Block::Hunk(hunk) => self.hunk(hunk),
                Block::Fold(fold) if self.unfolds => {
                    for (line, offset) in fold.lines.iter().zip(0..) {
                        let numbers = [fold.left_start, fold.right_start].map(|start| Some(start + offset));
                        self.line(numbers, line.indent, &line.text);
                    }
                }
                Block::Fold(_) => {}
            }
        }
    }

    fn hunk(&mut self, hunk: &Hunk) {
        let _ = write!(self.text, "\n{}", format!("@@ {}", hunk.place).trim_end());
        let number = |line: &Option<Line>| line.as_ref().map(|line| line.number);
        for rows in hunk.rows.chunk_by(|row, next| row.changed == next.changed) {
            for (row, line) in rows.iter().filter_map(|row| Some((row, row.left.as_ref()?))) {
                let right = number(&row.right).filter(|_| !row.changed);
                self.line([Some(line.number), right], line.indent, &line.text());
            }
            for line in rows.iter().filter(|row| row.changed).flat_map(|row| &row.right) {
                self.line([None, Some(line.number)], line.indent, &line.text());
            }
        }
    }

    fn line(&mut self, numbers: [Option<u32>; 2], indent: u16, line: &str) {
        self.text.push('\n');
        for number in numbers.iter().filter(|_| self.numbered) {
            let _ = write!(self.text, "{:>5} ", number.map(|number| number.to_string()).unwrap_or_default());
        }
        let sign = match numbers {
            [_, None] => '-',
            [None, _] => '+',
            _ => ' ',
        };
        let _ = write!(self.text, "{sign}{}{line}", "  ".repeat(indent.into()));
    }
}
