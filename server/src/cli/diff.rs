//! `assay diff`: a review diff, as unified text.

use std::fmt::Write;

use assay_core::Context;
use assay_model::{
    ExperimentId, Result,
    diff::{Block, Hunk, Line},
    experiments::{Artifact, CandidateRef, Comparison, GetDiff, GetExperiment, ScenarioRef, Side},
    operations::Backend,
};

use super::{Exit, io};

#[derive(clap::Args)]
pub struct Diff {
    experiment: ExperimentId,
    /// A candidate's ID, or baseline [default: the latest]
    #[arg(long)]
    candidate: Option<CandidateRef>,
    /// A scenario's ID, or original [default: the first in the candidate's latest replay]
    #[arg(long)]
    scenario: Option<ScenarioRef>,
    /// prompt, input, request, response, checks or source
    #[arg(long, default_value = "prompt")]
    artifact: Artifact,
    /// Print only the diff, as text
    #[arg(long)]
    text: bool,
}

impl Diff {
    pub(super) async fn run(self, context: &Context) -> Result<Exit> {
        let Self { experiment, candidate, scenario, artifact, text } = self;
        let candidate = match candidate {
            Some(candidate) => candidate,
            None => {
                let candidates = context.get_experiment(GetExperiment { id: experiment }).await?.candidates;
                candidates.last().map(|latest| latest.id).into()
            }
        };
        let comparison =
            context.get_diff(GetDiff { experiment, candidate, scenario, artifact, runs: None }).await?;
        let unified = unified(&comparison);
        if text {
            return io::print_text(&io::printable(&unified));
        }
        let Comparison { left, right, diff, .. } = comparison;
        io::print(&serde_json::json!({
            "artifact": artifact, "left": left, "right": right, "added": diff.added, "removed": diff.removed, "diff": unified,
        }))
    }
}

fn unified(comparison: &Comparison) -> String {
    let mut text = format!("--- {}\n+++ {}", heading(&comparison.left), heading(&comparison.right));
    // Two equal outputs have no hunk, and would otherwise show nothing at all.
    let shows_all = matches!(comparison.artifact, Artifact::Response | Artifact::Checks);
    for block in &comparison.diff.blocks {
        match block {
            Block::Hunk(hunk) => write_hunk(&mut text, hunk),
            Block::Fold(fold) if shows_all => {
                fold.lines.iter().for_each(|line| write_line(&mut text, ' ', line.indent, &line.text))
            }
            Block::Fold(_) => {}
        }
    }
    text
}

fn heading(side: &Side) -> String {
    let run = side
        .run
        .as_ref()
        .map(|run| format!("{}{}", run.model, if run.simulated { ", simulated" } else { "" }));
    let details: Vec<&str> = [&run, &side.missing].into_iter().flatten().map(String::as_str).collect();
    if details.is_empty() { side.label.clone() } else { format!("{} ({})", side.label, details.join("; ")) }
}

fn write_hunk(text: &mut String, hunk: &Hunk) {
    let _ = write!(text, "\n{}", format!("@@ {}", hunk.place).trim_end());
    for rows in hunk.rows.chunk_by(|row, next| row.changed == next.changed) {
        let mut write = |sign: char, line: &Line| write_line(text, sign, line.indent, &line.text());
        for row in rows {
            row.left.iter().for_each(|line| write(if row.changed { '-' } else { ' ' }, line));
        }
        rows.iter().filter(|row| row.changed).flat_map(|row| &row.right).for_each(|line| write('+', line));
    }
}

fn write_line(text: &mut String, sign: char, indent: u16, line: &str) {
    let _ = write!(text, "\n{sign}{}{line}", "  ".repeat(indent.into()));
}
