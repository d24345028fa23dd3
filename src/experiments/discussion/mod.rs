//! Reviews of a change: drafts, threads, replies, and the handoff to a coding agent.

mod drafts;
mod handoff;
mod reading;
mod reviews;
mod store;

use assay_model::{Error, ErrorKind, Result, experiments::MAX_COMMENT_BYTES};
use serde_json::Value;

pub use self::{
    drafts::{create_draft, delete_draft, update_draft},
    handoff::{get_handoff, handoff},
    reading::{get_activity, get_discussion},
    reviews::{create_reply, delete_reply, delete_review, finish_review, resolve_thread},
    store::{begin_change, check_review},
};
use crate::{Context, secrets};

/// Whose drafts the caller sees. An API key and the command line have no user, and go by their name.
fn owner(context: &Context) -> String {
    let user = context.viewer.as_ref().and_then(|viewer| viewer.user);
    user.map_or_else(|| format!("name:{}", context.author()), |user| user.to_string())
}

/// Checks a comment, a reply or a summary. `noun` names it, and `field` is where it was typed.
pub fn check_text(text: &str, noun: &str, field: &str) -> Result<()> {
    if text.len() > MAX_COMMENT_BYTES {
        let message = format!("the {noun} is longer than the limit of {} KiB", MAX_COMMENT_BYTES >> 10);
        return Err(Error::new(ErrorKind::TooLarge, message).at(field));
    }
    if text.trim().is_empty() {
        return Err(Error::invalid(format!("the {noun} cannot be empty")).at(field));
    }
    secrets::refuse_credentials(&Value::from(text), &format!("the {noun}")).map_err(|error| error.at(field))
}
