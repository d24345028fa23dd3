//! JSON Pointers as written, and the paths that they resolve to in one document.

use std::fmt;

use assay_model::{Error, Result};
use serde_json::Value;

use super::excerpt;
use crate::json::{check_pointer, pointer_token};

/// Unescaped tokens. Whether `0` is a key or an index depends on the document.
#[derive(PartialEq)]
pub struct Pointer(Vec<String>);

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Path(pub Vec<Step>);

#[derive(Debug, Clone, PartialEq)]
pub enum Step {
    Key(String),
    Index(usize),
}

impl Pointer {
    pub fn parse(text: &str) -> Result<Self> {
        check_pointer(text)?;
        let tokens = text.split('/').skip(1);
        Ok(Self(tokens.map(|token| token.replace("~1", "/").replace("~0", "~")).collect()))
    }

    pub fn is_within(&self, other: &Self) -> bool {
        self.0.starts_with(&other.0)
    }

    /// The value that the pointer names.
    pub fn existing<'a>(&self, root: &'a Value) -> Result<(Path, &'a Value)> {
        resolve(&self.0, root)
    }

    /// Where `add` puts a value: a key that may be new, or an index up to the array's length.
    pub fn destination(&self, root: &Value) -> Result<Path> {
        let Some((last, tokens)) = self.0.split_last() else { return Ok(Path::default()) };
        let (path, parent) = resolve(tokens, root)?;
        match (step_into(parent, last, &path)?, parent) {
            (Step::Index(index), Value::Array(items)) if index > items.len() => {
                Err(missing(&path, Step::Index(index), parent))
            }
            (step, _) => Ok(path.child(step)),
        }
    }
}

impl Path {
    pub fn child(&self, step: Step) -> Self {
        self.join(&[step])
    }

    pub fn join(&self, steps: &[Step]) -> Self {
        Self([&self.0, steps].concat())
    }

    /// The root is its own parent.
    pub fn parent(&self) -> Self {
        Self(self.0[..self.0.len().saturating_sub(1)].to_vec())
    }

    pub fn get<'a>(&self, root: &'a Value) -> Option<&'a Value> {
        self.0.iter().try_fold(root, |value, step| step.get(value))
    }

    pub fn get_mut<'a>(&self, root: &'a mut Value) -> Option<&'a mut Value> {
        self.0.iter().try_fold(root, |value, step| match step {
            Step::Key(key) => value.get_mut(key),
            Step::Index(index) => value.get_mut(index),
        })
    }

    /// The path as an error names it.
    pub fn name(&self) -> String {
        if self.0.is_empty() { "the request".into() } else { excerpt(&self.to_string()) }
    }
}

impl fmt::Display for Path {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|step| match step {
            Step::Key(key) => write!(formatter, "/{}", pointer_token(key)),
            Step::Index(index) => write!(formatter, "/{index}"),
        })
    }
}

impl Step {
    fn get<'a>(&self, parent: &'a Value) -> Option<&'a Value> {
        match self {
            Self::Key(key) => parent.get(key),
            Self::Index(index) => parent.get(index),
        }
    }
}

pub fn kind_of(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "a boolean",
        Value::Number(_) => "a number",
        Value::String(_) => "a string",
        Value::Array(_) => "an array",
        Value::Object(_) => "an object",
    }
}

fn resolve<'a>(tokens: &[String], root: &'a Value) -> Result<(Path, &'a Value)> {
    let (mut path, mut value) = (Path::default(), root);
    for token in tokens {
        let step = step_into(value, token, &path)?;
        value = step.get(value).ok_or_else(|| missing(&path, step.clone(), value))?;
        path.0.push(step);
    }
    Ok((path, value))
}

fn step_into(parent: &Value, token: &str, path: &Path) -> Result<Step> {
    let fault = match parent {
        Value::Object(_) => return Ok(Step::Key(token.to_owned())),
        Value::Array(items) if token == "-" => return Ok(Step::Index(items.len())),
        // RFC 6901 allows no sign and no leading zero.
        Value::Array(_) => match token.parse::<usize>() {
            Ok(index) if index.to_string() == token => return Ok(Step::Index(index)),
            _ => "is not an index",
        },
        _ => "cannot be inside it",
    };
    Err(Error::invalid(format!("{} is {}, and `{}` {fault}", path.name(), kind_of(parent), excerpt(token))))
}

fn missing(path: &Path, step: Step, parent: &Value) -> Error {
    let hint = match parent.as_array().map(Vec::len) {
        Some(0) => "; the array is empty".into(),
        Some(length) => format!("; the array's last index is {}", length - 1),
        None => String::new(),
    };
    Error::invalid(format!("{} does not exist{hint}", path.child(step).name()))
}
