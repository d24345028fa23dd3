//! Assay's engine. It knows neither Leptos nor axum; `docs/architecture.md` is the map.

pub mod auth;
pub mod calls;
pub mod db;
pub mod diff;
pub mod jobs;
pub mod json;
pub mod judging;
pub mod markdown;
pub mod protocol;
pub mod routing;
mod sampling;
pub mod script;
pub mod secrets;
pub mod stats;
pub mod support;
pub mod tables;

pub mod experiments;
pub mod gateway;
pub mod lab;
pub mod league;
pub mod tasks;

mod cache;
mod context;
mod engine;
mod mandate;
mod wiring;

pub use context::{Channel, Context, SessionChange};
pub use engine::{Config, Engine};
pub use mandate::{Assignment, Mandate};
pub use wiring::keep_up;
