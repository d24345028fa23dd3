//! Tables and results as files, which are streamed through the workspace's disk.

use std::{io::Seek, sync::Arc};

use assay_core::{
    Context,
    tasks::{self, Export},
};
use assay_model::{
    Error, MAX_TABLE_BYTES,
    operations::Access,
    tasks::{DataTable, ExportRows, TableFormat},
};
use axum::{
    Extension, Json,
    body::Body,
    extract::{Multipart, Path, Query, multipart::MultipartRejection, rejection::QueryRejection},
    http::{
        HeaderMap,
        header::{CONTENT_DISPOSITION, CONTENT_TYPE},
    },
    response::IntoResponse,
};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use tokio_util::io::ReaderStream;

use super::{Failure, upload::Upload};

#[derive(serde::Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Choice {
    format: Option<TableFormat>,
    #[serde(default)]
    rows: ExportRows,
}

pub async fn upload(
    Extension(context): Extension<Arc<Context>>,
    headers: HeaderMap,
    form: Result<Multipart, MultipartRejection>,
) -> Result<Json<DataTable>, Failure> {
    Access::Member.check(context.role())?;
    let file = tempfile::tempfile_in(context.workspace()).map_err(Error::internal)?;
    let (name, file) = Upload::open(&headers, form, MAX_TABLE_BYTES)?.save_file(file).await?;
    let table = tasks::store_table(&context, name.as_deref().unwrap_or("table"), file).await;
    Ok(Json(table.map_err(|error| context.conceal(error, "/upload/table"))?))
}

pub async fn download(
    Extension(context): Extension<Arc<Context>>,
    Path((run, task)): Path<(String, String)>,
    choice: Result<Query<Choice>, QueryRejection>,
) -> Result<impl IntoResponse, Failure> {
    let Query(Choice { format, rows }) = choice.map_err(|error| Error::invalid(error.body_text()))?;
    let write = async {
        let mut file = tempfile::tempfile_in(context.workspace()).map_err(Error::internal)?;
        let export = Export { run: run.parse()?, task, format, rows };
        let name = tasks::export(&context, export, file.try_clone().map_err(Error::internal)?).await?;
        file.rewind().map_err(Error::internal).map(|()| (name, file))
    };
    let (name, file) = write.await.map_err(|error| context.conceal(error, "/download/results"))?;
    let name = utf8_percent_encode(&name, const { &NON_ALPHANUMERIC.remove(b'.').remove(b'-').remove(b'_') });
    let headers = [
        (CONTENT_TYPE, "application/octet-stream".to_owned()),
        (CONTENT_DISPOSITION, format!("attachment; filename*=UTF-8''{name}")),
    ];
    Ok((headers, Body::from_stream(ReaderStream::with_capacity(tokio::fs::File::from_std(file), 1 << 16))))
}
