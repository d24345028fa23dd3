//! What is kept of a recorded HTTP call. Any header or parameter may sign someone in, so only known ones stay.

use std::collections::BTreeSet;

use crate::{experiments::import::listed, secrets::REDACTED};

/// The names of what was left out.
#[derive(Default)]
pub struct Dropped(BTreeSet<String>);

const HEADERS: [&str; 7] = [
    "content-type",
    "accept",
    "anthropic-version",
    "anthropic-beta",
    "openai-beta",
    "request-id",
    "x-request-id",
];

const PARAMETERS: [&str; 3] = ["api-version", "alt", "beta"];

impl Dropped {
    pub fn add(&mut self, name: impl Into<String>) {
        self.0.insert(name.into());
    }

    pub fn keeps_header(&mut self, name: &str) -> bool {
        let name = name.trim().to_ascii_lowercase();
        let is_kept = HEADERS.contains(&name.as_str());
        if !is_kept {
            self.add(name);
        }
        is_kept
    }

    /// Works on the text, since a command's URL may lack a scheme or hold a shell variable.
    pub fn url(&mut self, url: &str) -> String {
        let url = url.split('#').next().unwrap_or_default();
        let (address, query) = url.split_once('?').unwrap_or((url, ""));
        let (scheme, rest) = address.split_at(address.find("://").map_or(0, |at| at + 3));
        let user_end = rest.split('/').next().and_then(|authority| authority.rfind('@'));
        if user_end.is_some() {
            self.add("the URL's user and password");
        }
        let mut kept = format!("{scheme}{}", &rest[user_end.map_or(0, |at| at + 1)..]);
        for (index, pair) in query.split('&').filter(|pair| !pair.is_empty()).enumerate() {
            kept.push(if index == 0 { '?' } else { '&' });
            match pair.split_once('=') {
                Some((name, _)) if PARAMETERS.contains(&name) => kept.push_str(pair),
                Some((name, _)) => {
                    self.add(format!("?{name}"));
                    kept.extend([name, "=", REDACTED]);
                }
                None => kept.push_str(REDACTED),
            }
        }
        kept
    }

    pub fn note(self) -> Option<String> {
        (!self.0.is_empty())
            .then(|| format!("Dropped before storing, as they may hold credentials: {}.", listed(self.0)))
    }
}
