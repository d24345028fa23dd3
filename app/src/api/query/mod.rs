//! Data that a page reads. It is loaded on the server, sent with the page, and loaded again when its inputs change.
//!
//! Hydration pairs queries by their order of creation. So a page creates its queries first, and never
//! inside a `Loaded`; only what appears after hydration, such as a dialog, may do that.

#[cfg(not(feature = "ssr"))]
mod browser;
#[cfg(feature = "ssr")]
mod server;

use std::{marker::PhantomData, time::Duration};

use assay_model::{Operation, Result, operations::BoxFuture};
use leptos::prelude::{AnyView, Effect, on_cleanup, set_timeout_with_handle};
use serde::de::DeserializeOwned;

#[cfg(not(feature = "ssr"))]
pub use self::browser::Slot;
#[cfg(feature = "ssr")]
pub use self::server::Slot;
use super::{
    call,
    transport::{Json, decode, encode, fetch, post},
};

const POLL_PAUSE: Duration = Duration::from_secs(1);

/// An operation's output as JSON text, or `None` when there was nothing to ask.
///
/// Every query holds this one type, which keeps the WebAssembly small.
pub type Answer = Result<Option<Text>>;

#[derive(Clone, serde::Serialize, serde::Deserialize)]
#[serde(transparent)]
pub struct Text(pub Json);

pub struct Query<T> {
    pub slot: Slot,
    output: PhantomData<fn() -> T>,
}

impl<T: DeserializeOwned + 'static> Query<T> {
    /// Asks again whenever a signal that `operation` reads changes.
    pub fn new<O: Operation<Output = T>>(operation: impl Fn() -> O + Send + Sync + 'static) -> Self {
        Self::optional(move || Ok(Some(operation())))
    }

    /// For inputs that may be missing or invalid.
    pub fn optional<O: Operation<Output = T>>(
        operation: impl Fn() -> Result<Option<O>> + Send + Sync + 'static,
    ) -> Self {
        Self::of(Slot::new(Box::new(move || ask(operation()))))
    }

    /// Asks once `parent` has answered, and again whenever it does.
    pub fn after<P: DeserializeOwned + 'static, O: Operation<Output = T>>(
        parent: Query<P>,
        operation: impl Fn(P) -> Option<O> + Send + Sync + 'static,
    ) -> Self {
        let follow = move |answer: Option<Answer>| ask(Ok(answer.and_then(output).and_then(&operation)));
        Self::of(parent.slot.then(Box::new(follow)))
    }

    /// Reads JSON from a route that is not an operation. Only for what appears after hydration.
    pub fn fetch(path: impl Fn() -> Option<String> + Send + Sync + 'static) -> Self {
        Self::of(Slot::new(Box::new(move || ask_route(path()))))
    }

    /// The latest output, for effects and event handlers. Views use `Loaded`.
    pub fn get(self) -> Option<T> {
        output(self.slot.latest()?)
    }

    pub fn reload(self) {
        self.slot.reload();
    }

    /// Asks again, after a pause, for as long as `is_active` holds of the answer.
    pub fn poll_while(self, is_active: fn(&T) -> bool) {
        Effect::new(move || {
            if self.get().as_ref().is_some_and(is_active)
                && let Ok(timer) = set_timeout_with_handle(move || self.reload(), POLL_PAUSE)
            {
                on_cleanup(move || timer.clear());
            }
        });
    }

    fn of(slot: Slot) -> Self {
        Self { slot, output: PhantomData }
    }
}

type Source = Box<dyn Fn() -> BoxFuture<'static, Answer> + Send + Sync>;
/// Asks on the strength of another query's answer, if it has one yet.
type Follow = Box<dyn Fn(Option<Answer>) -> BoxFuture<'static, Answer> + Send + Sync>;
type Show = Box<dyn Fn(Answer) -> AnyView + Send>;

fn ask<O: Operation>(operation: Result<Option<O>>) -> BoxFuture<'static, Answer> {
    match operation {
        Ok(Some(operation)) if cfg!(feature = "ssr") => {
            Box::pin(async move { Ok(Some(Text(encode(&call(operation).await?)?))) })
        }
        Ok(Some(operation)) => ask_server(O::PATH, encode(&operation).map(Some)),
        Ok(None) => ask_server(O::PATH, Ok(None)),
        Err(error) => ask_server(O::PATH, Err(error)),
    }
}

fn ask_server(path: &'static str, body: Result<Option<Json>>) -> BoxFuture<'static, Answer> {
    Box::pin(async move {
        let Some(body) = body? else { return Ok(None) };
        Ok(Some(Text(post(path, body).await?)))
    })
}

fn ask_route(path: Option<String>) -> BoxFuture<'static, Answer> {
    Box::pin(async move {
        let Some(path) = path else { return Ok(None) };
        Ok(Some(Text(fetch(path).await?)))
    })
}

fn output<T: DeserializeOwned>(answer: Answer) -> Option<T> {
    decode(answer.ok()??.0.get()).ok()
}

impl PartialEq for Text {
    fn eq(&self, other: &Self) -> bool {
        self.0.get() == other.0.get()
    }
}

impl<T> Copy for Query<T> {}

impl<T> Clone for Query<T> {
    fn clone(&self) -> Self {
        *self
    }
}
