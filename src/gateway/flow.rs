//! A request's end, at once or after its stream has flowed to the client.

use std::time::Duration;

use bytes::Bytes;

use super::text::Keeping;
use crate::{
    calls::{Outcome, Refusal, Stream, Trail},
    sampling::Draw,
    secrets,
    support::milliseconds,
};

/// How long the end of an answer is held back for the usage that follows it.
const USAGE_WAIT: Duration = Duration::from_secs(1);

/// A request that is being recorded.
pub(super) struct Record {
    pub trail: Trail,
    pub keeping: Option<Keeping>,
    pub draw: Option<Box<Draw>>,
}

/// Dropping it closes the provider's connection, settles the call and records the request.
pub struct Flow {
    held: Bytes,
    live: Option<(Box<Stream>, Record)>,
}

impl Record {
    pub fn answered(&mut self, outcome: &Outcome) {
        let (protocol, keeping) = (self.trail.row.protocol, self.keeping.take());
        self.trail.row.status = 200;
        if let Some(draw) = self.draw.take() {
            draw.finish(&self.trail, outcome);
        }
        if let Some(keeping) = keeping {
            keeping.end(&mut self.trail, protocol, outcome.result.as_ref());
        }
        if !outcome.notes.is_empty() {
            self.trail.details().notes.extend_from_slice(&outcome.notes);
        }
    }

    pub fn refused(&mut self, refusal: &Refusal) {
        let (protocol, keeping) = (self.trail.row.protocol, self.keeping.take());
        self.trail.row.status = refusal.status(protocol);
        // People paste keys into the wrong setting.
        self.trail.row.asked = secrets::redact_text(&self.trail.row.asked).into_owned();
        self.trail.details().error = Some(secrets::redact_text(&refusal.summary).into_owned());
        if let Some(keeping) = keeping {
            keeping.end(&mut self.trail, protocol, Err(&refusal.error));
        }
    }

    pub fn saw_output(&mut self) {
        if self.trail.row.first_token_ms.is_none() {
            self.trail.row.first_token_ms = Some(milliseconds(self.trail.elapsed()));
        }
    }
}

impl Flow {
    pub(super) fn new(held: Bytes, stream: Box<Stream>, record: Record) -> Self {
        Self { held, live: Some((stream, record)) }
    }

    /// Nothing is read from the provider until this is called.
    pub async fn next(&mut self) -> Option<Bytes> {
        if let Some((stream, record)) = &mut self.live {
            let mut bytes = if self.held.is_empty() {
                stream.next(false).await
            } else {
                Some(std::mem::take(&mut self.held))
            };
            if stream.has_output() {
                record.saw_output();
            }
            // A client may leave once it knows why the model stopped, so the call settles before it does.
            if let Some(ending) = bytes.as_mut().filter(|_| stream.awaits_usage()) {
                let mut pieces = vec![ending.clone()];
                let reading = async {
                    while let Some(piece) = stream.next(false).await {
                        pieces.push(piece);
                    }
                };
                let _ = tokio::time::timeout(USAGE_WAIT, reading).await;
                *ending = pieces.concat().into();
            }
            if bytes.is_none() || stream.is_over() {
                self.finish();
            }
            if bytes.is_some() {
                return bytes;
            }
        }
        Some(std::mem::take(&mut self.held)).filter(|last| !last.is_empty())
    }

    fn finish(&mut self) {
        let Some((stream, mut record)) = self.live.take() else { return };
        let (last, outcome) = stream.finish();
        self.held = last;
        match (&outcome.result, record.trail.row.model.clone()) {
            (Err(error), Some(model)) => {
                record.trail.note_call(record.trail.calls() - 1, &model, error.summary());
                record.refused(&Refusal::of_provider(&model.provider, error, &outcome));
            }
            _ => record.answered(&outcome),
        }
    }
}
