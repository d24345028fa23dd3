//! A lab's trial, which runs for as long as its stream is open.

use assay_model::{LabId, lab::TrialEvent};
use futures::{StreamExt, stream::select};
use gloo_net::eventsource::futures::EventSource;

use super::decode;

/// `None` if the stream broke before the trial's end. Dropping the future cancels the call.
pub async fn run_trial(id: LabId, label: &str, mut on_event: impl FnMut(TrialEvent)) -> Option<()> {
    let mut source = EventSource::new(&format!("/events/labs/{id}/{label}")).ok()?;
    // A subscription hides the errors after which the browser would reconnect, so they get their own.
    let mut events = select(source.subscribe("message").ok()?, source.subscribe("error").ok()?);
    loop {
        let (_, event) = events.next().await?.ok()?;
        let event: TrialEvent = decode(&event.data().as_string()?).ok()?;
        let is_over = event.state.is_over();
        on_event(event);
        if is_over {
            return Some(());
        }
    }
}
