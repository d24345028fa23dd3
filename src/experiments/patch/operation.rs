//! Reads one operation of a patch, and carries it out as edits to a document.

use assay_model::{Error, Result};
use serde_json::Value;

use super::{
    document::{Document, Edit, Payload},
    excerpt,
    path::{Path, Pointer, Step},
};

pub struct Operation<'a> {
    path: Pointer,
    verb: Verb<'a>,
}

/// Sees each edit, with the document as it is just before, and may refuse it.
pub type Observer<'a> = dyn FnMut(&Value, &Path, Edit) -> Result<()> + 'a;

enum Verb<'a> {
    Add(&'a Value),
    Remove,
    Replace(&'a Value),
    Move(Pointer),
    Copy(Pointer),
    Test(&'a Value),
    ReplaceText { find: &'a str, replace: &'a str },
}

impl<'a> Operation<'a> {
    /// Other members are ignored, as RFC 6902 requires.
    pub fn read(written: &'a Value) -> Result<Self> {
        if !written.is_object() {
            return Err(Error::invalid("it must be an object with `op` and `path`"));
        }
        let member = |name| written.get(name).ok_or_else(|| Error::invalid(format!("`{name}` is missing")));
        let text =
            |name| member(name)?.as_str().ok_or_else(|| Error::invalid(format!("`{name}` must be a string")));
        let verb = match text("op")? {
            "add" => Verb::Add(member("value")?),
            "remove" => Verb::Remove,
            "replace" => Verb::Replace(member("value")?),
            "move" => Verb::Move(Pointer::parse(text("from")?)?),
            "copy" => Verb::Copy(Pointer::parse(text("from")?)?),
            "test" => Verb::Test(member("value")?),
            "replace-text" => match text("find")? {
                "" => return Err(Error::invalid("`find` is empty; quote the text to replace")),
                find => Verb::ReplaceText { find, replace: text("replace")? },
            },
            _ => {
                return Err(Error::invalid(
                    "`op` must be one of: add, remove, replace, move, copy, test, replace-text",
                ));
            }
        };
        Ok(Self { path: Pointer::parse(text("path")?)?, verb })
    }

    pub fn run(&self, document: &mut Document, observer: &mut Observer) -> Result<()> {
        let mut perform = |document: &mut Document, path: Path, edit: Edit| {
            observer(document.root(), &path, edit)?;
            document.perform(&path, edit)
        };
        let copied;
        let existing = |pointer: &Pointer| pointer.existing(document.root()).map(|(path, _)| path);
        let (path, edit) = match &self.verb {
            Verb::Add(value) => self.addition(document, Payload::New(value))?,
            Verb::Remove => (existing(&self.path)?, Edit::Remove),
            Verb::Replace(value) => (existing(&self.path)?, Edit::Replace(Payload::New(value))),
            Verb::ReplaceText { find, replace } => (existing(&self.path)?, Edit::Text { find, replace }),
            Verb::Copy(from) => {
                copied = document.copy(from)?;
                self.addition(document, Payload::New(&copied))?
            }
            Verb::Move(from) if *from == self.path => return existing(from).map(drop),
            Verb::Move(from) if self.path.is_within(from) => {
                return Err(Error::invalid("a value cannot move into itself"));
            }
            Verb::Move(from) => {
                let from = existing(from)?;
                perform(document, from, Edit::Lift)?;
                self.addition(document, Payload::Lifted)?
            }
            Verb::Test(expected) => return test(self.path.existing(document.root())?.1, expected),
        };
        perform(document, path, edit)
    }

    /// Adding under a key that is taken replaces its value.
    fn addition<'v>(&self, document: &Document, payload: Payload<'v>) -> Result<(Path, Edit<'v>)> {
        let path = self.path.destination(document.root())?;
        let inserts = matches!(path.0.last(), Some(Step::Index(_))) || path.get(document.root()).is_none();
        Ok((path, if inserts { Edit::Insert(payload) } else { Edit::Replace(payload) }))
    }
}

fn test(actual: &Value, expected: &Value) -> Result<()> {
    if crate::json::equal(actual, expected) {
        return Ok(());
    }
    let [actual, expected] = [actual, expected].map(|value| excerpt(&value.to_string()));
    Err(Error::invalid(format!("the value is {actual}, not {expected}")))
}
