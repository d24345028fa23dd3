//! The HTTP server. Every request but the gateway's passes through [`gate`] first.

mod api;
mod assets;
mod bundles;
mod connections;
mod events;
mod gate;
mod gateway;
mod media;
mod openapi;
mod pages;
mod session;
mod tasks;
mod upload;
mod workbench;

use std::sync::Arc;

use assay_core::{
    Context, Engine,
    db::Sql,
    gateway::{Door, Gateway},
    jobs,
};
use assay_model::{
    Error, MAX_BODY_BYTES, MAX_BUNDLE_BYTES, MAX_IMPORT_BYTES, MAX_TABLE_BYTES, Result, auth::Secret,
};
use axum::{
    Extension, Json, Router,
    extract::{ConnectInfo, DefaultBodyLimit, Request, State},
    http::{Method, StatusCode, header::CONTENT_TYPE},
    middleware,
    response::{IntoResponse, Response},
    routing::{MethodRouter, get, post},
};
use hyper::service::Service;
use hyper_util::service::TowerToHyperService;
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;
use tower_http::{CompressionLevel, compression::CompressionLayer};

pub use connections::listen;

#[derive(Default)]
pub struct Options {
    /// Host names that the server answers to, besides `localhost` and IP addresses.
    pub allowed_hosts: Vec<String>,
    /// For a throwaway workspace: the session that `/enter?token=…` hands out.
    pub demo_session: Option<Secret>,
}

/// What every handler shares.
pub struct Site {
    engine: Arc<Engine>,
    gateway: Gateway,
    options: Options,
    /// Browsers share cookies between ports, so the name keeps two servers on one host apart.
    cookie_name: String,
    stopping: CancellationToken,
}

/// The engine's error as a response: its status, and itself as JSON.
struct Failure(Error);

/// Serves until `stopping` fires, running queued jobs meanwhile.
pub async fn serve(
    engine: Arc<Engine>,
    listener: TcpListener,
    options: Options,
    stopping: CancellationToken,
) -> Result<()> {
    jobs::start_worker(&engine).await?;
    assay_app::register_server_functions();
    // The pages route themselves. This is how leptos_axum starts the executor that rendering needs.
    leptos_axum::generate_route_list(assay_app::App);
    let cookie_name = format!("assay_session_{}", listener.local_addr().map_err(Error::internal)?.port());
    let site = Arc::new(Site {
        gateway: Gateway::new(engine.clone()),
        engine,
        options,
        cookie_name,
        stopping: stopping.clone(),
    });

    let router =
        routes().into_iter().fold(Router::new(), |router, (path, handler)| router.route(path, handler));
    let router = router
        .method_not_allowed_fallback(wrong_method)
        .fallback(get(pages::render))
        .layer(middleware::from_fn_with_state(site.clone(), gate::gate))
        .layer(CompressionLayer::new().quality(CompressionLevel::Fastest))
        .with_state(site.clone());
    let shared = Arc::new((site.clone(), TowerToHyperService::new(router)));
    let handle = move |mut request: Request, peer| {
        let shared = shared.clone();
        async move {
            let (site, router) = &*shared;
            if let Some(door) = Door::at(request.uri().path()) {
                return gateway::serve(site, door, request).await;
            }
            request.extensions_mut().insert(ConnectInfo(peer));
            router.call(request).await.into_response()
        }
    };
    tokio::select! {
        () = connections::serve(listener, &stopping, handle) => {}
        () = site.gateway.keep_up() => {}
        () = assay_core::keep_up(&site.engine) => {}
    }
    Ok(())
}

/// Every route but the pages and the gateway's. The access test walks this list.
pub fn routes() -> Vec<(&'static str, MethodRouter<Arc<Site>>)> {
    let room_for = |file| DefaultBodyLimit::max(upload::room_for(file));
    vec![
        ("/ready", get(ready)),
        ("/metrics", get(metrics)),
        ("/enter", get(session::enter_demo)),
        ("/pkg/{*path}", get(assets::serve)),
        ("/api/openapi.json", get(openapi::document)),
        ("/api/{operation}", post(api::call).layer(DefaultBodyLimit::max(MAX_BODY_BYTES))),
        ("/download/bundles/{id}", get(bundles::download)),
        ("/upload/bundle", post(bundles::upload).layer(room_for(MAX_BUNDLE_BYTES))),
        ("/download/labs/{id}", get(workbench::lab_report)),
        ("/download/league", get(workbench::league)),
        ("/events/labs/{id}/{label}", get(workbench::trial)),
        ("/events/jobs/{id}", get(events::job)),
        ("/media/runs/{id}/outline", get(media::outline)),
        ("/media/runs/{id}/bodies", get(media::bodies)),
        ("/media/runs/{id}/request", get(media::request)),
        ("/media/runs/{id}/images/{index}", get(media::image)),
        ("/upload/experiment", post(upload::experiment).layer(room_for(MAX_IMPORT_BYTES))),
        ("/upload/table", post(tasks::upload).layer(room_for(MAX_TABLE_BYTES))),
        ("/download/results/{run}/{task}", get(tasks::download)),
        ("/upload/entries", post(upload::entries).layer(room_for(MAX_IMPORT_BYTES))),
    ]
}

async fn wrong_method(method: Method) -> impl IntoResponse {
    let error = Error::invalid(format!("this path does not take {method}; operations and uploads take POST"));
    (StatusCode::METHOD_NOT_ALLOWED, Json(error))
}

async fn metrics(Extension(context): Extension<Arc<Context>>) -> Result<impl IntoResponse, Failure> {
    let text = context.metrics().await.map_err(|error| context.conceal(error, "/metrics"))?;
    Ok(([(CONTENT_TYPE, "text/plain; version=0.0.4; charset=utf-8")], text))
}

async fn ready(State(site): State<Arc<Site>>) -> Response {
    match Sql::new("SELECT 1", Vec::new()).exists(&site.engine.db).await {
        Ok(_) => Json(serde_json::json!({"ready": true})).into_response(),
        Err(_) => {
            (StatusCode::SERVICE_UNAVAILABLE, Json(serde_json::json!({"ready": false}))).into_response()
        }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self(error)
    }
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        let status =
            StatusCode::from_u16(self.0.kind.http_status()).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
        (status, Json(self.0)).into_response()
    }
}
