//! Between a semantic operator and its model: hands go out as calls, and come back as saved judgments.

mod asking;
mod dealer;
mod form;
mod reading;
mod units;

use std::sync::Arc;

use assay_model::{Result, providers::ModelRef};

use super::graph::Task;
use crate::{
    Engine,
    calls::catalog::{Route, SIMULATOR},
    support::sha256,
};

pub use asking::{Asker, chat_request};
pub use dealer::{Dealer, Played};
pub use form::{Form, object};
pub use reading::{json_in, vector};
pub use units::Units;

/// Gemini takes 100 texts at a time, and OpenAI 2,048.
pub const EMBEDDING_HAND: usize = 64;
/// Long rows make smaller hands, so that one fits a small context window.
const USUAL_HAND_BYTES: usize = 24_000;

/// Who is asked, and how.
pub struct Setting {
    pub route: Arc<Route>,
    pub form: Form,
    pub system: String,
    /// Judgments with the same digest here are compatible.
    pub context: String,
}

impl Setting {
    pub async fn new(engine: &Engine, model: &ModelRef, form: Form, prompt: &str) -> Result<Self> {
        let route = engine.calls.catalog.route(model).await?;
        let system = format!("{}\n\n{}", prompt.trim(), form.instructions());
        // The built-in simulator has a new port in every process.
        let address = if model.provider == SIMULATOR { "" } else { &route.endpoint.base_url };
        let context = sha256(format!("{model}\n{address}\n{system}"));
        Ok(Self { route, form, system, context })
    }
}

pub fn hand_size(task: &Task, row_bytes: usize) -> usize {
    task.whole("hand_size").min((USUAL_HAND_BYTES / row_bytes.max(1)).max(2))
}
