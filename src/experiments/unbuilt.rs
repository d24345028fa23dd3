use crate::Context;
use assay_model::{Error, Result, experiments::*};
macro_rules! unbuilt { ($($name:ident $input:ty => $output:ty;)+) => {$(pub async fn $name(_: &Context, _: $input) -> Result<$output> { Err(Error::internal("UNBUILT")) })+}; }
unbuilt! {
list_edits ListEdits => Vec<EditSummary>; group_edits GroupEdits => Candidate; get_discussion GetDiscussion => Discussion; get_activity GetActivity => Activity;
create_draft CreateDraft => SavedDraft; update_draft UpdateDraft => (); delete_draft DeleteDraft => (); finish_review FinishReview => Review; delete_review DeleteReview => ();
get_handoff GetHandoff => Handoff; create_reply CreateReply => ReviewReply; delete_reply DeleteReply => (); resolve_thread ResolveThread => (); get_agent GetAgent => AgentState;
dispatch_review DispatchReview => Dispatch; get_dispatch_output GetDispatchOutput => DispatchOutput;
}
