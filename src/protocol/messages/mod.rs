//! Anthropic's Messages.

mod block;
mod read_reply;
mod read_request;
mod turns;
mod write_reply;
mod write_request;

pub use read_reply::{StreamReader, read_reply};
pub use read_request::read_request;
pub use write_reply::{StreamWriter, write_reply};
pub use write_request::write_request;
