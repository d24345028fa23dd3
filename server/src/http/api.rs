//! The operations, as Leptos server functions. They are also the public HTTP API.

use std::sync::Arc;

use assay_core::{Context, calls::header};
use assay_model::{Error, MAX_BODY_BYTES, operations::OPERATIONS};
use axum::{
    Extension,
    body::{Body, Bytes, to_bytes},
    extract::Request,
    http::{HeaderMap, header::ACCEPT},
    response::{IntoResponse, Response},
};
use leptos::prelude::provide_context;

use super::Failure;

pub async fn call(
    Extension(context): Extension<Arc<Context>>,
    request: Request,
) -> Result<Response, Failure> {
    let (mut parts, body) = request.into_parts();
    let path = parts.uri.path();
    if !OPERATIONS.iter().any(|(operation, _)| *operation == path) {
        return Err(Error::not_found(format_args!("the operation {path}")).into());
    }
    let body = read_body(&parts.headers, body).await?;
    let body = if body.is_empty() { Body::from("{}") } else { Body::from(body) };
    // A client that accepts HTML would be answered with a redirect, as if it were a form.
    parts.headers.remove(ACCEPT);

    let provide = move || provide_context(assay_app::Engine(context.clone()));
    Ok(leptos_axum::handle_server_fns_with_context(provide, Request::from_parts(parts, body))
        .await
        .into_response())
}

pub async fn read_body(headers: &HeaderMap, body: Body) -> Result<Bytes, Error> {
    check_length(headers, "the request", MAX_BODY_BYTES)?;
    to_bytes(body, MAX_BODY_BYTES).await.map_err(|error| match error.to_string().contains("length limit") {
        true => Error::too_large("the request", MAX_BODY_BYTES),
        false => Error::invalid("the request's body was cut short"),
    })
}

/// Refuses a body by its declared length, before reading any of it.
pub fn check_length(headers: &HeaderMap, thing: &str, limit: usize) -> Result<(), Error> {
    match header(headers, "content-length").and_then(|length| length.parse::<usize>().ok()) {
        Some(length) if length > limit => Err(Error::too_large(thing, limit)),
        _ => Ok(()),
    }
}
