//! Rendering pages on the server, each under a content security policy with its own nonce.

use std::sync::Arc;

use assay_core::Context;
use assay_model::{Error, Result};
use axum::{
    Extension,
    body::to_bytes,
    extract::Request,
    http::{HeaderValue, header::CONTENT_SECURITY_POLICY},
    response::Response,
};
use leptos::prelude::{LeptosOptions, use_context, use_nonce};
use leptos_axum::ResponseOptions;

use super::{Failure, assets};

pub async fn render(
    Extension(context): Extension<Arc<Context>>,
    request: Request,
) -> Result<Response, Failure> {
    #[expect(
        clippy::disallowed_methods,
        reason = "Leptos frees a page's queries only at its end, so it must outlive a client that leaves"
    )]
    let page = tokio::spawn(whole_page(context, request));
    Ok(page.await.map_err(|_| Error::internal("this page could not be rendered"))??)
}

async fn whole_page(context: Arc<Context>, request: Request) -> Result<Response> {
    let provide = move || {
        assay_app::Engine(context.clone()).provide_to_page();
        set_policy();
    };
    let shell = || {
        let options = LeptosOptions::builder().output_name("assay").site_pkg_dir(assets::folder()).build();
        assay_app::shell(options, assets::has_browser_half())
    };
    let (head, body) = leptos_axum::render_app_async_with_context(provide, shell)(request).await.into_parts();
    Ok(Response::from_parts(head, to_bytes(body, usize::MAX).await.map_err(Error::internal)?.into()))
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
