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
    extract::{Multipart, Path, multipart::MultipartRejection},
    http::{
        HeaderMap,
        header::{CONTENT_DISPOSITION, CONTENT_TYPE},
    },
    response::IntoResponse,
};

use super::{Failure, upload::Upload};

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
    let part = Upload::open(&headers, form, MAX_BUNDLE_BYTES)?.next_part().await?;
    let file = part.filter(|(name, _)| name == "file").map(|(_, bytes)| json::decode(&bytes, "the bundle"));
    let text = file.ok_or_else(|| Error::invalid("the upload has no part named `file`"))??;
    Ok(Json(context.import_bundle(ImportBundle { text }).await?))
}
