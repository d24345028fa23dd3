//! OpenAI's Chat Completions, with the extensions of the providers that imitate it.

mod completion;
mod message;
mod read_reply;
mod read_request;
mod reasoning;
mod write_reply;
mod write_request;

pub use read_reply::{StreamReader, read_reply};
pub use read_request::read_request;
pub use reasoning::{move_call_signatures_to_details, read_thought_signature};
pub use write_reply::{StreamWriter, write_reply};
pub use write_request::{complete_tool_turn, note_ignored_tool_choice, write_request};
