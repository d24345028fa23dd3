//! Assay's pages. They render on the server, hydrate in the browser, and reach the engine only through [`Engine`].

#![recursion_limit = "256"]

mod api;
mod browser;
mod components;
mod format;
mod location;
mod routes;
#[cfg(feature = "ssr")]
mod shell;

mod auth;
mod experiments;
mod gateway;
mod settings;
mod tasks;
mod workbench;

#[cfg(feature = "ssr")]
pub use api::register_server_functions;
pub use api::{Engine, call};
pub use routes::App;
#[cfg(feature = "ssr")]
pub use shell::shell;
