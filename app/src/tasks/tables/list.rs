//! `/tasks/tables`.

use assay_model::{
    TableId,
    auth::SignInState,
    tasks::{DataTable, DeleteTable, ListTables},
};
use leptos::prelude::*;

use super::{
    choice::{UploadForm, summary},
    connector::ConnectorDialog,
};
use crate::{
    api::{Query, Task},
    auth::{is_admin, use_session},
    components::{Button, DeleteButton, Empty, Glyph, Loaded, PageHeader, Table, when},
    location::use_address,
    tasks::links,
};

const COLUMNS: &[&str] = &["Table", "Source", "Size", "Added", ""];

#[component]
pub fn TablesPage() -> impl IntoView {
    let tables = Query::new(|| ListTables {});
    let (address, open) = (use_address(), RwSignal::new(false));
    let on_added = Callback::new(move |id| address.go(links::table(id)));
    let on_deleted = Callback::new(move |()| tables.reload());
    let row = move |table: DataTable| {
        let summary = summary(&table, links::table(table.id));
        view! {
            <tr>
                {summary} <td class="actions">
                    <DeleteTableButton id=table.id name=table.name on_deleted />
                </td>
            </tr>
        }
    };
    let show = move |tables: Vec<DataTable>| match tables.is_empty() {
        true => view! {
            <Empty
                title="No tables yet"
                about="Upload one above. Then find its duplicates, or build a pipeline on it."
            />
        }
        .into_any(),
        false => view! {
            <Table label="Tables" stacks=true columns=COLUMNS>
                {tables.into_iter().map(row).collect_view()}
            </Table>
        }
        .into_any(),
    };
    let connect = move |state: SignInState| {
        is_admin(&state).then(
            || view! { <Button label="Add a connector" glyph=Glyph::Plus on_click=move || open.set(true) /> },
        )
    };
    view! {
        <PageHeader title="Tables" about="The rows that pipelines work on.">
            <Loaded query=use_session() children=connect />
        </PageHeader>
        <UploadForm on_uploaded=on_added />
        <Loaded query=tables essential=true children=show />
        {when(move || open.get(), move || view! { <ConnectorDialog open on_added /> })}
    }
    .into_any()
}

#[component]
pub fn DeleteTableButton(id: TableId, name: String, on_deleted: Callback<()>) -> impl IntoView {
    let on_confirm =
        Callback::new(move |task: Task| task.run(DeleteTable { id }, move |()| on_deleted.run(())));
    let consequence = "Assay's copy of its rows goes with it. A connector's source is left as it is.";
    view! { <DeleteButton thing=format!("table “{name}”") consequence on_confirm /> }.into_any()
}
