//! Rows in memory, and as they are stored.

use assay_model::{Error, Result, checks::quoted, tasks::RowStatus};
use compact_str::CompactString;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::tables::{Cell, Kind};

pub type Text = CompactString;

#[derive(Clone, Default)]
pub struct Frame {
    pub columns: Vec<String>,
    pub rows: Vec<Record>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Record {
    /// In a stored table, its number.
    #[serde(rename = "k")]
    pub key: Text,
    /// Cells past the end are absent.
    #[serde(rename = "c")]
    cells: Vec<Text>,
    /// The letter of each cell's [`Kind`]. Those past the end are text.
    #[serde(rename = "t", skip_serializing_if = "str::is_empty")]
    kinds: Text,
    /// The keys of the rows that were contracted into it.
    #[serde(rename = "m", skip_serializing_if = "Vec::is_empty")]
    pub members: Vec<Text>,
    /// The key of an identical row that the latest model was shown in its place.
    #[serde(rename = "a", skip_serializing_if = "Option::is_none")]
    pub shown_as: Option<Text>,
    #[serde(rename = "s", skip_serializing_if = "Option::is_none")]
    status: Option<RowStatus>,
}

impl Frame {
    /// Names each row by its cell in a column.
    pub fn key_by(&mut self, column: usize, table: &str) -> Result<()> {
        let name = &self.columns[column];
        let refuse = |fault: String| {
            Err(Error::invalid(format!("{fault}; choose another key column, or none")).at("key"))
        };
        let mut seen = FxHashMap::with_capacity_and_hasher(self.rows.len(), Default::default());
        for row in &self.rows {
            let (key, number) = (row.text(column), &row.key);
            if key.is_empty() {
                return refuse(format!("data row {number} of {table} has no `{name}`"));
            }
            if let Some(first) = seen.insert(key, number) {
                return refuse(format!(
                    "the key {} is repeated in `{name}`, in data rows {first} and {number} of {table}",
                    quoted(key)
                ));
            }
        }
        self.rows.iter_mut().for_each(|row| row.key = row.text(column).into());
        Ok(())
    }
}

impl Record {
    pub fn numbered(number: u32) -> Self {
        Self { key: compact_str::format_compact!("{number}"), ..Self::default() }
    }

    /// Without the space around it.
    pub fn text(&self, column: usize) -> &str {
        self.cells.get(column).map_or("", |cell| cell.trim())
    }

    pub fn cell(&self, column: usize) -> Cell<'_> {
        let kind = self.kinds.as_bytes().get(column).map_or(Kind::Text, |&letter| Kind::of_letter(letter));
        match self.cells.get(column) {
            Some(text) => Cell { kind, ..Cell::text(text) },
            None => Cell { kind: Kind::Absent, ..Cell::text("") },
        }
    }

    pub fn set(&mut self, column: usize, kind: Kind, text: &str) {
        for skipped in self.cells.len()..=column {
            self.cells.push(Text::default());
            self.set_kind(skipped, if skipped < column { Kind::Absent } else { Kind::Text });
        }
        self.cells[column] = text.into();
        self.set_kind(column, kind);
    }

    pub fn set_value(&mut self, column: usize, value: &serde_json::Value) {
        let (kind, text) = Kind::of(value);
        self.cells.reserve_exact((column + 1).saturating_sub(self.cells.len()));
        self.set(column, kind, &text);
    }

    pub fn keep(&mut self, columns: &[usize]) {
        let whole = Self {
            cells: std::mem::take(&mut self.cells),
            kinds: std::mem::take(&mut self.kinds),
            ..Self::default()
        };
        columns
            .iter()
            .map(|&column| whole.cell(column))
            .enumerate()
            .for_each(|(place, cell)| self.set(place, cell.kind, cell.text));
    }

    pub fn status(&self) -> RowStatus {
        self.status.unwrap_or(RowStatus::Done)
    }

    /// A row that is unchecked stays so in every later step.
    pub fn mark(&mut self, status: RowStatus) {
        if self.status() != RowStatus::Unchecked && status != RowStatus::Done {
            self.status = Some(status);
        }
    }

    /// Its own key, and its members'.
    pub fn keys(&self) -> impl Iterator<Item = &Text> {
        [&self.key].into_iter().chain(&self.members)
    }

    fn set_kind(&mut self, column: usize, kind: Kind) {
        if kind != Kind::Text || column < self.kinds.len() {
            (self.kinds.len()..=column).for_each(|_| self.kinds.push(char::from(Kind::Text as u8)));
            self.kinds.replace_range(column..=column, char::from(kind as u8).encode_utf8(&mut [0]));
        }
    }
}

/// `name`, or else `name_2` and so on.
pub fn unused_name(name: &str, taken: &[String]) -> String {
    let mut names =
        (1..).map(|number| if number == 1 { name.to_owned() } else { format!("{name}_{number}") });
    names.find(|name| !taken.iter().any(|other| other.eq_ignore_ascii_case(name))).unwrap_or_default()
}
