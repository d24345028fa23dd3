//! The one server function. Each operation is an instance of it, with plain JSON in and out.

use std::sync::Arc;

use assay_model::{Error, ErrorKind, Operation, Result, operations::Backend};
use leptos::prelude::use_context;
use serde::{Deserialize, Serialize};
use server_fn::{
    codec::JsonEncoding,
    error::{FromServerFnError, ServerFnErrorErr},
};

use super::transport::{decode, encode, post, unreachable_server};

/// The engine, bound to the caller. The server provides it to every page render and server function.
#[derive(Clone)]
pub struct Engine(pub Arc<dyn Backend>);

/// Performs an operation: directly while rendering on the server, and over HTTP in the browser.
pub async fn call<O: Operation>(operation: O) -> Result<O::Output> {
    if cfg!(feature = "ssr") {
        let engine = use_context::<Engine>().ok_or_else(|| Error::internal("no engine was provided"))?;
        operation.dispatch(&*engine.0).await
    } else {
        decode(post(O::PATH, encode(&operation)?).await?.get())
    }
}

/// Makes every operation answer at its path. Call it before building the router.
#[cfg(feature = "ssr")]
pub fn register_server_functions() {
    use assay_model::operations::prelude::*;

    macro_rules! register {
        ($($name:ident $access:ident $input:ident => $output:ty, $summary:literal;)+) => {
            $(server_fn::axum::register_explicit::<Call<$input>>();)+
        };
    }
    assay_model::for_each_operation!(register);
}

/// Sets the HTTP status of the response being made. In the browser there is none.
pub fn set_status(kind: ErrorKind) {
    #[cfg(feature = "ssr")]
    if let (Some(response), Ok(status)) =
        (use_context::<leptos_axum::ResponseOptions>(), kind.http_status().try_into())
    {
        response.set_status(status);
    }
    #[cfg(not(feature = "ssr"))]
    let _ = kind;
}

pub(super) type Protocol = server_fn::Http<server_fn::codec::Json, server_fn::codec::Json>;
#[cfg(feature = "ssr")]
pub(super) type Server = server_fn::axum::AxumServerFnBackend;
#[cfg(not(feature = "ssr"))]
pub(super) type Server = server_fn::mock::BrowserMockServer;

#[cfg(feature = "ssr")]
#[derive(Serialize, Deserialize)]
#[serde(transparent)]
struct Call<O>(O);

#[cfg(feature = "ssr")]
impl<O: Operation> server_fn::ServerFn for Call<O> {
    const PATH: &'static str = O::PATH;

    type Client = server_fn::client::browser::BrowserClient;
    type Server = Server;
    type Protocol = Protocol;
    type Output = O::Output;
    type Error = CallError;
    type InputStreamError = CallError;
    type OutputStreamError = CallError;

    async fn run_body(self) -> Result<O::Output, CallError> {
        call(self.0).await.map_err(CallError::answer)
    }
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(transparent)]
pub(super) struct CallError(pub Error);

impl CallError {
    /// Server functions answer 500 for every error unless told otherwise.
    fn answer(error: Error) -> Self {
        set_status(error.kind);
        Self(error)
    }
}

impl FromServerFnError for CallError {
    type Encoder = JsonEncoding;

    fn from_server_fn_error(cause: ServerFnErrorErr) -> Self {
        Self::answer(match cause {
            ServerFnErrorErr::Deserialization(cause) | ServerFnErrorErr::Args(cause)
                if cfg!(feature = "ssr") =>
            {
                Error::invalid(format!("the request body is not this operation's JSON: {cause}"))
            }
            cause if cfg!(feature = "ssr") => Error::internal(cause),
            _ => unreachable_server(),
        })
    }
}
