//! Rendering pages on the server, each under a content security policy with its own nonce.

use std::sync::{Arc, mpsc};

use assay_core::{Context, support::blocking};
use assay_model::{
    Error, Result,
    operations::{Backend, BoxFuture, prelude::*},
};
use axum::{
    Extension,
    body::to_bytes,
    extract::Request,
    http::{HeaderValue, header::CONTENT_SECURITY_POLICY},
    response::Response,
};
use leptos::prelude::{LeptosOptions, provide_context, use_context, use_nonce};
use leptos_axum::ResponseOptions;
use tokio::runtime::{Builder, Handle};

use super::{Failure, assets};

/// Leptos can lose a wake-up, and the page then never arrives, depending on when its data comes and on
/// which thread. So each page gets a thread and an executor of its own, and waits for each operation
/// in turn. Its tasks then run in the same order every time.
pub async fn render(
    Extension(context): Extension<Arc<Context>>,
    request: Request,
) -> Result<Response, Failure> {
    let backend = Arc::new(Synchronous { context, runtime: Handle::current() });
    let whole_page = async move {
        let (head, body) = start_rendering(backend, request).await.into_parts();
        let body = to_bytes(body, usize::MAX).await.map_err(Error::internal)?;
        Ok(Response::from_parts(head, body.into()))
    };
    Ok(blocking(|| Builder::new_current_thread().build().map_err(Error::internal)?.block_on(whole_page))
        .await?)
}

/// Performs operations on the server's runtime, and blocks the page's thread until each is done.
struct Synchronous {
    context: Arc<Context>,
    runtime: Handle,
}

macro_rules! implement {
    ($($name:ident $access:ident $input:ident => $output:ty, $summary:literal;)+) => {
        impl Backend for Synchronous {
            $(fn $name(&self, input: $input) -> BoxFuture<'_, Result<$output>> {
                let (context, (sender, answer)) = (self.context.clone(), mpsc::channel());
                self.runtime.spawn(async move { sender.send(context.$name(input).await).is_ok() });
                Box::pin(std::future::ready(answer.recv().map_err(Error::internal).flatten()))
            })+
        }
    };
}

assay_model::for_each_operation!(implement);

async fn start_rendering(backend: Arc<Synchronous>, request: Request) -> Response {
    let provide = move || {
        provide_context(assay_app::Engine(backend.clone()));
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
