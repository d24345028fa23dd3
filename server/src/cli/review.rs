//! `assay review`: commenting on a diff, handing the review to an agent, and answering it.

use std::{path::PathBuf, time::Duration};

use assay_core::Context;
use assay_model::{
    CommentId, Error, ExperimentId, JobId, Money, Result, ReviewId, ThreadId,
    operations::{Backend, prelude::*},
};

use super::{
    Exit,
    diff::Choice,
    foreground,
    io::{self, print},
};

#[derive(clap::Subcommand)]
pub enum Command {
    /// List an experiment's reviews and threads, with your drafts
    List { experiment: ExperimentId },
    /// Draft a comment on lines of a diff; `assay diff --text --numbered` shows their numbers
    Comment {
        #[command(flatten)]
        diff: Choice,
        /// A line, or a range such as 4-7
        #[arg(long, value_parser = line_range, required_unless_present = "thread")]
        line: Option<(u32, u32)>,
        /// left (before) or right (after)
        #[arg(long, default_value = "right")]
        side: DiffSide,
        /// Follow this thread up instead
        #[arg(long, value_name = "ID", conflicts_with_all = ["line", "side", "candidate", "scenario", "artifact"])]
        thread: Option<ThreadId>,
        #[command(flatten)]
        text: Text,
    },
    /// Keep a draft on the earlier response, after a replay has changed it
    Keep { draft: CommentId },
    /// Make a review of your drafts
    Finish {
        experiment: ExperimentId,
        /// comment (explanation only) or request-changes
        #[arg(long = "as", value_name = "KIND")]
        kind: ReviewKind,
        #[arg(long, value_name = "TEXT", default_value = "", allow_hyphen_values = true)]
        summary: String,
    },
    /// Print the handoff: the review as text, with the commands that answer it
    Text { experiment: ExperimentId, review: ReviewId },
    /// Reply to a review, or to one of its comments
    Reply {
        experiment: ExperimentId,
        review: ReviewId,
        /// From 0 [default: the review as a whole]
        #[arg(long, value_name = "N")]
        comment_index: Option<u32>,
        /// Mark it as written by a model
        #[arg(long)]
        agent: bool,
        #[command(flatten)]
        text: Text,
    },
    /// Send a review to the configured agent, and wait for it. Ctrl-C cancels
    Dispatch {
        experiment: ExperimentId,
        review: ReviewId,
        /// What the agent's replays may cost together, in dollars [default: 5]
        #[arg(long, value_name = "USD")]
        max_cost: Option<Money>,
    },
    /// Print what a dispatched agent has printed
    Output { dispatch: JobId },
    /// Mark a thread as resolved
    Resolve {
        thread: ThreadId,
        /// Open it again
        #[arg(long)]
        undo: bool,
    },
}

#[derive(clap::Args)]
#[group(required = true, multiple = false)]
pub struct Text {
    /// Markdown
    #[arg(long, allow_hyphen_values = true)]
    text: Option<String>,
    /// A file that holds it, or - for stdin
    #[arg(long, value_name = "FILE")]
    text_file: Option<PathBuf>,
}

