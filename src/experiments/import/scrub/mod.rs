//! Takes credentials out of imported text and leaves every other byte, prompts included, as it was.

mod place;
mod text;

use std::{
    borrow::Cow,
    collections::{BTreeMap, HashSet},
    ops::Range,
};

use serde_json::Value;

use self::place::{Place, Zone};
use super::{
    MAX_LISTED,
    raw::{self, Raw, range_in},
    response::is_stream,
};
use crate::{
    json::pointer_token,
    secrets::{self, Known, REDACTED, replace_ranges},
};

/// JSON Pointers to values whose keys would mislead.
#[derive(Default)]
pub struct Layout {
    /// Whole requests and responses.
    pub bodies: Vec<String>,
    /// Top-level request fields, each with where it is.
    pub fields: BTreeMap<String, String>,
}

/// `text` is JSON or an event stream. `name` reads as a noun: `the response`.
pub fn scrub<'a>(text: &'a str, layout: &Layout, name: &str, notes: &mut Vec<String>) -> Cow<'a, str> {
    let mut scrubber = Scrubber { layout, path: String::new(), found: Found::default() };
    let scrubbed = scrubber.document(text, Place::ROOT);
    let Found { removed, kept, repeated, keys } = scrubber.found;
    // An error's text may quote the key that was refused.
    let scrubbed = Known::new(keys).distinct().redact(scrubbed);
    notes.extend(
        removed
            .in_words()
            .map(|places| format!("Credentials in {name} were replaced with {REDACTED}: {places}.")),
    );
    notes.extend(kept.in_words().map(|places| {
        format!(
            "Secrets in the prompt or reply text of {name} were kept as evidence: {places}. \
             A replay sends those in the prompt to the provider; revoke any that are real."
        )
    }));
    notes.extend(
        repeated
            .in_words()
            .map(|places| format!("Keys are repeated in {name}, and the last value counts: {places}.")),
    );
    scrubbed
}

/// JSON has at most 128 levels, but a string in it may hold more JSON.
const MAX_DEPTH: usize = 160;

type Edits = Vec<(Range<usize>, String)>;

struct Scrubber<'a> {
    layout: &'a Layout,
    /// The JSON Pointer of the value in hand. It goes on into JSON that a string holds.
    path: String,
    found: Found,
}

#[derive(Default)]
struct Found {
    removed: Places,
    kept: Places,
    repeated: Places,
    keys: Vec<String>,
}

#[derive(Default)]
struct Places {
    first: Vec<String>,
    more: usize,
}

impl Scrubber<'_> {
    fn document<'t>(&mut self, text: &'t str, place: Place) -> Cow<'t, str> {
        let mut edits = Edits::new();
        if is_stream(text) {
            for line in text.lines() {
                let data = line.strip_prefix("data:").unwrap_or(line).trim();
                if let Cow::Owned(edited) = self.json_or_text(data, place) {
                    edits.push((range_in(text, data), edited));
                }
            }
            return replace_ranges(text, edits);
        }
        self.json_or_text(text, place)
    }

    fn json_or_text<'t>(&mut self, text: &'t str, place: Place) -> Cow<'t, str> {
        match if place.depth < MAX_DEPTH { Raw::parse(text) } else { Raw::Other } {
            Raw::Other => self.replaced(text::without_credentials(text)),
            parsed => {
                let mut edits = Edits::new();
                self.value(text, text.trim(), parsed, place, &mut edits);
                replace_ranges(text, edits)
            }
        }
    }

    fn value(&mut self, whole: &str, raw: &str, parsed: Raw, place: Place, edits: &mut Edits) {
        match parsed {
            Raw::String(text) => {
                if let Cow::Owned(edited) = self.string(&text, place) {
                    edits.push((range_in(whole, raw), Value::String(edited).to_string()));
                }
            }
            Raw::Array(items) => {
                let mut name = None;
                for (index, item) in items.into_iter().enumerate() {
                    self.child(whole, item, &index.to_string(), place.item(name.as_deref()), edits);
                    // Headers are also listed as a name followed by its value.
                    name = if place.opens_parameters() && index % 2 == 0 { raw::string(item) } else { None };
                }
            }
            Raw::Object(members) => self.object(whole, &members, place, edits),
            Raw::Other => {}
        }
    }

    fn object(&mut self, whole: &str, members: &[(&str, &str)], place: Place, edits: &mut Edits) {
        let pair_name = members.iter().find(|(key, _)| ["\"name\"", "\"key\""].contains(key));
        let pair_name = pair_name.filter(|_| members.iter().any(|(key, _)| *key == "\"value\""));
        let pair_name = pair_name.and_then(|(_, name)| raw::string(name));
        let mut seen = HashSet::new();
        for (raw_key, value) in members {
            let key = raw::string(raw_key).unwrap_or_default();
            if place.zone == Zone::Envelope
                && let Cow::Owned(edited) = self.replaced(secrets::redact_text(&key))
            {
                edits.push((range_in(whole, raw_key), Value::String(edited).to_string()));
            }
            let token = pointer_token(&key);
            self.child(whole, value, &token, place.member(&key, pair_name.as_deref()), edits);
            if !seen.insert(key) {
                self.found.repeated.add(|| format!("{}/{token}", self.path));
            }
        }
    }

    fn child(&mut self, whole: &str, raw: &str, token: &str, place: Place, edits: &mut Edits) {
        let parent = self.path.len();
        self.path.push('/');
        self.path.push_str(token);
        let place = place.mapped(self.layout, &self.path);
        if place.depth < MAX_DEPTH {
            self.value(whole, raw, Raw::parse(raw), place, edits);
        } else if let Cow::Owned(_) = self.replaced(text::without_credentials(raw)) {
            edits.push((range_in(whole, raw), Value::from(REDACTED).to_string()));
        }
        self.path.truncate(parent);
    }

    fn string<'t>(&mut self, text: &'t str, place: Place) -> Cow<'t, str> {
        if place.holds_credential(text) {
            self.found.keys.extend(place.names_key().then(|| text.to_owned()));
            return self.replaced(Cow::Owned(REDACTED.to_owned()));
        }
        match place.zone {
            Zone::Envelope => self.document(text, place.inside_string()),
            Zone::Prompt if place.is_url() => self.replaced(text::url_without_credentials(text)),
            Zone::Prompt => {
                if let Some(kind) = secrets::first_kind(text) {
                    self.found.kept.add(|| format!("{kind} at {}", self.path));
                }
                Cow::Borrowed(text)
            }
        }
    }

    /// Records the place if the text was changed.
    fn replaced<'t>(&mut self, text: Cow<'t, str>) -> Cow<'t, str> {
        if matches!(text, Cow::Owned(_)) {
            self.found
                .removed
                .add(|| if self.path.is_empty() { "its text".to_owned() } else { self.path.clone() });
        }
        text
    }
}

impl Places {
    fn add(&mut self, place: impl FnOnce() -> String) {
        if self.first.len() < MAX_LISTED {
            self.first.push(assay_model::checks::excerpt(&secrets::redact_text(&place())));
        } else {
            self.more += 1;
        }
    }

    fn in_words(self) -> Option<String> {
        let rest = std::iter::repeat_n("", self.more);
        (!self.first.is_empty()).then(|| super::listed(self.first.iter().map(String::as_str).chain(rest)))
    }
}
