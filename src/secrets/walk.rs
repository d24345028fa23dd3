//! Visits every node of a JSON value, with its path and the field name that it is known by.

use std::{fmt::Write, ops::ControlFlow};

use serde_json::{Map, Value};

use crate::json::pointer_token;

pub struct Node<'a> {
    pub value: &'a Value,
    /// A JSON Pointer. Its keys are users' text, and may hold a secret themselves.
    pub path: &'a str,
    /// Its key in its object, or empty.
    pub key: &'a str,
    /// The field that it is a value of: its key, its array's key, or what its object calls it.
    pub field: &'a str,
    pub depth: usize,
}

/// `visit` says whether to go on, and if so whether into the node's children.
pub fn walk<T>(value: &Value, mut visit: impl FnMut(&Node) -> ControlFlow<T, Children>) -> Option<T> {
    descend(value, &mut String::new(), ("", ""), 0, &mut visit).break_value()
}

#[derive(PartialEq)]
pub enum Children {
    Visit,
    Skip,
}

fn descend<T>(
    value: &Value,
    path: &mut String,
    (key, field): (&str, &str),
    depth: usize,
    visit: &mut impl FnMut(&Node) -> ControlFlow<T, Children>,
) -> ControlFlow<T> {
    if visit(&Node { value, path, key, field, depth })? == Children::Skip {
        return ControlFlow::Continue(());
    }
    let parent = path.len();
    match value {
        Value::Array(items) => {
            for (index, item) in items.iter().enumerate() {
                let _ = write!(path, "/{index}");
                descend(item, path, ("", field), depth + 1, visit)?;
                path.truncate(parent);
            }
        }
        Value::Object(members) => {
            for (key, member) in members {
                let _ = write!(path, "/{}", pointer_token(key));
                descend(member, path, (key, field_name(members, key)), depth + 1, visit)?;
                path.truncate(parent);
            }
        }
        _ => {}
    }
    ControlFlow::Continue(())
}

/// A patch operation's values belong to the field at its `path`, and a pair's `value` to its `name`.
fn field_name<'a>(members: &'a Map<String, Value>, key: &'a str) -> &'a str {
    let text = |name: &str| members.get(name).and_then(Value::as_str);
    match (key, text("op").and(text("path"))) {
        ("op" | "path" | "from", _) => key,
        (_, Some(path)) => tail(path).rsplit('/').next().unwrap_or(key),
        ("value", None) => text("name").or(text("key")).map_or(key, tail),
        _ => tail(key),
    }
}

/// A name is read once for each of its values, so a long one would make the walk quadratic.
fn tail(name: &str) -> &str {
    &name[name.ceil_char_boundary(name.len().saturating_sub(64))..]
}
