//! Rows under the user's own columns.

use assay_model::{
    Keyword,
    tasks::{Connector, DataTable},
};
use leptos::prelude::*;

use crate::{components::LongText, format::count};

const FIRST_CELL_BYTES: usize = 300;
/// A longer cell wraps before its table scrolls sideways.
const UNWRAPPED_LETTERS: usize = 18;

/// A table that scrolls sideways. Its children are `<tbody>` elements.
#[component]
pub fn Grid(label: &'static str, columns: Vec<String>, children: Children) -> impl IntoView {
    view! {
        <div class="table grid" tabindex="0">
            <table aria-label=label>
                <thead>
                    <tr>{columns.into_iter().map(|name| view! { <th>{name}</th> }).collect_view()}</tr>
                </thead>
                {children()}
            </table>
        </div>
    }
    .into_any()
}

pub fn cells(cells: Vec<String>) -> AnyView {
    let cell = |text: String| {
        let wraps = text.chars().nth(UNWRAPPED_LETTERS).is_some();
        view! {
            <td>
                <div class="cell" class:wraps=wraps>
                    <LongText text first=FIRST_CELL_BYTES />
                </div>
            </td>
        }
    };
    cells.into_iter().map(cell).collect_view().into_any()
}

#[component]
pub fn Preview(columns: Vec<String>, rows: Vec<Vec<String>>) -> impl IntoView {
    view! {
        <Grid label="Preview" columns>
            <tbody>{rows.into_iter().map(|row| view! { <tr>{cells(row)}</tr> }).collect_view()}</tbody>
        </Grid>
    }
    .into_any()
}

/// `120 rows, 4 columns`.
pub fn size(table: &DataTable) -> String {
    let rows = table.rows.map_or("Unknown rows".to_owned(), |rows| count(rows, "row"));
    format!("{rows}, {}", count(table.columns.len() as u64, "column"))
}

pub fn origin(table: &DataTable) -> &'static str {
    match table.connector {
        None => table.format.label(),
        Some(Connector::File { .. }) => "File on the server",
        Some(Connector::Postgres { .. }) => "PostgreSQL query",
        Some(Connector::Http(_)) => "HTTP API",
    }
}
