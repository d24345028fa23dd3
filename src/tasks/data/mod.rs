//! Tables: uploads, connectors, and drawing a run's rows from either.

mod connectors;
mod drawing;
mod http;
mod intake;

use std::io::{Cursor, Read, Seek};

use assay_model::{
    Error, Result, TableId,
    operations::Access,
    tasks::{
        ConnectTable, DataTable, DeleteTable, GetTable, ImportTable, ListTables, PREVIEW_ROWS, RowSample,
        TablePreview,
    },
};
use tokio::sync::mpsc;

use self::intake::{KeyFinder, Outline};
use super::{
    frame::Record,
    store::{chunks::CHUNK_ITEMS, tables},
};
use crate::{
    Context, json,
    support::{blocking, now, short_text},
    wiring,
};

pub use drawing::{Sampler, draw};

pub async fn list_tables(context: &Context, _: ListTables) -> Result<Vec<DataTable>> {
    tables::all(&context.db).await
}

pub async fn get_table(context: &Context, GetTable { id }: GetTable) -> Result<TablePreview> {
    let (table, first) = (tables::get(&context.db, id).await?, first_rows(context, id).await?);
    let cells =
        |row: &Record| (0..table.columns.len()).map(|column| row.cell(column).text.to_owned()).collect();
    Ok(TablePreview { rows: first.iter().take(PREVIEW_ROWS as usize).map(cells).collect(), table })
}

pub async fn import_table(context: &Context, ImportTable { name, text }: ImportTable) -> Result<DataTable> {
    store_table(context, &name, Cursor::new(text)).await
}

/// Reads a file of any size a chunk at a time. On any error, nothing of it stays.
pub async fn store_table(
    context: &Context,
    name: &str,
    file: impl Read + Seek + Send + 'static,
) -> Result<DataTable> {
    Access::Member.check(context.role())?;
    let (name, known) = (short_text(name, "name")?, wiring::own_secrets(context).await?);
    let id = tables::begin(&context.db).await?;
    let (chunks, mut unsaved) = mpsc::channel(16);
    let file_name = name.clone();
    let read = blocking(move || {
        let (mut rows, mut keys) = (Vec::new(), KeyFinder::default());
        let send = |rows: &mut Vec<Record>| {
            let text = json::to_text(&std::mem::take(rows))?;
            known.refuse_in(&text, &file_name)?;
            chunks.blocking_send(text).map_err(|_| Error::internal("the table was abandoned"))
        };
        let outline = intake::read(file, &file_name, |columns, row| {
            keys.see(columns, &row);
            rows.push(row);
            if rows.len() == CHUNK_ITEMS { send(&mut rows) } else { Ok(()) }
        })?;
        send(&mut rows).map(|()| (outline, keys.found()))
    });
    let save = async move {
        let (mut saved, mut texts) = (0, Vec::new());
        while let count @ 1.. = unsaved.recv_many(&mut texts, 16).await {
            tables::rows(id).put(&context.db, saved, std::mem::take(&mut texts)).await?;
            saved += count;
        }
        Ok::<_, Error>(())
    };
    let (read, saved) = tokio::join!(read, save);
    match saved.and(read) {
        Ok((outline, suggested_key)) => {
            finish(context, DataTable { suggested_key, ..describe(context, id, name, outline) }).await
        }
        Err(error) => tables::delete(&context.db, id).await.and(Err(error)),
    }
}

pub async fn connect_table(
    context: &Context,
    ConnectTable { name, connector }: ConnectTable,
) -> Result<DataTable> {
    let (name, connector) = (short_text(&name, "name")?, connectors::checked(context, connector)?);
    let sample = RowSample { size: CHUNK_ITEMS as u32, seed: 0 };
    let pulled = connectors::pull(context, &connector, Some(sample)).await?;
    let mut keys = KeyFinder::default();
    pulled.rows.iter().for_each(|row| keys.see(&pulled.outline.columns, row));

    let id = tables::begin(&context.db).await?;
    tables::rows(id).write(&context.db, &pulled.rows, |_| ()).await?;
    let table = describe(context, id, name, pulled.outline);
    finish(
        context,
        DataTable { rows: pulled.total, suggested_key: keys.found(), connector: Some(connector), ..table },
    )
    .await
}

pub async fn delete_table(context: &Context, DeleteTable { id }: DeleteTable) -> Result<()> {
    if tables::get(&context.db, id).await?.connector.is_some() {
        Access::Admin.check(context.role())?;
    }
    tables::delete(&context.db, id).await?;
    context.db.scrub().await
}

/// A few hundred, to measure or to try a function on.
pub async fn first_rows(context: &Context, id: TableId) -> Result<Vec<Record>> {
    tables::rows(id).chunks(&context.db, 0, 1).await
}

fn describe(
    context: &Context,
    id: TableId,
    name: String,
    Outline { columns, rows, style }: Outline,
) -> DataTable {
    DataTable {
        id,
        name,
        format: style.format,
        separator: style.separator.into(),
        columns,
        rows: Some(rows),
        suggested_key: None,
        connector: None,
        created_by: context.author(),
        created_at: now(),
    }
}

async fn finish(context: &Context, table: DataTable) -> Result<DataTable> {
    tables::finish(&context.db, &table).await.map(|()| table)
}
