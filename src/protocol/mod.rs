//! Chat Completions, Responses and Messages: parsing, translating and streaming, without I/O.
//!
//! Each protocol has a reader and a writer, which meet in one neutral form: `Request` on the way out,
//! and `Reply` on the way back. When both sides speak one protocol, bytes are forwarded instead.

mod chat;
mod content;
mod draft;
mod emitter;
mod error;
mod fields;
mod history;
mod incoming;
mod lenient;
mod messages;
mod notes;
mod prepare;
mod relay;
mod repeat;
mod reply;
mod request;
mod responses;
mod signature;
mod size;
mod splice;
mod sse;
mod strings;
mod target;
mod transcript;
mod usage;

#[cfg(test)]
mod tests;

use assay_model::conversation::Protocol;

pub use emitter::{write_stream, write_stream_error};
pub use error::{Fault, NO_CONNECTION, ProviderError, TIMEOUT, write_error};
pub use incoming::{Incoming, OfferedTools};
pub use prepare::{Outgoing, USAGE_NOTE, portable, prepare, prepare_parsed, prepare_verbatim};
pub use relay::Relay;
pub use reply::{read_embeddings, read_recorded, read_response, write_response};
pub use request::read_messages;
pub use size::InputSize;
pub use sse::{Frame, Framer, frames};
pub use strings::edit_strings;
pub use target::{Dialect, Target};
pub use transcript::{transcript, words};

/// What follows a provider's base URL.
pub fn path(protocol: Protocol) -> &'static str {
    match protocol {
        Protocol::Chat => "/chat/completions",
        Protocol::Responses => "/responses",
        Protocol::Messages => "/messages",
    }
}
