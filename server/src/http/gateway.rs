//! The gateway's paths. They take keys alone, never a cookie, so they need none of the pages' guards.

use std::convert::Infallible;

use assay_core::gateway::{Door, Gateway, Payload};
use axum::{
    body::Body,
    extract::Request,
    http::{
        HeaderValue, Method, StatusCode,
        header::{
            ACCESS_CONTROL_ALLOW_HEADERS, ACCESS_CONTROL_ALLOW_METHODS, ACCESS_CONTROL_ALLOW_ORIGIN,
            ACCESS_CONTROL_EXPOSE_HEADERS, ACCESS_CONTROL_MAX_AGE, ACCESS_CONTROL_REQUEST_HEADERS, ORIGIN,
        },
    },
    response::{IntoResponse, Response},
};
use futures::stream;

use super::{Site, api::read_body, gate::check_host};

pub async fn serve(site: &Site, door: Door, request: Request) -> Response {
    let (head, body) = request.into_parts();
    let mut response = match check_host(site, &head.headers) {
        Err(error) => Gateway::refuse(&door, &head.headers, error).map(body_of),
        Ok(()) if head.method == Method::OPTIONS => {
            preflight(head.headers.get(ACCESS_CONTROL_REQUEST_HEADERS))
        }
        Ok(()) => site.gateway.serve(&door, &head, read_body(&head.headers, body)).await.map(body_of),
    };
    // Any site's script may call, since it can do so only with a key that it was given.
    if head.headers.contains_key(ORIGIN) {
        for name in [ACCESS_CONTROL_ALLOW_ORIGIN, ACCESS_CONTROL_EXPOSE_HEADERS] {
            response.headers_mut().insert(name, HeaderValue::from_static("*"));
        }
    }
    response
}

fn preflight(asked_headers: Option<&HeaderValue>) -> Response {
    let allowed = asked_headers.cloned().unwrap_or(HeaderValue::from_static("authorization, content-type"));
    let headers = [
        (ACCESS_CONTROL_ALLOW_METHODS, HeaderValue::from_static("GET, POST")),
        (ACCESS_CONTROL_ALLOW_HEADERS, allowed),
        (ACCESS_CONTROL_MAX_AGE, HeaderValue::from_static("7200")),
    ];
    (StatusCode::NO_CONTENT, headers).into_response()
}

fn body_of(payload: Payload) -> Body {
    match payload {
        Payload::Whole(bytes) => bytes.into(),
        Payload::Stream(flow) => Body::from_stream(stream::unfold(flow, async |mut flow| {
            Some((Ok::<_, Infallible>(flow.next().await?), flow))
        })),
    }
}
