//! OpenAI's Responses.

mod item;
mod read_reply;
mod request;
mod tools;
mod write_reply;

pub use read_reply::{StreamReader, read_reply};
pub use request::{read_request, write_request};
pub use tools::{StandIns, flat_name, flattened};
pub use write_reply::{StreamWriter, write_reply};
