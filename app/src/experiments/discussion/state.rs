//! What the review page knows of its discussion. Kept here, it outlives every refresh of a diff or a thread.

use assay_model::{
    CommentId, Error, ErrorKind, ExperimentId, Operation, ReviewId, ThreadId,
    experiments::{
        Activity, Anchor, Artifact, CandidateRef, Comment, Discussion, GetDiff, GetDiscussion, ReviewKind,
        ScenarioRef, ShownRuns, Thread,
    },
};
use leptos::{html, prelude::*};
use web_sys::{ScrollIntoViewOptions, ScrollLogicalPosition};

use super::writing::{Writing, Writings};
use crate::{
    api::{Query, Task, call},
    browser::{Memory, run_while_shown},
    experiments::frame::use_opened,
    location::{Address, use_parameter},
};

/// Names one of an experiment's diffs.
pub type Subject = (CandidateRef, ScenarioRef, Artifact);

#[derive(Clone, Copy)]
pub struct Reviewing {
    /// The last answer that was not an error.
    pub(super) discussion: RwSignal<Discussion>,
    pub(super) query: Query<Discussion>,
    pub(super) writings: Writings,
    /// Where the composer is open.
    pub(super) composing: RwSignal<Option<Anchor>>,
    /// How many composers are on show: none while its diff is not.
    pub(super) composers: RwSignal<u32>,
    /// The draft that the next choice of lines moves, and the task that does it.
    pub(super) moving: RwSignal<Option<(ThreadId, CommentId)>>,
    pub(super) move_task: Task,
    pub(super) finishing: RwSignal<bool>,
    pub(super) kind: RwSignal<ReviewKind>,
    pub(super) copying: RwSignal<Option<ReviewId>>,
    /// With the error of an attempt that was made as the review was finished.
    pub(super) sending: RwSignal<Option<(ReviewId, Option<Error>)>>,
    /// What to scroll to as soon as it is on show.
    pub(super) sought: RwSignal<Option<Target>>,
    /// Keeps the page on its candidate and scenario.
    pub(super) pin: Callback<()>,
    experiment: Memo<Option<ExperimentId>>,
    held: Memo<Option<(Subject, ShownRuns)>>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Target {
    Thread(ThreadId),
    Review(ReviewId),
}

pub fn provide_reviewing(pin: Callback<()>) -> Reviewing {
    let (opened, linked) = (use_opened(), use_parameter::<ThreadId>("thread"));
    let version = Memo::new(move |_| opened.activity.get().map(|activity| activity.discussion));
    let composing = RwSignal::new(None::<Anchor>);
    let reviewing = Reviewing {
        discussion: RwSignal::new(no_discussion()),
        query: Query::optional(move || {
            Ok(version.get().and(opened.id.get()).map(|experiment| GetDiscussion { experiment }))
        }),
        writings: Writings::new(),
        composing,
        composers: RwSignal::new(0),
        moving: RwSignal::new(None),
        move_task: Task::new(),
        finishing: RwSignal::new(false),
        kind: RwSignal::new(ReviewKind::Comment),
        copying: RwSignal::new(None),
        sending: RwSignal::new(None),
        sought: RwSignal::new(None),
        pin,
        experiment: opened.id,
        held: Memo::new(move |_| composing.get().and_then(|anchor| Some((subject(anchor), anchor.runs?)))),
    };
    Effect::new(move || {
        opened.id.track();
        reviewing.discussion.set(no_discussion());
        composing.set(
            Memory::Tab
                .recall(&reviewing.writings.key("place"))
                .and_then(|kept| serde_json::from_str(&kept).ok()),
        );
    });
    Effect::new(move || reviewing.query.get().map_or((), |latest| reviewing.discussion.set(latest)));
    Effect::new(move || reviewing.sought.set(linked.get().map(Target::Thread)));
    Effect::new(move || reviewing.release_deleted_runs(opened.activity).unwrap_or_default());
    provide_context(reviewing);
    reviewing
}

pub fn use_reviewing() -> Reviewing {
    expect_context()
}

impl Reviewing {
    /// The runs that the composer was opened on, which a newer replay must not take from under it.
    pub fn held_runs(self, wanted: Subject) -> Option<ShownRuns> {
        let held = wanted.2.is_outcome().then(|| self.held.get()).flatten();
        held.filter(|(subject, _)| *subject == wanted).map(|(_, runs)| runs)
    }

