//! `/tasks/tables/:id`.

use assay_model::{
    Keyword,
    tasks::{Connector, GetTable, TablePreview},
};
use leptos::prelude::*;

use super::{
    list::DeleteTableButton,
    preview::{Preview, origin, size},
};
use crate::{
    api::Query,
    components::{Emphasis, Fact, LinkButton, Loaded, PageHeader},
    format::count,
    location::{use_address, use_id},
    tasks::links,
};

#[component]
pub fn TablePage() -> impl IntoView {
    let id = use_id("this table");
    let preview = Query::optional(move || Ok(Some(GetTable { id: id.get()? })));
    view! { <Loaded query=preview essential=true children=content /> }.into_any()
}

fn content(TablePreview { table, rows }: TablePreview) -> AnyView {
    let (address, id, name) = (use_address(), table.id, table.name.clone());
    let on_deleted = Callback::new(move |()| address.go(links::TABLES.to_owned()));
    let mut facts = vec![("Source", origin(&table).to_owned()), ("Size", size(&table))];
    facts.push(("Added", format!("{} by {}", table.created_at, table.created_by)));
    facts.extend(table.suggested_key.map(|key| ("Suggested key", key)));
    let shown = count(rows.len() as u64, "row");
    let caption = match table.connector {
        Some(_) => format!("A sample of {shown}, read when the connector was added."),
        None => format!("The first {shown}."),
    };
    match table.connector {
        Some(Connector::File { path }) => facts.push(("Path", path)),
        Some(Connector::Postgres { url_env, query }) => {
            facts.extend([("URL variable", url_env), ("Query", query)])
        }
        Some(Connector::Http(http)) => {
            facts.extend([("URL", http.url), ("Paging", http.paging.label().to_owned())])
        }
        None => {}
    }
    view! {
        <a class="way-back" href=links::TABLES>
            "All tables"
        </a>
        <PageHeader title=table.name>
            <DeleteTableButton id name on_deleted />
            <LinkButton label="Find duplicates" href=links::with_table(links::DUPLICATES, id) />
            <LinkButton
                label="New pipeline"
                href=links::with_table(links::NEW, id)
                emphasis=Emphasis::Primary
            />
        </PageHeader>
        <dl class="facts">
            {facts.into_iter().map(|(name, value)| view! { <Fact name value /> }).collect_view()}
        </dl>
        <p class="muted">{caption}</p>
        <Preview columns=table.columns rows />
    }
    .into_any()
}
