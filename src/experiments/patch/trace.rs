//! Follows a patch edit by edit.

use assay_model::Result;
use serde_json::Value;

use super::{
    document::{Document, Edit},
    each_operation,
    path::{Path, Step},
};
use crate::diff::touch::{Effect, Touch};

/// Shows `observe` each edit with its operation's index, and the document just after it. A move is two edits.
pub fn trace(source: &Value, patch: &[Value], mut observe: impl FnMut(usize, &Value, &Touch)) -> Result<()> {
    let (mut document, mut index) = (Document::new(source), 0);
    each_operation(patch, |operation| {
        let mut last = None;
        operation.run(&mut document, &mut |root, path, edit| {
            last.replace(touch(root, path, edit)).inspect(|done| observe(index, root, done));
            Ok(())
        })?;
        last.inspect(|done| observe(index, document.root(), done));
        index += 1;
        Ok(())
    })
}

/// `root` is as it is before the edit.
fn touch(root: &Value, path: &Path, edit: Edit) -> Touch {
    let (mut positions, mut value) = (Vec::new(), root);
    for step in &path.0 {
        let (position, child) = match step {
            Step::Index(index) => (*index, &value[index]),
            // A new key goes last.
            Step::Key(key) => {
                let keys = value.as_object().into_iter().flat_map(|members| members.keys());
                (keys.take_while(|other| *other != key).count(), &value[key])
            }
        };
        positions.push(position);
        value = child;
    }
    let effect = match edit {
        Edit::Insert(_) => Effect::Inserted,
        Edit::Remove | Edit::Lift => Effect::Removed,
        Edit::Replace(_) => Effect::Replaced,
        Edit::Text { find, replace } => {
            let text = value.as_str().unwrap_or_default();
            let start = memchr::memmem::find(text.as_bytes(), find.as_bytes()).unwrap_or_default();
            Effect::Text { new: start..start + replace.len(), old_breaks: find.matches('\n').count() }
        }
    };
    Touch { positions, effect }
}
