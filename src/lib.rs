//! Assay's engine. It knows neither Leptos nor axum; `docs/architecture.md` is the map.

pub mod diff;
pub mod experiments;
pub mod json;
pub mod judging;
pub mod protocol;
pub mod secrets;
