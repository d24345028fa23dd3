//! What the simulator has been sent, in bounded memory.

use std::{collections::VecDeque, sync::Arc};

use axum::http::HeaderMap;
use bytes::Bytes;
use parking_lot::Mutex;

const MAX_KEPT_REQUESTS: usize = 1000;
const MAX_KEPT_BYTES: usize = 64 << 20;

#[derive(Clone, Debug)]
pub struct Recorded {
    /// Such as `/v1/messages`, without the query.
    pub path: String,
    pub headers: HeaderMap,
    pub body: Bytes,
}

#[derive(Clone, Default)]
pub struct Traffic(Arc<Mutex<Log>>);

/// Counts a request as in flight until it is dropped.
pub struct InFlight {
    /// From 1, in order of arrival.
    pub number: u64,
    traffic: Traffic,
}

#[derive(Default)]
struct Log {
    kept: VecDeque<Recorded>,
    kept_bytes: usize,
    count: u64,
    in_flight: u64,
    peak_in_flight: u64,
}

impl Traffic {
    pub fn record(&self, request: Recorded) -> InFlight {
        let mut log = self.0.lock();
        log.kept_bytes += request.body.len();
        log.kept.push_back(request);
        while log.kept.len() > MAX_KEPT_REQUESTS || (log.kept_bytes > MAX_KEPT_BYTES && log.kept.len() > 1) {
            log.kept_bytes -= log.kept.pop_front().map_or(0, |oldest| oldest.body.len());
        }
        log.count += 1;
        log.in_flight += 1;
        log.peak_in_flight = log.peak_in_flight.max(log.in_flight);
        InFlight { number: log.count, traffic: self.clone() }
    }

    pub fn requests(&self) -> Vec<Recorded> {
        self.0.lock().kept.iter().cloned().collect()
    }

    pub fn count(&self) -> u64 {
        self.0.lock().count
    }

    pub fn in_flight(&self) -> u64 {
        self.0.lock().in_flight
    }

    pub fn peak_in_flight(&self) -> u64 {
        self.0.lock().peak_in_flight
    }
}

impl Drop for InFlight {
    fn drop(&mut self) {
        self.traffic.0.lock().in_flight -= 1;
    }
}
