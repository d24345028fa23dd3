//! Users' tables: uploading, connecting, choosing and previewing one.

mod choice;
mod connector;
mod list;
mod page;
mod preview;

pub use choice::{ChosenTable, TableSource, use_table_choice};
pub use list::TablesPage;
pub use page::TablePage;
pub use preview::{Grid, cells};
