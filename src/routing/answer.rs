//! Reading a provider's answer for as long as the route might still turn to another model.

use assay_model::conversation::Reply;
use bytes::Bytes;

use crate::calls::{Call, Exchange, Outcome, Stream};

pub enum Answer {
    Whole(Whole),
    /// `held` comes before the rest of the stream.
    Flowing {
        held: Bytes,
        stream: Box<Stream>,
    },
}

/// A settled call. Its body is a stream's text if the client asked for one, whatever the provider sent.
pub struct Whole {
    pub body: Bytes,
    pub is_stream: bool,
    pub outcome: Box<Outcome>,
}

/// How much of a stream is held back from the client.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Hold {
    Nothing,
    /// Until then, a refusal can still be taken elsewhere.
    UntilOutput,
    Everything,
}

impl Answer {
    pub(super) async fn read(exchange: Exchange, call: &Call, hold: Hold) -> Self {
        let is_stream = call.outgoing.stream;
        let (body, outcome, came_as_stream) = match exchange {
            Exchange::Whole { body, outcome } => (body, outcome, false),
            Exchange::Stream(mut stream) => {
                let mut held = Vec::new();
                loop {
                    let is_released =
                        hold == Hold::Nothing || (hold == Hold::UntilOutput && stream.has_output());
                    if is_stream && is_released {
                        return Self::Flowing { held: joined(held), stream };
                    }
                    let Some(bytes) = stream.next(false).await else { break };
                    held.push(bytes);
                }
                let (last, outcome) = stream.finish();
                held.push(last);
                (joined(held), Box::new(outcome), true)
            }
        };
        let mut whole = Whole { body, is_stream, outcome };
        if came_as_stream != is_stream {
            whole.write_again(call);
        }
        Self::Whole(whole)
    }
}

impl Whole {
    pub(super) fn replace_reply(&mut self, reply: Reply, call: &Call) {
        self.outcome.result = Ok(reply);
        self.write_again(call);
    }

    fn write_again(&mut self, call: &Call) {
        let Ok(reply) = &self.outcome.result else { return };
        self.body = match self.is_stream {
            true => call.outgoing.write_stream(call.client_protocol, reply),
            false => call.outgoing.write_response(call.client_protocol, reply).0,
        };
    }
}

fn joined(mut pieces: Vec<Bytes>) -> Bytes {
    pieces.retain(|piece| !piece.is_empty());
    if pieces.len() == 1 { pieces.swap_remove(0) } else { pieces.concat().into() }
}
