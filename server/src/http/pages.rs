//! Rendering pages on the server, each under a content security policy with its own nonce.

use std::sync::Arc;

use assay_core::Context;
use axum::{
    Extension,
    extract::Request,
    http::{HeaderValue, header::CONTENT_SECURITY_POLICY},
    response::Response,
};
use leptos::prelude::{LeptosOptions, provide_context, use_context, use_nonce};
use leptos_axum::ResponseOptions;

use super::assets;

pub async fn render(Extension(context): Extension<Arc<Context>>, request: Request) -> Response {
    let provide = move || {
        provide_context(assay_app::Engine(context.clone()));
        set_policy();
    };
    let shell = || {
        let options = LeptosOptions::builder().output_name("assay").site_pkg_dir(assets::folder()).build();
        assay_app::shell(options, assets::has_browser_half())
    };
    leptos_axum::render_app_async_with_context(provide, shell)(request).await
}

/// Images may be remote because a user can ask for one; pages never load one by themselves.
fn set_policy() {
    let (Some(nonce), Some(response)) = (use_nonce(), use_context::<ResponseOptions>()) else { return };
    let reload = if assets::IS_WATCHED { " ws:" } else { "" };
    let policy = format!(
        "default-src 'none'; script-src 'self' 'nonce-{nonce}' 'wasm-unsafe-eval'; style-src 'self'; \
         style-src-attr 'unsafe-inline'; img-src 'self' data: blob: https: http:; connect-src 'self'{reload}; \
         form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    );
    if let Ok(policy) = HeaderValue::try_from(policy) {
        response.insert_header(CONTENT_SECURITY_POLICY, policy);
    }
}
