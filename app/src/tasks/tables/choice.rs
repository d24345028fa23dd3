//! The table that a page works on: uploaded now or picked from earlier ones, and kept in the URL as `table`.

use assay_model::{
    MAX_TABLE_BYTES, TableId,
    tasks::{DataTable, GetTable, ListTables, TablePreview},
};
use leptos::prelude::*;

use super::preview::{Preview, origin, size};
use crate::{
    api::{Query, Task, upload},
    components::{Card, ChosenFile, Emphasis, FileField, Form, FormActions, LinkButton, Table},
    location::{use_address, use_parameter},
    tasks::links,
};

/// The tables to pick from while none is chosen, and then the chosen one.
pub fn use_table_choice() -> (Query<Vec<DataTable>>, Query<TablePreview>) {
    let id = use_parameter::<TableId>("table");
    (
        Query::optional(move || Ok(id.get().is_none().then_some(ListTables {}))),
        Query::optional(move || Ok(id.get().map(|id| GetTable { id }))),
    )
}

/// `page` is the path that the table is for.
#[component]
pub fn TableSource(page: &'static str, tables: Vec<DataTable>) -> impl IntoView {
    let address = use_address();
    let on_uploaded = Callback::new(move |id| address.go(links::with_table(page, id)));
    let row = move |table: DataTable| {
        view! { <tr>{summary(&table, links::with_table(page, table.id))}</tr> }
    };
    let earlier = (!tables.is_empty()).then(|| {
        view! {
            <h2>"Or use an earlier table"</h2>
            <Table label="Tables" stacks=true columns=&["Table", "Source", "Size", "Added"]>
                {tables.into_iter().map(row).collect_view()}
            </Table>
        }
    });
    view! {
        <UploadForm on_uploaded />
        {earlier}
    }
    .into_any()
}

#[component]
pub fn UploadForm(on_uploaded: Callback<TableId>) -> impl IntoView {
    let (task, file) = (Task::new(), ChosenFile::default());
    let submit = move || {
        let parts = file.parts("file", "choose a file to upload", MAX_TABLE_BYTES);
        let send = async { upload::<DataTable>("/upload/table", parts?).await };
        task.spawn(send, move |table| on_uploaded.run(table.id));
    };
    let hint = "CSV, TSV, Excel, JSON or JSON Lines. Uploading sends nothing to a model.";
    view! {
        <Form task on_submit=submit>
            <FileField label="Table file" name="file" file hint />
            <FormActions submit="Upload" />
        </Form>
    }
    .into_any()
}

#[component]
pub fn ChosenTable(page: &'static str, preview: TablePreview) -> impl IntoView {
    let TablePreview { table, rows } = preview;
    let about = format!("{} · {}", origin(&table), size(&table));
    let DataTable { name, columns, .. } = table;
    let change =
        move || view! { <LinkButton label="Use another table" href=page emphasis=Emphasis::Quiet /> };
    view! {
        <Card title=name aside=change>
            <p class="muted">{about}</p>
            <div class="glimpse">
                <Preview columns rows />
            </div>
        </Card>
    }
    .into_any()
}

/// The cells of a table's line in a list.
pub fn summary(table: &DataTable, href: String) -> AnyView {
    view! {
        <td class="lead">
            <a class="row-link" href=href>
                {table.name.clone()}
            </a>
        </td>
        <td>{origin(table)}</td>
        <td>{size(table)}</td>
        <td class="muted">{format!("{} by {}", table.created_at, table.created_by)}</td>
    }
    .into_any()
}
