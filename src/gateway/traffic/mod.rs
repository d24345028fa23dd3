//! Looking back at traffic: totals over time, and single requests.

mod charts;
mod store;

use assay_model::{
    CallId, Error, Result, Timestamp,
    traffic::{
        DeleteRequestText, GetRequest, GetRequestText, ListRequests, RequestPage, RequestText, ServedRequest,
    },
};
use uuid::Uuid;

use crate::{
    Context,
    calls::Captured,
    json, protocol,
    support::{blocking, page},
};

pub use charts::get_traffic;
pub use store::{delete_expired, key_names};

const PAGE_SIZE: u32 = 50;

pub async fn list_requests(context: &Context, input: ListRequests) -> Result<RequestPage> {
    context.calls.catch_up().await;
    let first = first_id_at(charts::Steps::of(input.filter.window).start);
    let last = input.before.map_or(u128::MAX, |before| before.0.as_u128().saturating_sub(1));
    let rows =
        store::requests(&context.db, first..=CallId(Uuid::from_u128(last)), &input, PAGE_SIZE + 1).await?;
    let (requests, next) = page(rows, PAGE_SIZE, |last| last.id);
    Ok(RequestPage { requests, next })
}

pub async fn get_request(context: &Context, GetRequest { id }: GetRequest) -> Result<ServedRequest> {
    context.calls.catch_up().await;
    let found = store::requests(&context.db, id..=id, &ListRequests::default(), 1).await?.pop();
    found.ok_or_else(|| Error::not_found(format_args!("the request {id}")))
}

pub async fn get_request_text(context: &Context, input: GetRequestText) -> Result<RequestText> {
    let Captured { protocol, request, response, .. } = context.calls.captured(&context.db, input.id).await?;
    blocking(move || {
        let messages = protocol::read_messages(protocol, &json::parse(&request, "the request")?);
        let result = response.map(|response| protocol::read_recorded(protocol, &response)).transpose();
        let error = result.as_ref().err().map(|error| error.message.clone());
        Ok(RequestText { messages, reply: result.ok().flatten(), error })
    })
    .await
}

pub async fn delete_request_text(
    context: &Context,
    DeleteRequestText { id }: DeleteRequestText,
) -> Result<()> {
    context.calls.catch_up().await;
    match store::delete_text(&context.db, id).await? {
        0 => Err(Error::not_found(format_args!("kept text of the request {id}"))),
        _ => context.db.scrub().await,
    }
}

/// An ID starts with the millisecond in which it was made.
fn first_id_at(time: Timestamp) -> CallId {
    CallId(Uuid::from_u128(u128::from(time.0.unsigned_abs()) << 80))
}

fn time_of(id: CallId) -> Timestamp {
    Timestamp((id.0.as_u128() >> 80) as i64)
}
