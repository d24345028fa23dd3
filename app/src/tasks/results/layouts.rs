//! A page of rows as clusters, a tree, a ranked list or a plain table.

use assay_model::{
    Keyword,
    tasks::{Operator, ResultPage, ResultRow, RowStatus},
};
use leptos::prelude::*;

use crate::{
    components::{Badge, Glyph, LongText, Tone},
    format::{count, listed, number},
    location::{Address, use_address},
    tasks::tables::{Grid, cells},
};

const LISTED_MEMBERS: usize = 5;
const FIRST_TEXT_BYTES: usize = 300;

#[derive(Clone, Copy)]
struct Links {
    address: Address,
    has_judgments: bool,
}

pub fn layout(ResultPage { columns, rows, .. }: ResultPage, kind: Operator, is_plain: bool) -> AnyView {
    let links = Links { address: use_address(), has_judgments: kind.is_semantic() && !is_plain };
    match kind {
        Operator::SemCluster if is_plain => grid("Groups", columns, clusters(&rows, "Group", links)),
        Operator::SemCluster => grid("Clusters", columns, clusters(&rows, "Cluster", links)),
        Operator::SemTaxonomy | Operator::SemHierarchy => outline("Tree", &columns, rows, false, links),
        Operator::SemSort => outline("Ranking", &columns, rows, true, links),
        _ => {
            let rows = rows.into_iter().map(|row| table_row(row, None, links)).collect_view();
            grid("Rows", columns, view! { <tbody>{rows}</tbody> }.into_any())
        }
    }
}

fn grid(label: &'static str, mut columns: Vec<String>, bodies: AnyView) -> AnyView {
    columns.insert(0, "Row".to_owned());
    view! {
        <Grid label columns>
            {bodies}
        </Grid>
    }
    .into_any()
}

/// Rows that stand alone share one section.
fn clusters(rows: &[ResultRow], noun: &str, links: Links) -> AnyView {
    let cluster_of = |row: &ResultRow| row.cluster.filter(|(_, size)| *size > 1);
    let section = |rows: &[ResultRow]| {
        let first = rows.first()?;
        let (name, size) = match cluster_of(first) {
            Some((cluster, size)) => {
                (format!("{noun} {}", number(cluster)), format!(" · {}", count(size, "row")))
            }
            None => ("On their own".to_owned(), String::new()),
        };
        let member = |(index, row): (usize, &ResultRow)| {
            table_row(row.clone(), cluster_of(row).filter(|_| index > 0).map(|_| first.key.clone()), links)
        };
        let heading = format!("{name}{size}");
        let section = view! {
            <tbody aria-label=name>
                <tr>
                    <th scope="rowgroup" colspan=first.cells.len() + 1>
                        {heading}
                    </th>
                </tr>
                {rows.iter().enumerate().map(member).collect_view()}
            </tbody>
        };
        Some(section.into_any())
    };
    rows.chunk_by(|left, right| cluster_of(left) == cluster_of(right))
        .filter_map(section)
        .collect_view()
        .into_any()
}

/// `first` is the key of the row that “Why?” holds it against.
fn table_row(row: ResultRow, first: Option<String>, links: Links) -> AnyView {
    view! {
        <tr>
            <td>{identity(&row, first, links)}</td>
            {cells(row.cells)}
        </tr>
    }
    .into_any()
}

/// The step's own column is the last: a row's rank, or its parents.
fn outline(
    label: &'static str,
    columns: &[String],
    rows: Vec<ResultRow>,
    is_ranked: bool,
    links: Links,
) -> AnyView {
    let item = |mut row: ResultRow| {
        let rank = if is_ranked { row.cells.pop() } else { None };
        let mut fields = columns.iter().zip(&row.cells).filter(|(_, cell)| !cell.is_empty());
        let text = fields.next().map(|(_, cell)| cell.clone()).unwrap_or_default();
        let rest = fields.map(|(column, cell)| format!("{column}: {cell}")).collect::<Vec<_>>().join(" · ");
        let style = format!("--depth: {}", row.depth);
        view! {
            <li style=style>
                {rank.map(|rank| view! { <span class="rank">{rank}</span> })} <div class="grow">
                    <strong>
                        <LongText text first=FIRST_TEXT_BYTES />
                    </strong>
                    <div class="muted small">
                        <LongText text=rest first=FIRST_TEXT_BYTES />
                    </div>
                </div> {identity(&row, None, links)}
            </li>
        }
        .attr("aria-level", row.depth + 1)
        .into_any()
    };
    view! {
        <ol class="outline" aria-label=label>
            {rows.into_iter().map(item).collect_view()}
        </ol>
    }
    .into_any()
}

/// A row's key, with its marks and the ways to its evidence.
fn identity(row: &ResultRow, first: Option<String>, links: Links) -> AnyView {
    let unchecked = (row.status == RowStatus::Unchecked).then(
        || view! { <Badge label=RowStatus::Unchecked.label() tone=Tone::Warning glyph=Glyph::Alert /> },
    );
    let why = first.map(|first| links.to("Why?", vec![("left", first), ("right", row.key.clone())]));
    let judgments = links.has_judgments.then(|| {
        let cleared = ["only", "after"].map(|name| (name, String::new()));
        let changes = [[("view", "judgments".to_owned()), ("row", row.key.clone())], cleared];
        links.to("Judgments", changes.concat())
    });
    view! {
        <div class="identity">
            <span class="code">{row.key.clone()}</span>
            {unchecked}
            {why}
            {judgments}
            {members(row).map(|text| view! { <span class="muted members">{text}</span> })}
        </div>
    }
    .into_any()
}

fn members(row: &ResultRow) -> Option<String> {
    let others: Vec<_> = row.members.iter().filter(|key| **key != row.key).collect();
    let shown = listed(&others[..others.len().min(LISTED_MEMBERS)]);
    let more = if others.len() > LISTED_MEMBERS { ", …" } else { "" };
    (!others.is_empty())
        .then(|| format!("and {}: {shown}{more}", count(others.len() as u64, "exact duplicate")))
}

impl Links {
    fn to(self, label: &'static str, changes: Vec<(&'static str, String)>) -> AnyView {
        let href = move || {
            let changes: Vec<_> = changes.iter().map(|(name, value)| (*name, value.as_str())).collect();
            self.address.with(&changes)
        };
        view! {
            <a href=href data-noscroll="">
                {label}
            </a>
        }
        .into_any()
    }
}
