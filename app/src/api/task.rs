//! Something that a user sets going: whether it is under way, and how it failed.

use assay_model::{Error, ErrorKind, Operation, Result};
use futures::future::LocalBoxFuture;
use leptos::{prelude::*, task::spawn_local};

use super::transport::{Json, decode, encode, post};

#[derive(Clone, Copy)]
pub struct Task {
    pub pending: RwSignal<bool>,
    pub error: RwSignal<Option<Error>>,
    /// Fires when a run fails, so that a form can take the user to the message.
    pub failed: Trigger,
}

type ReadAnswer = Box<dyn FnOnce(&str) -> Result<()>>;
type Finish = Box<dyn FnOnce() -> Result<()>>;

impl Task {
    pub fn new() -> Self {
        Self { pending: RwSignal::new(false), error: RwSignal::new(None), failed: Trigger::new() }
    }

    /// `done` is skipped if the user has left the view in the meantime.
    pub fn run<O: Operation>(self, operation: O, done: impl FnOnce(O::Output) + 'static) {
        self.submit(Ok(operation), done);
    }

    /// Like [`run`](Self::run), for an operation that a form may have failed to read from its fields.
    pub fn submit<O: Operation>(self, operation: Result<O>, done: impl FnOnce(O::Output) + 'static) {
        let body = operation.and_then(|operation| encode(&operation));
        self.send(O::PATH, body, Box::new(move |answer| decode(answer).map(done)));
    }

    /// Like [`run`](Self::run), for work that is not a single operation.
    pub fn spawn<T: 'static>(
        self,
        work: impl Future<Output = Result<T>> + 'static,
        done: impl FnOnce(T) + 'static,
    ) {
        self.start(Box::pin(async move {
            let output = work.await;
            Box::new(move || output.map(done)) as Finish
        }));
    }

    /// Runs `action` whenever a run is refused because what it would change has changed.
    pub fn on_conflict(self, action: impl Fn() + 'static) {
        Effect::new(move || {
            if self.error.try_get().flatten().is_some_and(|error| error.kind == ErrorKind::Conflict) {
                untrack(&action);
            }
        });
    }

    fn send(self, path: &'static str, body: Result<Json>, done: ReadAnswer) {
        self.start(Box::pin(async move {
            let answer = async { post(path, body?).await }.await;
            Box::new(move || done(answer?.get())) as Finish
        }));
    }

    fn start(self, work: LocalBoxFuture<'static, Finish>) {
        if self.pending.get_untracked() {
            return;
        }
        self.pending.set(true);
        self.error.set(None);
        spawn_local(async move {
            let finish = work.await;
            if self.pending.is_disposed() {
                return;
            }
            self.pending.set(false);
            if let Err(error) = untrack(finish) {
                self.error.set(Some(error));
                self.failed.notify();
            }
        });
    }
}
