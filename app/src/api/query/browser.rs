//! A query in the browser: a resource, which starts from the server's answer and follows its inputs.

use assay_model::operations::BoxFuture;
use futures::{FutureExt, future::Shared};
use leptos::prelude::*;

use super::{Answer, Follow, Show, Source};

#[derive(Clone, Copy)]
pub struct Slot(Resource<Answer>);

impl Slot {
    pub(super) fn new(source: Source) -> Self {
        Self(Resource::new(move || Question(source().shared()), |question| question.0))
    }

    pub(super) fn then(self, follow: Follow) -> Self {
        Self::new(Box::new(move || follow(self.latest())))
    }

    pub(super) fn latest(self) -> Option<Answer> {
        // The resource itself warns of every read outside `Suspense`, even a dialog's after hydration.
        (*self.0).get()
    }

    pub(super) fn reload(self) {
        if !self.0.is_disposed() {
            self.0.refetch();
        }
    }

    pub fn view(self, show: Show) -> AnyView {
        view! {
            <Transition fallback=|| {
                view! { <p class="loading">"Loading…"</p> }
            }>
                {
                    let changed = Memo::new(move |_| self.latest());
                    move || {
                        let answer = changed.get();
                        untrack(|| answer.map(&show)).into_any()
                    }
                }
            </Transition>
        }
        .into_any()
    }
}

/// A question that has not been sent yet. No two are equal, so each new one is sent.
#[derive(Clone)]
struct Question(Shared<BoxFuture<'static, Answer>>);

impl PartialEq for Question {
    fn eq(&self, _: &Self) -> bool {
        false
    }
}
