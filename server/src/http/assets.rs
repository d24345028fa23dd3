//! The stylesheet, the icon and the browser half, embedded by `build.rs`.

use std::io::Read;

use assay_core::calls::header;
use assay_model::Error;
use axum::{
    extract::Path,
    http::{
        HeaderMap,
        header::{CACHE_CONTROL, CONTENT_ENCODING, CONTENT_TYPE, VARY},
    },
    response::{IntoResponse, Response},
};

use super::Failure;

include!(concat!(env!("OUT_DIR"), "/assets.rs"));

/// Under `cargo leptos watch`, the browser half comes from the folder that it writes.
pub const IS_WATCHED: bool = cfg!(feature = "watch");

/// The URL path of the assets. It changes with their content, so they can be cached for good.
pub fn folder() -> String {
    format!("pkg/{VERSION}")
}

pub fn has_browser_half() -> bool {
    IS_WATCHED || embedded("assay.wasm").is_some()
}

pub async fn serve(Path(path): Path<String>, headers: HeaderMap) -> Result<Response, Failure> {
    let missing = || Error::not_found(format_args!("/pkg/{path}"));
    // Leptos asks for either name of the module, depending on how it was compiled.
    let (name, content_type) = match path.strip_prefix(VERSION).ok_or_else(missing)? {
        "/assay.css" => ("assay.css", "text/css; charset=utf-8"),
        "/icon.svg" => ("icon.svg", "image/svg+xml"),
        "/assay.js" => ("assay.js", "text/javascript; charset=utf-8"),
        "/assay.wasm" | "/assay_bg.wasm" => ("assay.wasm", "application/wasm"),
        _ => return Err(missing().into()),
    };
    let Some(gzipped) = embedded(name) else {
        let site = std::env::var("LEPTOS_SITE_ROOT").ok().filter(|_| IS_WATCHED).ok_or_else(missing)?;
        let bytes = tokio::fs::read(format!("{site}/pkg/{name}")).await.map_err(|_| missing())?;
        return Ok(([(CONTENT_TYPE, content_type)], bytes).into_response());
    };

    let common = [
        (CONTENT_TYPE, content_type),
        (CACHE_CONTROL, "public, max-age=31536000, immutable"),
        (VARY, "accept-encoding"),
    ];
    if header(&headers, "accept-encoding").is_some_and(|accepted| accepted.contains("gzip")) {
        return Ok((common, [(CONTENT_ENCODING, "gzip")], gzipped).into_response());
    }
    let mut bytes = Vec::new();
    flate2::read::GzDecoder::new(gzipped).read_to_end(&mut bytes).map_err(Error::internal)?;
    Ok((common, bytes).into_response())
}

fn embedded(name: &str) -> Option<&'static [u8]> {
    GZIPPED.iter().find(|(embedded, _)| *embedded == name).map(|(_, bytes)| *bytes)
}
