//! Rates a file of votes.

use std::{
    collections::HashMap,
    io::{Read, Seek},
};

use assay_model::{Error, Result, checks::excerpt, league::VoteRatings};

use crate::{
    stats::{Fit, Vote},
    support::count,
    tables::{self, Row, Wanted},
};

/// The fit's time grows with the cube of this.
const MAX_MODELS: usize = 500;

/// The names of a file's columns.
pub struct VoteColumns<'a> {
    pub left: &'a str,
    pub right: &'a str,
    pub winner: &'a str,
    /// `prompt` unless set, and then the file need not have it.
    pub prompt: Option<&'a str>,
}

/// Numbers models by their names in any letter case.
#[derive(Default)]
struct Roster {
    by_spelling: HashMap<String, u32>,
    /// Each one's lowercase name, and the spelling that sorts first.
    names: Vec<(String, String)>,
}

pub fn rate(file: impl Read + Seek, name: &str, columns: &VoteColumns) -> Result<VoteRatings> {
    let names = [columns.left, columns.right, columns.winner, columns.prompt.unwrap_or("prompt")];
    if (1..names.len()).any(|place| names[..place].iter().any(|name| folded(name) == folded(names[place]))) {
        return Err(Error::invalid(
            "the two models, the winner and the prompt each need a column of their own",
        ));
    }
    let wanted = Wanted { names: &names, required: 3 + usize::from(columns.prompt.is_some()) };
    let (mut roster, mut prompts, mut votes) = (Roster::default(), HashMap::<String, u32>::new(), Vec::new());
    let (mut clusters, mut skipped) = (0, 0);
    tables::read(file, name, wanted, |row| {
        let (left, right, score) = (roster.number(row, 0)?, roster.number(row, 1)?, score(row)?);
        if left == right {
            skipped += 1;
            return Ok(());
        }
        let cluster = prompts.get(row.get(3)).copied().unwrap_or_else(|| {
            prompts.extend((!row.get(3).is_empty()).then(|| (row.get(3).to_owned(), clusters)));
            clusters += 1;
            clusters - 1
        });
        votes.push(Vote { left, right, score, cluster });
        Ok(())
    })?;
    if votes.is_empty() {
        return Err(Error::invalid(format!("{name} has no vote between two different models")));
    }

    let fit = Fit::new(roster.names.len(), &votes);
    let ratings = roster.names.into_iter().enumerate().map(|(model, (_, name))| fit.rating(model, name));
    let mut ratings: Vec<_> = ratings.filter(|rating| rating.comparisons() > 0).collect();
    ratings.sort_by(|one, other| {
        one.group
            .cmp(&other.group)
            .then(other.rating.total_cmp(&one.rating))
            .then(one.model.cmp(&other.model))
    });
    let groups = ratings.last().map_or(0, |rating| rating.group);
    Ok(VoteRatings { ratings, votes: votes.len() as u64, prompts: clusters.into(), groups, skipped })
}

impl Roster {
    fn number(&mut self, row: &Row, column: usize) -> Result<u32> {
        let spelling = row.get(column);
        if let Some(&number) = self.by_spelling.get(spelling) {
            return Ok(number);
        }
        let folded = folded(spelling);
        let number = self.names.iter().position(|(known, _)| *known == folded).unwrap_or(self.names.len());
        match self.names.get_mut(number) {
            _ if spelling.is_empty() => return Err(row.error("lacks a model's name")),
            Some((_, shown)) => *shown = spelling.min(shown.as_str()).to_owned(),
            None if number == MAX_MODELS => {
                return Err(row.error(format_args!("goes past the limit of {MAX_MODELS} models")));
            }
            None => self.names.push((folded, spelling.to_owned())),
        }
        self.by_spelling.insert(spelling.to_owned(), count(number));
        Ok(count(number))
    }
}

fn folded(name: &str) -> String {
    Vec::from_iter(name.split_whitespace()).join(" ").to_lowercase()
}

/// The left model's. The winner is a side, or one of the two models' names.
fn score(row: &Row) -> Result<f32> {
    const SIDES: [(&[&str], f32); 3] = [
        (&["left", "a", "model_a"], 1.0),
        (&["right", "b", "model_b"], 0.0),
        (&["tie", "draw", "tie (bothbad)", "both_bad"], 0.5),
    ];
    let winner = row.get(2);
    let is = |name: &str| winner.eq_ignore_ascii_case(name);
    let by_side = SIDES.iter().find(|(names, _)| names.iter().any(|name| is(name))).map(|(_, score)| *score);
    let by_name =
        [(0, 1.0), (1, 0.0)].into_iter().find(|(column, _)| is(row.get(*column))).map(|(_, score)| score);
    let loosely =
        || [(0, 1.0), (1, 0.0)].into_iter().find(|(column, _)| folded(row.get(*column)) == folded(winner));
    // Where the models are called A and B, their names are meant.
    match by_name.or(by_side).or_else(|| Some(loosely()?.1)) {
        Some(score) => Ok(score),
        None if winner.is_empty() => Err(row.error("has no winner")),
        None => Err(row.error(format_args!(
            "has the winner `{}`; write left, right, tie or the winning model's name",
            excerpt(winner)
        ))),
    }
}
