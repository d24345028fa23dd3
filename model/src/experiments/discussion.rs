//! Reviews of a change: threads on the lines of its diffs, and the replies to them.

use super::{Artifact, CandidateRef, Comparison, Dispatch, ScenarioRef, ShownRuns};
use crate::{CommentId, ExperimentId, ReplyId, ReviewId, ThreadId, Timestamp};

/// The longest comment, summary or reply, in bytes.
pub const MAX_COMMENT_BYTES: usize = 64 << 10;
/// The most rows of a diff that one comment covers.
pub const MAX_COMMENT_ROWS: usize = 200;
pub const MAX_REVIEW_COMMENTS: usize = 200;

keywords! {
    pub enum ReviewKind as "kind of review" {
        /// Asks for an explanation. An agent that it is sent to cannot add candidates or replay.
        Comment = "comment", "Comment";
        /// Allows new candidates, scenarios and replays in this experiment.
        RequestChanges = "request-changes", "Request changes";
    }
}

keywords! {
    pub enum DiffSide as "side" {
        Left = "left", "Before";
        Right = "right", "After";
    }
}

records! {
    /// Text as it was written, and as HTML that is safe to insert in a page.
    pub struct Markdown {
        pub text: String,
        pub html: String,
    }

    /// A line of a diff, by its number on one side. The grouped and the plain view share these numbers.
    #[derive(Copy, Eq, Hash)]
    #[serde(deny_unknown_fields)]
    pub struct LineRef {
        pub side: DiffSide,
        pub number: u32,
    }

    /// Where a comment is: one of the review page's diffs, and a range of its lines.
    #[derive(Copy)]
    #[serde(deny_unknown_fields)]
    pub struct Anchor {
        #[serde(default)]
        pub candidate: CandidateRef,
        #[serde(default)]
        pub scenario: ScenarioRef,
        #[serde(default)]
        pub artifact: Artifact,
        pub first: LineRef,
        /// The same as `first` for one line.
        pub last: LineRef,
        /// For responses and checks: the `runs` of the comparison that was read. The latest unless set.
        pub runs: Option<ShownRuns>,
    }

    /// What a thread is about, as it was when the thread began. It never changes.
    pub struct Snapshot {
        pub anchor: Anchor,
        pub candidate_label: String,
        pub scenario_label: String,
        /// The place in words: `System message`. Empty in a response.
        pub place: String,
        /// The JSON Pointer of the first line's value. Empty in a response.
        pub pointer: String,
        /// The lines of the range on each side.
        pub before: String,
        pub after: String,
        /// The comparison's `digest`.
        pub digest: String,
    }

    pub struct Thread {
        pub id: ThreadId,
        pub snapshot: Snapshot,
        pub resolved: bool,
        /// Oldest first. All but the first are follow-ups. The caller's drafts come last.
        pub comments: Vec<Comment>,
    }

    pub struct Comment {
        pub id: CommentId,
        /// `None` for a draft, which only its author sees.
        pub review: Option<ReviewId>,
        /// Its place in its review, from 0.
        pub index: u32,
        pub body: Markdown,
        /// A draft on a response that has since changed. It must be moved, kept or deleted first.
        pub needs_reconciling: bool,
        pub replies: Vec<ReviewReply>,
        pub created_by: String,
        pub created_at: Timestamp,
    }

    pub struct ReviewReply {
        pub id: ReplyId,
        pub body: Markdown,
        /// Written by a model.
        pub by_agent: bool,
        pub created_by: String,
        pub created_at: Timestamp,
    }

    /// A finished review. Its comments are in their threads.
    pub struct Review {
        pub id: ReviewId,
        pub experiment: ExperimentId,
        pub kind: ReviewKind,
        pub summary: Markdown,
        pub comments: u32,
        /// Replies to the review as a whole.
        pub replies: Vec<ReviewReply>,
        /// Each time that it was sent to the agent, oldest first.
        pub dispatches: Vec<Dispatch>,
        pub created_by: String,
        pub created_at: Timestamp,
    }

    pub struct Discussion {
        /// Oldest first, here and in `reviews`.
        pub threads: Vec<Thread>,
        pub reviews: Vec<Review>,
    }

    pub struct SavedDraft {
        pub id: CommentId,
        pub thread: ThreadId,
    }

    pub struct Handoff {
        /// Markdown for a conversation with a coding agent: the review, and the commands that answer it.
        pub text: String,
    }

    /// Cheap to ask for. Each value is opaque, and differs whenever the answer that it names would.
    pub struct Activity {
        /// `get_experiment` and `list_batches`, but for the progress of a running batch.
        pub experiment: String,
        /// `get_discussion`.
        pub discussion: String,
        /// A replay or an agent is at work.
        pub is_busy: bool,
    }
}

