//! Threads on the review page's diffs, the reviews that they make up, and handing those to an agent.
//!
//! All of it is built after hydration, since it rests on what the browser has kept of unsaved text.

mod board;
mod comment;
mod composer;
mod dispatch;
mod elsewhere;
mod finish;
mod handoff;
mod reviews;
mod state;
mod thread;
mod writing;

pub use board::{Board, Place};
pub use composer::UnsavedNotice;
pub use elsewhere::Elsewhere;
pub use finish::FinishButton;
pub use reviews::Reviews;
pub use state::provide_reviewing;
pub use thread::Snippets;
