//! The browser's side of a call. It moves JSON text, so that it is compiled once and not once per operation.

use assay_model::{Error, ErrorKind, Result};
use futures::{FutureExt, future::RemoteHandle};
use gloo_net::http::Request;
use leptos::task::spawn_local;
use serde::{Serialize, de::DeserializeOwned};
use serde_json::value::RawValue;
use server_fn::client::browser::BrowserClient;
use web_sys::FormData;

use super::server_function::{CallError, Protocol, Server};
use crate::location::leave_for_sign_in;

pub type Json = Box<RawValue>;

pub fn encode(value: &impl Serialize) -> Result<Json> {
    serde_json::value::to_raw_value(value).map_err(Error::internal)
}

pub fn decode<T: DeserializeOwned>(json: &str) -> Result<T> {
    serde_json::from_str(json).map_err(unreadable_answer)
}

/// Calls the server function at `path`.
pub async fn post(path: &'static str, body: Json) -> Result<Json> {
    let answer = <Protocol as server_fn::Protocol<Json, Json, BrowserClient, Server, CallError>>::run_client(
        path, body,
    );
    answer.await.map_err(|CallError(error)| noticing_sign_out(error))
}

/// Sends files to an upload route.
pub async fn upload<T: DeserializeOwned>(path: &str, parts: FormData) -> Result<T> {
    decode(send(Request::post(path).body(parts)).await?.get())
}

/// Gets JSON from a route. The browser's own future is not `Send`, so it runs as a task.
pub fn fetch(path: String) -> RemoteHandle<Result<Json>> {
    let (work, answer) = send(Request::get(&path).build()).remote_handle();
    spawn_local(work);
    answer
}

/// What the browser reports when no answer came, or one that is not Assay's.
pub fn unreachable_server() -> Error {
    Error::upstream("Assay could not be reached; check that it is running, and try again")
}

async fn send(request: Result<Request, gloo_net::Error>) -> Result<Json> {
    let response = request.map_err(Error::internal)?.send().await.map_err(|_| unreachable_server())?;
    let text = response.text().await.map_err(|_| unreachable_server())?;
    if response.ok() {
        RawValue::from_string(text).map_err(unreadable_answer)
    } else {
        Err(noticing_sign_out(decode(&text)?))
    }
}

fn unreadable_answer(cause: serde_json::Error) -> Error {
    Error::upstream(format!("the server's answer could not be read ({cause}); reload the page"))
}

/// An error that names a field is a wrong password in a form, not the end of the session.
fn noticing_sign_out(error: Error) -> Error {
    if error.kind == ErrorKind::Unauthenticated && error.field.is_none() {
        leave_for_sign_in();
    }
    error
}