impl Command {
    pub(super) async fn run(self, context: &Context) -> Result<Exit> {
        match self {
            Self::List { experiment } => print(&context.get_discussion(GetDiscussion { experiment }).await?),
            Self::Comment { diff, line, side, thread, text } => {
                let (experiment, text) = (diff.experiment, text.read()?);
                let anchor = match line {
                    Some(range) => Some(anchor(&diff.compare(context).await?, side, range)),
                    None => None,
                };
                print(&context.create_draft(CreateDraft { experiment, anchor, thread, text }).await?)
            }
            Self::Keep { draft: id } => {
                context
                    .update_draft(UpdateDraft { id, text: None, anchor: None, keep_snapshot: true })
                    .await?;
                print(&serde_json::json!({"id": id}))
            }
            Self::Finish { experiment, kind, summary } => {
                print(&context.finish_review(FinishReview { experiment, kind, summary }).await?)
            }
            Self::Text { experiment, review } => {
                let handoff = context.get_handoff(GetHandoff { experiment, review }).await?;
                io::print_text(&io::printable(handoff.text.trim_end()))
            }
            Self::Reply { experiment, review, comment_index, agent, text } => print(
                &context
                    .create_reply(CreateReply {
                        experiment,
                        review,
                        comment_index,
                        text: text.read()?,
                        by_agent: agent,
                    })
                    .await?,
            ),
            Self::Dispatch { experiment, review, max_cost } => {
                dispatch(context, DispatchReview { experiment, review, max_cost_usd: max_cost }).await
            }
            Self::Output { dispatch } => {
                let mut text = String::new();
                read_output(context, dispatch, &mut 0, |chunk| text += chunk).await?;
                io::print_text(&io::printable(text.trim_end()))
            }
            Self::Resolve { thread: id, undo } => {
                context.resolve_thread(ResolveThread { id, resolved: !undo }).await?;
                print(&serde_json::json!({"id": id, "resolved": !undo}))
            }
        }
    }
}

impl Text {
    fn read(self) -> Result<String> {
        self.text_file.as_deref().map_or_else(|| Ok(self.text.unwrap_or_default()), io::read)
    }
}

fn anchor(shown: &Comparison, side: DiffSide, (first, last): (u32, u32)) -> Anchor {
    let [first, last] = [first, last].map(|number| LineRef { side, number });
    let Comparison { candidate, scenario, artifact, .. } = *shown;
    Anchor { candidate, scenario, artifact, first, last, runs: shown.runs() }
}

fn line_range(text: &str) -> Result<(u32, u32)> {
    let (first, last) = text.split_once('-').unwrap_or((text, text));
    let range = first.trim().parse().ok().zip(last.trim().parse().ok());
    range.ok_or_else(|| Error::invalid("write a line's number, or a range such as 4-7"))
}

async fn dispatch(context: &Context, input: DispatchReview) -> Result<Exit> {
    let (experiment, stop) = (input.experiment, io::stop_signal()?);
    let id = context.dispatch_review(input).await?.job.id;
    let (mut shown, show) = (0, |chunk: &str| io::tell(chunk.strip_suffix('\n').unwrap_or(chunk)));
    let follow = async {
        loop {
            tokio::time::sleep(Duration::from_millis(100)).await;
            read_output(context, id, &mut shown, show).await?;
        }
    };
    foreground::run(context, id, stop, follow).await?;
    read_output(context, id, &mut shown, show).await?;

    let reviews = context.get_discussion(GetDiscussion { experiment }).await?.reviews;
    let dispatch =
        reviews.into_iter().flat_map(|review| review.dispatches).find(|dispatch| dispatch.job.id == id);
    let dispatch = dispatch.ok_or_else(|| Error::not_found(format_args!("the dispatch {id}")))?;
    io::print_job(&dispatch.job, &dispatch)?;
    dispatch.job.message.iter().for_each(io::tell);
    match dispatch.batches.len() {
        0 => io::tell("The agent ran no replay."),
        _ => io::tell(format_args!("`assay history {experiment}` shows how the agent's replays fared.")),
    }
    Ok(match dispatch.job.state {
        JobState::Completed => Exit::Done,
        JobState::Cancelled => Exit::Cancelled,
        _ => Exit::ExecutionFailed,
    })
}

/// Passes on what has been saved from the chunk `next` onwards.
async fn read_output(context: &Context, id: JobId, next: &mut u32, mut take: impl FnMut(&str)) -> Result<()> {
    loop {
        let output = context.get_dispatch_output(GetDispatchOutput { id, from: *next }).await?;
        if output.chunks.is_empty() {
            return Ok(());
        }
        output.chunks.iter().for_each(|chunk| take(&chunk.text));
        *next = output.next;
    }
}
