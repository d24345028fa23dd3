//! A run in parts, for its drawer: the outline first, and images and bodies as they come into view.

use std::sync::Arc;

use assay_core::Context;
use assay_model::{Error, Result};
use axum::{
    Extension, Json,
    extract::Path,
    http::header::{CACHE_CONTROL, CONTENT_DISPOSITION, CONTENT_TYPE, VARY},
    response::IntoResponse,
};

use super::Failure;

type Caller = Extension<Arc<Context>>;

pub async fn outline(context: Caller, Path(id): Path<String>) -> Result<impl IntoResponse, Failure> {
    Ok(Json(concealed(&context, context.run_outline(id.parse()?).await)?))
}

pub async fn bodies(context: Caller, Path(id): Path<String>) -> Result<impl IntoResponse, Failure> {
    Ok(Json(concealed(&context, context.run_bodies(id.parse()?).await)?))
}

pub async fn request(context: Caller, Path(id): Path<String>) -> Result<impl IntoResponse, Failure> {
    let id = id.parse()?;
    let body = concealed(&context, context.run_request(id).await)?;
    let file = format!("attachment; filename=\"request-{id}.json\"");
    Ok(([(CONTENT_TYPE, "application/json".to_owned()), (CONTENT_DISPOSITION, file)], body))
}

/// A run's request never changes, so the browser keeps its images for as long as it keeps its session.
pub async fn image(
    context: Caller,
    Path((id, index)): Path<(String, String)>,
) -> Result<impl IntoResponse, Failure> {
    let index = index.parse().map_err(|_| Error::not_found(format_args!("the image {index}")))?;
    let image = concealed(&context, context.run_image(id.parse()?, index).await)?;
    let headers = [
        (CONTENT_TYPE, image.content_type),
        (CACHE_CONTROL, "private, max-age=31536000, immutable"),
        (VARY, "cookie"),
    ];
    Ok((headers, image.bytes))
}

fn concealed<T>(context: &Context, outcome: Result<T>) -> Result<T> {
    outcome.map_err(|error| context.conceal(error, "/media/runs"))
}
