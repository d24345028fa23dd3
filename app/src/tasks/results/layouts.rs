//! A page of rows as clusters, a tree, a ranked list or a plain table.

use assay_model::{
    Keyword,
    tasks::{Operator, ResultPage, ResultRow, RowStatus},
};
use leptos::prelude::*;

use super::outline::outline;
use crate::{
    components::{Badge, Glyph, Tone},
    format::{count, listed, number},
    location::{Address, use_address},
    tasks::tables::{Grid, cells},
};

const LISTED_MEMBERS: usize = 5;

#[derive(Clone, Copy)]
pub struct Links {
    address: Address,
    has_judgments: bool,
}

pub fn layout(
    ResultPage { mut columns, mut rows, .. }: ResultPage,
    kind: Operator,
    is_plain: bool,
) -> AnyView {
    let links = Links { address: use_address(), has_judgments: kind.is_semantic() && !is_plain };
    match kind {
        Operator::SemCluster => {
            // The last column is the cluster's number, which the headings give.
            columns.pop();
            rows.iter_mut().for_each(|row| row.cells.truncate(columns.len()));
            let (label, noun) = if is_plain { ("Groups", "Group") } else { ("Clusters", "Cluster") };
            grid(label, columns, clusters(&rows, noun, links))
        }
        Operator::SemTaxonomy | Operator::SemHierarchy | Operator::SemSort => {
            outline(&columns, rows, kind, links)
        }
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
            <td>{identity(&row, true, first, links)}</td>
            {cells(row.cells)}
        </tr>
    }
    .into_any()
}

/// A row's key, with its marks and the ways to its evidence.
pub fn identity(row: &ResultRow, shows_key: bool, first: Option<String>, links: Links) -> AnyView {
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
            {shows_key.then(|| view! { <span class="code">{row.key.clone()}</span> })} {unchecked} {why}
            {judgments} {members(row).map(|text| view! { <span class="muted members">{text}</span> })}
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
