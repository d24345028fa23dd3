//! A request being patched: the few edits that all operations come down to, and their limits.

use std::io;

use assay_model::{Error, MAX_BODY_BYTES, Result};
use serde_json::Value;

use super::{
    anchors,
    path::{Path, Pointer, Step, kind_of},
};

pub struct Document {
    root: Value,
    /// The value in the middle of a move.
    lifted: Value,
    copied_bytes: usize,
    searched_bytes: u64,
}

#[derive(Clone, Copy)]
pub enum Edit<'a> {
    /// Adds an array item or a new key.
    Insert(Payload<'a>),
    Replace(Payload<'a>),
    Remove,
    /// The first half of a move.
    Lift,
    Text {
        find: &'a str,
        replace: &'a str,
    },
}

#[derive(Clone, Copy)]
pub enum Payload<'a> {
    New(&'a Value),
    Lifted,
}

/// serde_json refuses to open a 128th level.
const MAX_DEPTH: usize = 127;

impl Document {
    pub fn new(source: &Value) -> Self {
        Self { root: source.clone(), lifted: Value::Null, copied_bytes: 0, searched_bytes: 0 }
    }

    pub fn root(&self) -> &Value {
        &self.root
    }

    pub fn peek<'a>(&'a self, payload: Payload<'a>) -> &'a Value {
        match payload {
            Payload::New(value) => value,
            Payload::Lifted => &self.lifted,
        }
    }

    /// Only copies can make a result larger than its source and patch together, so they are
    /// counted before they are made.
    pub fn copy(&mut self, from: &Pointer) -> Result<Value> {
        let (_, value) = from.existing(&self.root)?;
        self.copied_bytes += size_of_json(value)?;
        if self.copied_bytes > MAX_BODY_BYTES {
            return Err(Error::too_large("what the patch copies", MAX_BODY_BYTES));
        }
        Ok(value.clone())
    }

    pub fn perform(&mut self, path: &Path, edit: Edit) -> Result<()> {
        let gone = || Error::invalid(format!("{} does not exist", path.name()));
        match edit {
            Edit::Insert(payload) => {
                let value = self.take(payload, path)?;
                match (path.parent().get_mut(&mut self.root), path.0.last()) {
                    (Some(Value::Array(items)), Some(&Step::Index(index))) if index <= items.len() => {
                        items.insert(index, value);
                    }
                    (Some(Value::Object(members)), Some(Step::Key(key))) => {
                        members.insert(key.clone(), value);
                    }
                    _ => return Err(gone()),
                }
            }
            Edit::Replace(payload) => {
                let value = self.take(payload, path)?;
                *path.get_mut(&mut self.root).ok_or_else(gone)? = value;
            }
            Edit::Remove | Edit::Lift => {
                self.lifted = match (path.parent().get_mut(&mut self.root), path.0.last()) {
                    (_, None) => return Err(Error::invalid("the whole request cannot be removed")),
                    (Some(Value::Array(items)), Some(&Step::Index(index))) if index < items.len() => {
                        items.remove(index)
                    }
                    (Some(Value::Object(members)), Some(Step::Key(key))) => {
                        members.shift_remove(key).ok_or_else(gone)?
                    }
                    _ => return Err(gone()),
                };
            }
            Edit::Text { find, replace } => match path.get_mut(&mut self.root).ok_or_else(gone)? {
                Value::String(text) => {
                    anchors::charge_search(&mut self.searched_bytes, text)?;
                    anchors::replace_once(text, find, replace)?;
                }
                other => {
                    let (name, kind) = (path.name(), kind_of(other));
                    return Err(Error::invalid(format!("{name} is {kind}, and only a string has text")));
                }
            },
        }
        Ok(())
    }

    pub fn finish(self) -> Result<Value> {
        if !self.root.is_object() {
            let kind = kind_of(&self.root);
            return Err(Error::invalid(format!("the patched request is {kind}; it must be a JSON object")));
        }
        if size_of_json(&self.root)? > MAX_BODY_BYTES {
            return Err(Error::too_large("the patched request", MAX_BODY_BYTES));
        }
        Ok(self.root)
    }

    fn take(&mut self, payload: Payload, destination: &Path) -> Result<Value> {
        if destination.0.len() + depth(self.peek(payload)) > MAX_DEPTH {
            return Err(Error::invalid("the request would nest deeper than the limit of 128 levels"));
        }
        Ok(match payload {
            Payload::New(value) => value.clone(),
            Payload::Lifted => self.lifted.take(),
        })
    }
}

fn depth(value: &Value) -> usize {
    match value {
        Value::Array(items) => 1 + items.iter().map(depth).max().unwrap_or(0),
        Value::Object(members) => 1 + members.values().map(depth).max().unwrap_or(0),
        _ => 0,
    }
}

fn size_of_json(value: &Value) -> Result<usize> {
    struct Counter(usize);

    impl io::Write for Counter {
        fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
            self.0 += bytes.len();
            Ok(bytes.len())
        }

        fn flush(&mut self) -> io::Result<()> {
            Ok(())
        }
    }

    let mut counter = Counter(0);
    serde_json::to_writer(&mut counter, value).map_err(Error::internal)?;
    Ok(counter.0)
}
