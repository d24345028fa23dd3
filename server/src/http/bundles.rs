//! Bundles as files.

use std::sync::Arc;

use assay_core::{Context, json};
use assay_model::{
    Error, MAX_BUNDLE_BYTES,
    experiments::{Experiment, ExportBundle, ImportBundle},
    operations::Backend,
};
use axum::{
    Extension, Json,
    extract::{
        Multipart, Path,
        multipart::{MultipartError, MultipartRejection},
    },
    http::{
        HeaderMap, StatusCode,
        header::{CONTENT_DISPOSITION, CONTENT_TYPE},
    },
    response::IntoResponse,
};

use super::{Failure, api::check_length};

/// The bundle, and the form around it.
pub const MAX_BYTES: usize = MAX_BUNDLE_BYTES + (64 << 10);

pub async fn download(
    Extension(context): Extension<Arc<Context>>,
    Path(id): Path<String>,
) -> Result<impl IntoResponse, Failure> {
    let experiment = id.parse()?;
    let export = context.export_bundle(ExportBundle { experiment }).await?;
    let disposition = format!("attachment; filename=\"experiment-{experiment}.json\"");
    Ok(([(CONTENT_TYPE, "application/json".to_owned()), (CONTENT_DISPOSITION, disposition)], export.text))
}

pub async fn upload(
    Extension(context): Extension<Arc<Context>>,
    headers: HeaderMap,
    form: Result<Multipart, MultipartRejection>,
) -> Result<Json<Experiment>, Failure> {
    check_length(&headers, "the bundle", MAX_BYTES)?;
    let no_file = || Error::invalid("send the bundle as multipart/form-data, in one part named `file`");
    let unreadable = |error: MultipartError| match error.status() {
        StatusCode::PAYLOAD_TOO_LARGE => Error::too_large("the bundle", MAX_BYTES),
        _ => Error::invalid(format!("the upload is incomplete: {}", error.body_text())),
    };
    let mut form = form.map_err(|_| no_file())?;
    let part = form.next_field().await.map_err(unreadable)?;
    let part = part.filter(|part| part.name() == Some("file")).ok_or_else(no_file)?;
    let text = json::decode(&part.bytes().await.map_err(unreadable)?, "the bundle")?;
    Ok(Json(context.import_bundle(ImportBundle { text }).await?))
}
