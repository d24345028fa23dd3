//! Rendering pages on the server, each under a content security policy with its own nonce.

use std::{
    sync::{Arc, mpsc},
    time::Duration,
};

use assay_core::{Context, support::blocking};
use assay_model::{
    Error, Result,
    operations::{Backend, BoxFuture, prelude::*},
};
use axum::{
    Extension,
    body::{Body, to_bytes},
    extract::Request,
    http::{HeaderValue, header::CONTENT_SECURITY_POLICY},
    response::Response,
};
use leptos::prelude::{LeptosOptions, provide_context, use_context, use_nonce};
use leptos_axum::ResponseOptions;
use tokio::runtime::{Builder, Handle};

use super::{Failure, assets};

const MAX_ATTEMPTS: usize = 8;

/// Leptos now and then loses a wake-up while it renders, and the page would never arrive. So each page
/// gets an executor of its own and waits for each operation in turn. An executor that is idle has then
/// stalled, and since rendering only reads, it starts again.
pub async fn render(
    Extension(context): Extension<Arc<Context>>,
    request: Request,
) -> Result<Response, Failure> {
    let backend = Arc::new(Synchronous { context, runtime: Handle::current() });
    let (head, _) = request.into_parts();
    let attempts = move || {
        for _ in 0..MAX_ATTEMPTS {
            let executor = Builder::new_current_thread().enable_time().build().map_err(Error::internal)?;
            let request = Request::from_parts(head.clone(), Body::empty());
            if let Some(page) = executor.block_on(unless_stalled(whole_page(backend.clone(), request))) {
                return page;
            }
        }
        Err(Error::internal("this page could not be rendered; reload it"))
    };
    Ok(blocking(attempts).await?)
}

/// Counts ticks and not time, so a slow operation, which blocks the thread, counts as one tick.
async fn unless_stalled<T>(work: impl Future<Output = T>) -> Option<T> {
    let idle = async {
        for _ in 0..50 {
            tokio::time::sleep(Duration::from_millis(1)).await;
        }
    };
    tokio::select! {
        biased;
        outcome = work => Some(outcome),
        () = idle => None,
    }
}

async fn whole_page(backend: Arc<Synchronous>, request: Request) -> Result<Response> {
    let (head, body) = start_rendering(backend, request).await.into_parts();
    Ok(Response::from_parts(head, to_bytes(body, usize::MAX).await.map_err(Error::internal)?.into()))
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
