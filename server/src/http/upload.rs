//! File uploads, which are too large for an operation's JSON body.

use std::sync::Arc;

use assay_core::{Context, json};
use assay_model::{
    Error, MAX_BODY_BYTES, MAX_IMPORT_BYTES,
    experiments::{Experiment, ImportExperiment, ImportOptions},
    operations::Backend,
};
use axum::{
    Extension, Json,
    extract::{
        Multipart,
        multipart::{MultipartError, MultipartRejection},
    },
    http::{HeaderMap, StatusCode},
};

use super::{Failure, api::check_length};

/// The file, and a historical response beside it.
pub const MAX_BYTES: usize = MAX_IMPORT_BYTES + MAX_BODY_BYTES;

pub async fn experiment(
    Extension(context): Extension<Arc<Context>>,
    headers: HeaderMap,
    form: Result<Multipart, MultipartRejection>,
) -> Result<Json<Experiment>, Failure> {
    check_length(&headers, "the upload", MAX_BYTES).map_err(|_| too_large())?;
    let mut form =
        form.map_err(|_| Error::invalid("send the file as multipart/form-data, in a part named `file`"))?;
    let (mut text, mut response, mut options) = (None, None, ImportOptions::default());
    while let Some(part) = form.next_field().await.map_err(unreadable)? {
        let name = part.name().unwrap_or_default().to_owned();
        let bytes = part.bytes().await.map_err(unreadable)?;
        match name.as_str() {
            "file" => text = Some(json::decode(&bytes, "the file").map_err(|error| error.at("text"))?),
            "response" => {
                response = Some(json::decode(&bytes, "the response").map_err(|error| error.at("response"))?)
            }
            "options" => options = json::parse(&json::decode(&bytes, "options")?, "options")?,
            _ => {
                return Err(
                    Error::invalid(format!("the part `{name}` is not file, response or options")).into()
                );
            }
        }
    }
    let text = text.ok_or_else(|| Error::invalid("the upload has no part named `file`"))?;
    Ok(Json(context.import_experiment(ImportExperiment { text, reference: None, response, options }).await?))
}

fn unreadable(error: MultipartError) -> Error {
    match error.status() {
        StatusCode::PAYLOAD_TOO_LARGE => too_large(),
        _ => Error::invalid(format!("the upload is incomplete: {}", error.body_text())),
    }
}

fn too_large() -> Error {
    Error::too_large("the file", MAX_IMPORT_BYTES).at("text")
}

pub async fn entries() -> Failure {
    Error::invalid("UNBUILT").into()
}
