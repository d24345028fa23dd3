//! Task pipelines: tables, the editor, runs and their results, and Find duplicates.

mod duplicates;
mod editor;
mod estimate;
mod fields;
mod links;
mod list;
mod new;
mod pipeline;
mod results;
mod run;
mod tables;

pub use duplicates::DuplicatesPage;
pub use editor::EditPipelinePage;
use leptos::prelude::*;
use leptos_router::components::Outlet;
pub use list::PipelinesPage;
pub use new::NewPipelinePage;
pub use pipeline::PipelinePage;
pub use run::RunPage;
pub use tables::{TablePage, TablesPage};

#[component]
pub fn TasksFrame() -> impl IntoView {
    view! {
        <div class="page tasks">
            <Outlet />
        </div>
    }
    .into_any()
}
