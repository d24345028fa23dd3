//! A query on the server: a future that the page's own task polls.
//!
//! `Resource` and `Transition` each spawn a task, and a memo that two threads read at once can panic,
//! which leaves the page waiting for good. So the server uses neither, and writes what they hydrate from.

use std::{
    future::poll_fn,
    sync::{Arc, Mutex, PoisonError},
    task::Poll,
};

use assay_model::operations::BoxFuture;
use futures::{FutureExt, future::Shared};
use leptos::{prelude::*, reactive::computed::ScopedFuture, tachys::reactive_graph::OwnedView};

use super::{Answer, Follow, Show, Source};
use crate::api::Engine;

#[derive(Clone, Copy)]
pub struct Slot(StoredValue<Question>);

type Question = Shared<BoxFuture<'static, Answer>>;

impl Engine {
    /// Called once, before a page renders.
    pub fn provide_to_page(self) {
        provide_context(self);
        provide_context(Unanswered::default());
    }
}

impl Slot {
    pub(super) fn new(source: Source) -> Self {
        Self::asking(Box::pin(async move { source().await }))
    }

    pub(super) fn then(self, follow: Follow) -> Self {
        let parent = self.0.get_value();
        Self::asking(Box::pin(async move { follow(Some(parent.await)).await }))
    }

    pub(super) fn latest(self) -> Option<Answer> {
        self.0.read_value().peek().cloned()
    }

    /// A page renders once.
    pub(super) fn reload(self) {}

    /// It waits for every query of the page, so `show` may read any of them.
    pub fn view(self, show: Show) -> AnyView {
        // The browser's `Transition` takes a number from the sequence that pairs queries.
        if let Some(page) = Owner::current_shared_context() {
            page.next_id();
        }
        let unanswered = use_context::<Unanswered>().unwrap_or_default();
        let content = async move {
            unanswered.finish().await;
            OwnedView::new(self.latest().map(show))
        };
        Owner::new().with(|| OwnedView::new(Suspend::new(content))).into_any()
    }

    fn asking(answer: BoxFuture<'static, Answer>) -> Self {
        let question = ScopedFuture::new_untracked(answer).boxed().shared();
        if let (Some(page), Some(unanswered)) = (Owner::current_shared_context(), use_context::<Unanswered>())
        {
            unanswered.with(|questions| questions.push(question.clone()));
            let json = question.clone().map(|answer| serde_json::to_string(&answer).unwrap_or_default());
            page.write_async(page.next_id(), Box::pin(json));
        }
        Self(StoredValue::new(question))
    }
}

#[derive(Clone, Default)]
struct Unanswered(Arc<Mutex<Vec<Question>>>);

impl Unanswered {
    /// Polls them all: one left aside could hold the database connection that another waits for.
    fn finish(self) -> impl Future<Output = ()> {
        poll_fn(move |task| {
            self.with(|questions| {
                questions.retain_mut(|question| question.poll_unpin(task).is_pending());
                if questions.is_empty() { Poll::Ready(()) } else { Poll::Pending }
            })
        })
    }

    fn with<T>(&self, action: impl FnOnce(&mut Vec<Question>) -> T) -> T {
        action(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner))
    }
}
