//! A page of rows as a tree or a ranked list. The step's own column is the last: a row's parents, or its rank.

use assay_model::tasks::{Operator, ResultRow};
use leptos::prelude::*;

use super::layouts::{Links, identity};
use crate::{components::LongText, format::listed};

const FIRST_TEXT_BYTES: usize = 300;

pub fn outline(columns: &[String], mut rows: Vec<ResultRow>, kind: Operator, links: Links) -> AnyView {
    let is_ranked = kind == Operator::SemSort;
    let own_cells: Vec<String> = rows.iter_mut().map(|row| row.cells.pop().unwrap_or_default()).collect();
    let item = |(row, own): (&ResultRow, String)| {
        let text = title(row);
        let fields = columns.iter().zip(&row.cells).filter(|(_, cell)| !cell.is_empty()).skip(1);
        let mut notes: Vec<_> = fields.map(|(column, cell)| format!("{column}: {cell}")).collect();
        if !is_ranked && row.depth > 0 {
            notes.splice(0..0, placing(&parents(&own, kind), &rows));
        }
        let identity = identity(row, row.key != text, None, links);
        let rank = is_ranked.then(|| view! { <span class="rank">{own}</span> });
        let style = format!("--depth: {}", row.depth);
        view! {
            <li style=style>
                {rank} <div class="grow">
                    <strong>
                        <LongText text first=FIRST_TEXT_BYTES />
                    </strong>
                    <div class="muted small">
                        <LongText text=notes.join(" · ") first=FIRST_TEXT_BYTES />
                    </div>
                </div> {identity}
            </li>
        }
        .attr("aria-level", row.depth + 1)
        .into_any()
    };
    let items = rows.iter().zip(own_cells).map(item).collect_view();
    view! {
        <ol class="outline" aria-label=if is_ranked { "Ranking" } else { "Tree" }>
            {items}
        </ol>
    }
    .into_any()
}

fn title(row: &ResultRow) -> String {
    row.cells.iter().find(|cell| !cell.is_empty()).unwrap_or(&row.key).clone()
}

/// Their keys. A row is drawn under the first.
fn parents(cell: &str, kind: Operator) -> Vec<String> {
    match kind {
        Operator::SemTaxonomy => serde_json::from_str(cell).unwrap_or_default(),
        _ => vec![cell.to_owned()],
    }
}

/// What the indentation does not show. A parent on another page is known only by its key.
fn placing(parents: &[String], page: &[ResultRow]) -> Vec<String> {
    let Some((first, further)) = parents.split_first() else { return Vec::new() };
    let on_page = |key: &String| page.iter().find(|row| row.key == *key);
    let further: Vec<_> = further.iter().map(|key| on_page(key).map_or_else(|| key.clone(), title)).collect();
    let under = on_page(first).is_none().then(|| format!("under {first}"));
    under
        .into_iter()
        .chain((!further.is_empty()).then(|| format!("also under {}", listed(&further))))
        .collect()
}
