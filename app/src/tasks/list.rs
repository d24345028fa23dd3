//! `/tasks`: the pipelines, and the ways to begin.

use assay_model::{
    Keyword,
    tasks::{ListPipelines, PipelineListing},
};
use leptos::prelude::*;

use super::{links, pipeline::VersionBadge};
use crate::{
    api::Query,
    components::{Emphasis, Empty, Glyph, JobStateBadge, LinkButton, Loaded, PageHeader, Table},
    format::listed,
};

const COLUMNS: &[&str] = &["Pipeline", "Table", "Tasks", "Version", "Latest run", "Created"];

#[component]
pub fn PipelinesPage() -> impl IntoView {
    let pipelines = Query::new(|| ListPipelines {});
    pipelines
        .poll_while(|all| all.iter().any(|one| one.latest_run.is_some_and(|(_, state)| state.is_active())));
    let show = |pipelines: Vec<PipelineListing>| {
        if pipelines.is_empty() {
            return first_steps();
        }
        view! {
            <Table label="Pipelines" stacks=true columns=COLUMNS>
                {pipelines.into_iter().map(row).collect_view()}
            </Table>
        }
        .into_any()
    };
    view! {
        <PageHeader title="Tasks" about="Have a model cluster, relate, sort or label the rows of a table.">
            <LinkButton label="Tables" href=links::TABLES />
            <LinkButton label="Find duplicates" href=links::DUPLICATES glyph=Glyph::Search />
            <LinkButton label="New pipeline" href=links::NEW glyph=Glyph::Plus emphasis=Emphasis::Primary />
        </PageHeader>
        <Loaded query=pipelines essential=true children=show />
    }
    .into_any()
}

fn first_steps() -> AnyView {
    let about = "A pipeline is a series of tasks on one table: clean its text, then cluster, relate, sort or label \
                 its rows. You see the price before each run, and the reason for each answer after it.";
    view! {
        <Empty title="No pipelines yet" about>
            <LinkButton label="Find the duplicates in a file" href=links::DUPLICATES />
            <LinkButton label="Build a pipeline" href=links::NEW />
        </Empty>
    }
    .into_any()
}

fn row(listing: PipelineListing) -> AnyView {
    let href = match listing.latest_run {
        Some((run, _)) if listing.finds_duplicates => links::duplicates(listing.table, run),
        _ => links::pipeline(listing.id, None),
    };
    let state = match listing.latest_run {
        Some((_, state)) => view! { <JobStateBadge state /> }.into_any(),
        None => view! { <span class="muted">"Not run yet"</span> }.into_any(),
    };
    let PipelineListing { name, table_name, version, is_declared, operators, created_by, created_at, .. } =
        listing;
    let operators: Vec<_> = operators.into_iter().map(Keyword::label).collect();
    view! {
        <tr>
            <td class="lead">
                <a class="row-link" href=href>
                    {name}
                </a>
            </td>
            <td class="targets">{table_name}</td>
            <td class="muted">{listed(&operators)}</td>
            <td>
                <VersionBadge version is_declared />
            </td>
            <td>{state}</td>
            <td class="muted">{format!("{created_at} by {created_by}")}</td>
        </tr>
    }
    .into_any()
}