inputs! {
    pub struct GetDiscussion {
        pub experiment: ExperimentId,
    }

    pub struct GetActivity {
        pub experiment: ExperimentId,
    }

    /// Give `anchor` to begin a thread, or `thread` to follow one up.
    pub struct CreateDraft {
        pub experiment: ExperimentId,
        pub anchor: Option<Anchor>,
        pub thread: Option<ThreadId>,
        pub text: String,
    }

    /// Changes what is given. `anchor` and `keep_snapshot` are the two ways to reconcile a draft.
    pub struct UpdateDraft {
        pub id: CommentId,
        pub text: Option<String>,
        /// Moves a draft that begins a thread, and takes its snapshot anew.
        pub anchor: Option<Anchor>,
        /// Says that the comment is about the earlier response.
        #[serde(default)]
        pub keep_snapshot: bool,
    }

    pub struct DeleteDraft {
        pub id: CommentId,
    }

    /// Makes a review of the caller's drafts. It needs a draft or a summary.
    pub struct FinishReview {
        pub experiment: ExperimentId,
        pub kind: ReviewKind,
        #[serde(default)]
        pub summary: String,
    }

    /// Deletes its comments, their replies and its dispatches.
    pub struct DeleteReview {
        pub id: ReviewId,
    }

    pub struct GetHandoff {
        pub experiment: ExperimentId,
        pub review: ReviewId,
    }

    pub struct CreateReply {
        pub experiment: ExperimentId,
        pub review: ReviewId,
        /// The comment's place in the review, from 0. Without it, the reply is to the whole review.
        pub comment_index: Option<u32>,
        /// Markdown.
        pub text: String,
        /// Says that a model wrote it. A dispatched agent and MCP need not.
        #[serde(default)]
        pub by_agent: bool,
    }

    pub struct DeleteReply {
        pub id: ReplyId,
    }

    pub struct ResolveThread {
        pub id: ThreadId,
        pub resolved: bool,
    }
}

impl Snapshot {
    /// Whether it is about this diff, be its text current or not.
    pub fn is_about(&self, comparison: &Comparison) -> bool {
        let Anchor { candidate, scenario, artifact, .. } = self.anchor;
        artifact == comparison.artifact
            && (candidate == comparison.candidate || !artifact.depends_on_candidate())
            && (scenario == comparison.scenario || !artifact.depends_on_scenario())
    }

    /// Whether its line numbers hold in this diff.
    pub fn is_on(&self, comparison: &Comparison) -> bool {
        self.is_about(comparison) && self.digest == comparison.digest
    }
}

impl Anchor {
    /// `line 4 after`, `lines 4 to 6 before`, or `line 4 before to line 6 after`.
    pub fn lines(&self) -> String {
        let side = |line: LineRef| crate::Keyword::label(line.side).to_lowercase();
        let (first, last) = (self.first.number, self.last.number);
        match (side(self.first), side(self.last)) {
            (one, other) if one != other => format!("line {first} {one} to line {last} {other}"),
            (side, _) if first == last => format!("line {first} {side}"),
            (side, _) => format!("lines {first} to {last} {side}"),
        }
    }
}
