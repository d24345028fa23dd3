//! What a key has done with its requests' text: scanning it for secrets, and keeping it.

use std::sync::Arc;

use assay_model::{
    Result,
    conversation::{Protocol, Reply},
    keys::ScanMode,
    traffic::Findings,
};
use bytes::Bytes;
use serde_json::Value;
use tokio::sync::Semaphore;

use crate::{
    Engine,
    calls::{Refusal, Trail, served::KeptText},
    json,
    protocol::{self, ProviderError, edit_strings},
    secrets::{self, Known},
    support::blocking,
    wiring,
};

const MAX_KEPT_BYTES: usize = 4 << 20;
/// For all the text that is not yet written.
const ROOM_BYTES: usize = 32 << 20;
/// A larger body is scanned off the threads that serve other requests.
const QUICK_SCAN_BYTES: usize = 64 << 10;

pub struct Keeper {
    room: Arc<Semaphore>,
}

/// Adds the answer to a request's kept text, when it comes.
pub struct Keeping {
    known: Arc<Known>,
    room: Arc<Semaphore>,
}

/// A request, scanned.
struct Scanned {
    findings: Option<Findings>,
    /// Without its secrets, if it had any.
    redacted: Option<Bytes>,
}

impl Keeper {
    pub fn new() -> Self {
        Self { room: Arc::new(Semaphore::new(ROOM_BYTES)) }
    }

    /// Gives the body to send on. What is kept never has its secrets, whatever the mode.
    pub async fn screen(
        &self,
        engine: &Engine,
        trail: &mut Trail,
        body: Bytes,
        mode: ScanMode,
        kept_days: Option<u32>,
    ) -> Result<(Bytes, Option<Keeping>), Refusal> {
        let known = wiring::own_secrets(engine).await?;
        let work = {
            let (body, known) = (body.clone(), known.clone());
            move || scan(&body, &known)
        };
        let Scanned { findings, redacted } =
            if body.len() > QUICK_SCAN_BYTES { blocking(work).await? } else { work()? };
        let kinds = findings.as_ref().map(|findings| findings.types.join(", ")).unwrap_or_default();
        if findings.is_some() {
            trail.details().findings = findings;
        }

        let keeping = Keeping { known, room: self.room.clone() };
        let keeping =
            kept_days.and_then(|days| keeping.begin(trail, redacted.as_ref().unwrap_or(&body), days));
        match (mode, redacted) {
            (ScanMode::Block, Some(_)) => {
                let message = format!(
                    "this key blocks requests that hold secrets, and this one has: {kinds}; remove them"
                );
                Err(Refusal::new(422, "secret_detected", message))
            }
            (ScanMode::Redact, Some(redacted)) => {
                trail.details().notes.push(format!("replaced secrets with {}", secrets::REDACTED));
                Ok((redacted, keeping))
            }
            _ => Ok((body, keeping)),
        }
    }
}

impl Keeping {
    pub fn end(self, trail: &mut Trail, protocol: Protocol, result: Result<&Reply, &ProviderError>) {
        let body = match result {
            Ok(reply) => protocol::write_response(protocol, reply).0,
            Err(error) => protocol::write_error(protocol, error),
        };
        let (room, scanned) = (self.take_room(trail, body.len(), "answer"), scan(&body, &self.known));
        if let (Some(text), Some(room), Ok(Scanned { redacted, .. })) = (&mut trail.row.text, room, scanned) {
            text.room.merge(room);
            text.response = Some(String::from_utf8_lossy(&redacted.unwrap_or(body)).into_owned());
        }
    }

    fn begin(self, trail: &mut Trail, body: &[u8], days: u32) -> Option<Self> {
        let room = self.take_room(trail, body.len(), "request")?;
        let request = String::from_utf8_lossy(body).into_owned();
        trail.row.text = Some(Box::new(KeptText { days, request, response: None, room }));
        Some(self)
    }

    fn take_room(
        &self,
        trail: &mut Trail,
        bytes: usize,
        noun: &str,
    ) -> Option<tokio::sync::OwnedSemaphorePermit> {
        let cause = if bytes > MAX_KEPT_BYTES {
            format!("it is larger than the limit of {} MiB", MAX_KEPT_BYTES >> 20)
        } else if let Ok(room) = self.room.clone().try_acquire_many_owned(bytes as u32) {
            return Some(room);
        } else {
            "too much other text was waiting to be written".to_owned()
        };
        trail.details().notes.push(format!("the {noun}'s text was not kept: {cause}"));
        None
    }
}

/// The report's counts are bounded, but the redaction is not, so size cannot hide a secret.
fn scan(body: &[u8], known: &Known) -> Result<Scanned> {
    let text = json::decode(body, "the request")?;
    // A parser refuses half of a surrogate pair, which writing each string again mends.
    let mended = || edit_strings(&text, |string| Some(string.to_owned())).unwrap_or_default();
    let value: Value =
        json::parse(&text, "the request").or_else(|_| json::parse(&mended(), "the request"))?;
    let mut report = secrets::scan(&value);
    let redacted = edit_strings(&text, |string| {
        Some(known.redact(secrets::redact_text(string))).filter(|clean| clean != string).map(String::from)
    });
    if redacted.is_some() && report.high == 0 {
        report.high = 1;
        report
            .types
            .insert(0, if known.are_in(&text) { "one of this workspace's own keys" } else { "secret" });
    }
    let secrets::Report { high, heuristic, types, paths, incomplete } = report;
    let findings = (high + heuristic > 0).then(|| Findings {
        high,
        heuristic,
        types: types.into_iter().map(str::to_owned).collect(),
        paths: paths.iter().map(|path| assay_model::checks::excerpt(&known.redact(path.into()))).collect(),
        incomplete,
    });
    Ok(Scanned { findings, redacted: redacted.map(Bytes::from) })
}