    /// Held runs may be deleted. The composer then closes, and keeps its text.
    fn release_deleted_runs(self, activity: Signal<Option<Activity>>) -> Option<()> {
        let (((candidate, scenario, artifact), runs), _) = (self.held.get()?, activity.get()?);
        let experiment = self.experiment.get()?;
        let held = GetDiff { experiment, candidate, scenario: Some(scenario), artifact, runs: Some(runs) };
        run_while_shown(async move {
            if call(held).await.is_err_and(|error| error.kind == ErrorKind::NotFound) {
                self.compose_at(None);
            }
        });
        Some(())
    }

    pub(super) fn compose_at(self, anchor: Option<Anchor>) {
        let kept = anchor.and_then(|anchor| serde_json::to_string(&anchor).ok());
        Memory::Tab.remember(&self.writings.key("place"), &kept.unwrap_or_default());
        self.composing.set(anchor);
    }

    /// The composer's text, which follows it from line to line.
    pub(super) fn new_comment(self) -> Writing {
        self.writings.get("comment")
    }

    pub(super) fn edit_of(self, draft: CommentId) -> Writing {
        self.writings.get(&format!("draft.{draft}"))
    }

    pub(super) fn experiment(self) -> assay_model::Result<ExperimentId> {
        self.experiment.get_untracked().ok_or_else(|| Error::not_found("this experiment"))
    }

    /// Changes the discussion, and shows the result without waiting for the next poll.
    pub(super) fn change(self, task: Task, operation: impl Operation) {
        task.run(operation, move |_| self.query.reload());
    }

    pub(super) fn threads<T>(self, pick: impl FnMut(&Thread) -> Option<T>) -> Vec<T> {
        self.discussion.read().threads.iter().filter_map(pick).collect()
    }

    /// Each with its thread.
    pub(super) fn comments(self, is_wanted: impl Fn(&Comment) -> bool) -> Vec<(Thread, Comment)> {
        let discussion = self.discussion.read();
        let all =
            discussion.threads.iter().flat_map(|thread| thread.comments.iter().map(move |one| (thread, one)));
        all.filter(|(_, one)| is_wanted(one)).map(|(thread, one)| (thread.clone(), one.clone())).collect()
    }

    /// Scrolls to `element` whenever `target` is sought, after `reveal` has opened it.
    pub(super) fn answer_to(
        self,
        target: Target,
        element: NodeRef<html::Article>,
        reveal: impl Fn() + 'static,
    ) {
        Effect::new(move || {
            if let Some(element) = element.get().filter(|_| self.sought.get() == Some(target)) {
                self.sought.set(None);
                reveal();
                request_animation_frame(move || {
                    let options = ScrollIntoViewOptions::new();
                    options.set_block(ScrollLogicalPosition::Center);
                    element.scroll_into_view_with_scroll_into_view_options(&options);
                    element.focus().ok();
                });
            }
        });
    }
}

/// The address of an anchor's diff. What that does not depend on stays as it is.
pub fn link_to(address: Address, anchor: Anchor, thread: Option<ThreadId>) -> String {
    let Anchor { candidate, scenario, artifact, .. } = anchor;
    let mut changes = vec![("artifact", artifact.to_string()), ("thread", crate::format::or_empty(thread))];
    changes.extend(artifact.depends_on_candidate().then(|| ("candidate", candidate.to_string())));
    changes.extend(artifact.depends_on_scenario().then(|| ("scenario", scenario.to_string())));
    address.with(&Vec::from_iter(changes.iter().map(|(name, value)| (*name, value.as_str()))))
}

pub fn subject(anchor: Anchor) -> Subject {
    (anchor.candidate, anchor.scenario, anchor.artifact)
}

fn no_discussion() -> Discussion {
    Discussion { threads: Vec::new(), reviews: Vec::new() }
}
