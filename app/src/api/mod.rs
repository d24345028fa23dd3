//! How pages reach the engine.

mod server_function;

#[cfg(feature = "ssr")]
pub use server_function::register_server_functions;
pub use server_function::{Engine, call};
