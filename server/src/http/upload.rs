//! File uploads, which are too large for an operation's JSON body.

use std::sync::Arc;

use assay_core::{Context, json};
use assay_model::{
    Error, MAX_BODY_BYTES, MAX_IMPORT_BYTES,
    experiments::{Experiment, ImportEntries, ImportExperiment, ImportOptions, ListImportEntries},
    operations::Backend,
};
use axum::{
    Extension, Json,
    body::Bytes,
    extract::{
        Multipart, Query,
        multipart::{MultipartError, MultipartRejection},
        rejection::QueryRejection,
    },
    http::{HeaderMap, StatusCode},
};
use tokio::io::{AsyncSeekExt, AsyncWriteExt};

use super::{Failure, api::check_length};

/// A form with a file of at most `limit` bytes.
pub struct Upload {
    form: Multipart,
    limit: usize,
}

/// The file, and what goes beside it, such as a historical response.
pub const fn room_for(limit: usize) -> usize {
    limit + MAX_BODY_BYTES
}

pub async fn experiment(
    Extension(context): Extension<Arc<Context>>,
    headers: HeaderMap,
    form: Result<Multipart, MultipartRejection>,
) -> Result<Json<Experiment>, Failure> {
    Ok(Json(context.import_experiment(read(&headers, form).await?).await?))
}

#[derive(serde::Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Listing {
    search: Option<String>,
    #[serde(default)]
    offset: u32,
    limit: Option<u32>,
}

pub async fn entries(
    Extension(context): Extension<Arc<Context>>,
    query: Result<Query<Listing>, QueryRejection>,
    headers: HeaderMap,
    form: Result<Multipart, MultipartRejection>,
) -> Result<Json<ImportEntries>, Failure> {
    let Query(Listing { search, offset, limit }) =
        query.map_err(|error| Error::invalid(error.body_text()))?;
    let import = read(&headers, form).await?;
    Ok(Json(context.list_import_entries(ListImportEntries { search, offset, limit, ..import.into() }).await?))
}

/// The parts are `file` or `reference`, and optionally `response` and `options`.
async fn read(
    headers: &HeaderMap,
    form: Result<Multipart, MultipartRejection>,
) -> Result<ImportExperiment, Error> {
    let mut form = Upload::open(headers, form, MAX_IMPORT_BYTES)?;
    let (mut text, mut reference, mut response, mut options) = (None, None, None, ImportOptions::default());
    while let Some((name, bytes)) = form.next_part().await? {
        match name.as_str() {
            "file" => text = Some(json::decode(&bytes, "the file").map_err(|error| error.at("text"))?),
            "response" => {
                response = Some(json::decode(&bytes, "the response").map_err(|error| error.at("response"))?)
            }
            "reference" => reference = Some(json::decode(&bytes, "the reference")?),
            "options" => options = json::parse(&json::decode(&bytes, "options")?, "options")?,
            _ => {
                return Err(Error::invalid(format!(
                    "the part `{name}` is not file, reference, response or options"
                )));
            }
        }
    }
    if text.is_none() && reference.is_none() {
        return Err(Error::invalid("the upload has no part named `file`"));
    }
    Ok(ImportExperiment { text: text.unwrap_or_default(), reference, response, options })
}

impl Upload {
    /// Refuses it by its declared length, before reading any of it.
    pub fn open(
        headers: &HeaderMap,
        form: Result<Multipart, MultipartRejection>,
        limit: usize,
    ) -> Result<Self, Error> {
        check_length(headers, "the upload", room_for(limit)).map_err(|_| too_large(limit))?;
        let advice = "send the file as multipart/form-data, in a part named `file`";
        Ok(Self { form: form.map_err(|_| Error::invalid(advice))?, limit })
    }

    pub async fn next_part(&mut self) -> Result<Option<(String, Bytes)>, Error> {
        let unreadable = |error| unreadable(&error, self.limit);
        let Some(part) = self.form.next_field().await.map_err(unreadable)? else { return Ok(None) };
        Ok(Some((part.name().unwrap_or_default().to_owned(), part.bytes().await.map_err(unreadable)?)))
    }

    /// Copies the part `file` as it comes. Gives its own name, and the copy from its start.
    pub async fn save_file(mut self, copy: std::fs::File) -> Result<(Option<String>, std::fs::File), Error> {
        let unreadable = |error| unreadable(&error, self.limit);
        let part =
            self.form.next_field().await.map_err(unreadable)?.filter(|part| part.name() == Some("file"));
        let mut part = part.ok_or_else(|| Error::invalid("the upload has no part named `file`"))?;
        let (mut copy, mut bytes) = (tokio::fs::File::from_std(copy), 0);
        while let Some(chunk) = part.chunk().await.map_err(unreadable)? {
            bytes += chunk.len();
            if bytes > self.limit {
                return Err(too_large(self.limit));
            }
            copy.write_all(&chunk).await.map_err(Error::internal)?;
        }
        copy.flush().await.and(copy.rewind().await).map_err(Error::internal)?;
        Ok((part.file_name().map(str::to_owned), copy.into_std().await))
    }
}

fn unreadable(error: &MultipartError, limit: usize) -> Error {
    match error.status() {
        StatusCode::PAYLOAD_TOO_LARGE => too_large(limit),
        _ => Error::invalid(format!("the upload is incomplete: {}", error.body_text())),
    }
}

fn too_large(limit: usize) -> Error {
    Error::too_large("the file", limit).at("text")
}
