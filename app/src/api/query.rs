//! Data that a page reads. It is loaded on the server, sent with the page, and loaded again when its inputs change.
//!
//! Hydration pairs queries by their order of creation. So a page creates its queries first, and never
//! inside a `Loaded`; only what appears after hydration, such as a dialog, may do that.

use std::{marker::PhantomData, sync::Arc};

use assay_model::{Operation, Result, operations::BoxFuture};
use futures::{FutureExt, future::Shared};
use leptos::prelude::*;
use serde::de::DeserializeOwned;

use super::{
    call,
    transport::{Json, decode, encode, post},
};

/// An operation's output as JSON text, or `None` when there was nothing to ask.
///
/// Every query holds this one type, which keeps the WebAssembly small.
pub type Answer = Result<Option<Text>>;

#[derive(Clone, serde::Serialize, serde::Deserialize)]
#[serde(transparent)]
pub struct Text(pub Json);

pub struct Query<T> {
    pub resource: Resource<Answer>,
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
        Self::from_source(Box::new(move || ask(operation())))
    }

    /// Asks once `parent` has answered, and again whenever it does.
    pub fn after<P: DeserializeOwned + 'static, O: Operation<Output = T>>(
        parent: Query<P>,
        operation: impl Fn(P) -> Option<O> + Send + Sync + 'static,
    ) -> Self {
        if !cfg!(feature = "ssr") {
            return Self::optional(move || Ok(parent.get().and_then(&operation)));
        }
        // The server renders once, so it waits for the parent where the browser would react to it.
        let operation = Arc::new(operation);
        Self::from_source(Box::new(move || {
            let operation = operation.clone();
            Box::pin(async move {
                let answer = parent.resource.await;
                ask(Ok(untrack(|| output(answer).and_then(&*operation)))).await
            })
        }))
    }

    /// The latest output, for effects and event handlers. Views use `Loaded`.
    pub fn get(self) -> Option<T> {
        output(self.resource.get()?)
    }

    pub fn reload(self) {
        if !self.resource.is_disposed() {
            self.resource.refetch();
        }
    }

    fn from_source(source: Source) -> Self {
        Self { resource: resource(source), output: PhantomData }
    }
}

type Source = Box<dyn Fn() -> BoxFuture<'static, Answer> + Send + Sync>;

/// A question that has not been sent yet. No two are equal, so each new one is sent.
#[derive(Clone)]
struct Question(Shared<BoxFuture<'static, Answer>>);

fn resource(source: Source) -> Resource<Answer> {
    Resource::new(move || Question(source().shared()), |question| question.0)
}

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

fn output<T: DeserializeOwned>(answer: Answer) -> Option<T> {
    decode(answer.ok()??.0.get()).ok()
}

impl PartialEq for Question {
    fn eq(&self, _: &Self) -> bool {
        false
    }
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
