//! Rendering pages on the server, each under a content security policy with its own nonce.

use std::{
    sync::{Arc, LazyLock},
    thread::available_parallelism,
};

use assay_core::Context;
use assay_model::Error;
use axum::{
    Extension,
    body::to_bytes,
    extract::Request,
    http::{HeaderValue, header::CONTENT_SECURITY_POLICY},
    response::Response,
};
use leptos::prelude::{LeptosOptions, provide_context, use_context, use_nonce};
use leptos_axum::ResponseOptions;
use tokio_util::task::LocalPoolHandle;

use super::{Failure, assets};

/// Leptos can lose a wake-up when a page's tasks run on several threads, and the page then never
/// arrives. So each page renders on one of these, whose runtime keeps the tasks that it spawns.
static RENDERERS: LazyLock<LocalPoolHandle> = LazyLock::new(|| {
    LocalPoolHandle::new(available_parallelism().map_or(2, |cores| cores.get().clamp(2, 8)))
});

pub async fn render(
    Extension(context): Extension<Arc<Context>>,
    request: Request,
) -> Result<Response, Failure> {
    let whole_page = move || async move {
        let (head, body) = start_rendering(context, request).await.into_parts();
        let body = to_bytes(body, usize::MAX).await.map_err(Error::internal)?;
        Ok(Response::from_parts(head, body.into()))
    };
    RENDERERS
        .spawn_pinned(whole_page)
        .await
        .map_err(|_| Error::internal("this page could not be rendered"))?
}

async fn start_rendering(context: Arc<Context>, request: Request) -> Response {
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
