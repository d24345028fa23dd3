//! What the oracle knows: a table and its truth, with rows found by their content.

use std::{collections::HashMap, fs::File, path::PathBuf};

use assay_core::tables::{self, Wanted};
use assay_model::{Error, Result};
use serde::Deserialize;

use super::judge::{Fact, weigh};

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TruthFiles {
    /// With a column `key`.
    pub table: PathBuf,
    /// With `key` and one of `cluster`, `label` and `score`, or with `child` and `parent`.
    pub truth: PathBuf,
    /// Those that requests will show. All but the key unless given.
    #[serde(default)]
    pub columns: Vec<String>,
}

pub struct Truth {
    pub facts: Vec<Fact>,
    /// Each row's texts that are not empty, with their columns.
    pub rows: Vec<Vec<(String, String)>>,
    /// By a row's exact texts, and by their letters alone. Of equal rows, the first stands for all.
    places: HashMap<String, usize>,
}

impl Truth {
    pub fn read(files: &TruthFiles) -> Result<Self> {
        let open = |path: &PathBuf| {
            File::open(path)
                .map_err(|error| Error::invalid(format!("cannot read {}: {error}", path.display())))
        };
        let (mut facts, mut rows) = (Vec::new(), Vec::<Vec<_>>::new());
        tables::read(
            open(&files.table)?,
            "the oracle's table",
            Wanted { names: &["key"], required: 1 },
            |row| {
                let is_shown = |name: &String| {
                    if files.columns.is_empty() { name != "key" } else { files.columns.contains(name) }
                };
                let cells = row
                    .columns()
                    .iter()
                    .zip(row.cells())
                    .filter(|(name, cell)| is_shown(name) && !cell.1.trim().is_empty());
                rows.push(cells.map(|(name, cell)| (name.clone(), cell.1.trim().to_owned())).collect());
                facts.push(Fact { key: row.get(0).to_owned(), ..Fact::default() });
                Ok(())
            },
        )?;
        let texts = |row: &'_ Vec<(String, String)>| Vec::from_iter(row.iter().map(|cell| cell.1.clone()));
        weigh(&mut facts, rows.iter().map(|row| texts(row).join(" ")));

        let by_key: HashMap<String, usize> = facts.iter().map(|fact| fact.key.clone()).zip(0..).collect();
        let mut parents = vec![Vec::new(); facts.len()];
        let wanted = Wanted { names: &["key", "child", "cluster", "label", "score", "parent"], required: 0 };
        tables::read(open(&files.truth)?, "the oracle's truth", wanted, |row| {
            let place = |key: &str| {
                by_key.get(key).copied().ok_or_else(|| row.error(format_args!("has the unknown key `{key}`")))
            };
            let own = place(&[row.get(0), row.get(1)].concat())?;
            (facts[own].class, facts[own].score) =
                ([row.get(2), row.get(3)].concat(), row.get(4).parse().unwrap_or_default());
            parents[own].extend((!row.get(5).is_empty()).then(|| place(row.get(5))).transpose()?);
            Ok(())
        })?;
        let mean = facts.iter().map(|fact| fact.score).sum::<f64>() / facts.len() as f64;
        let spread =
            (facts.iter().map(|fact| (fact.score - mean).powi(2)).sum::<f64>() / facts.len() as f64).sqrt();
        for own in 0..facts.len() {
            facts[own].score = (facts[own].score - mean) / spread.max(f64::MIN_POSITIVE);
            let mut waiting = parents[own].clone();
            while let Some(above) = waiting.pop() {
                let key = facts[above].key.clone();
                if !facts[own].ancestors.contains(&key) {
                    facts[own].ancestors.push(key);
                    waiting.extend(&parents[above]);
                }
            }
        }
        let contents = rows
            .iter()
            .enumerate()
            .rev()
            .flat_map(|(place, row)| contents(&texts(row)).map(|content| (content, place)));
        Ok(Self { places: contents.collect(), facts, rows })
    }

    pub fn find(&self, texts: &[&str]) -> Result<&Fact, String> {
        let place = contents(texts).iter().find_map(|content| self.places.get(content));
        place
            .map(|&place| &self.facts[place])
            .ok_or_else(|| format!("the oracle's table has no row {texts:?}"))
    }
}

/// Rows are the same if their letters are. A term is under those that it ends with, and a longer text ranks higher.
pub fn by_rule(texts: &[&str]) -> Fact {
    let text = texts.join(" ").to_lowercase();
    let words: Vec<&str> = text.split_whitespace().collect();
    Fact {
        key: words.join(" "),
        class: letters(&text),
        ancestors: (1..words.len()).map(|start| words[start..].join(" ")).collect(),
        score: text.chars().count() as f64,
        terms: Vec::new(),
    }
}

pub fn letters(text: &str) -> String {
    text.chars().filter(|letter| letter.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

fn contents(texts: &[impl std::borrow::Borrow<str>]) -> [String; 2] {
    let exact = texts.join("\u{1f}");
    [format!("\u{1f}{exact}"), letters(&exact)]
}
