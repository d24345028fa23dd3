//! Carries a candidate's edits over to the request that a scenario has already changed.
//!
//! The candidate runs on its own copy of the source, where its paths mean what its author meant.
//! Each edit is then traced back to where its value came from, and forward to where that is now.

mod shift;
#[cfg(test)]
mod tests;

use assay_model::{Error, Result};
use serde_json::Value;

use self::shift::{Shift, Trail};
use super::{
    document::{Document, Edit, Payload},
    each_operation,
    path::{Path, Step},
    structure::{Difference, differences},
};
use crate::diff::align::Aligner;

pub fn merge(source: &Value, scenario: &[Value], candidate: &[Value]) -> Result<Value> {
    let mut merged = Document::new(source);
    let mut aligner = Aligner::default();
    let mut shifts = Vec::new();
    each_operation(scenario, |operation| {
        operation.run(&mut merged, &mut |root, path, edit| {
            shifts.extend(scenario_shifts(&mut aligner, root, path, edit));
            Ok(())
        })
    })
    .map_err(|error| error.within("the scenario"))?;

    let mut merger = Merger { merged, trail: Trail::after(shifts) };
    let mut own = Document::new(source);
    each_operation(candidate, |operation| {
        operation.run(&mut own, &mut |root, path, edit| merger.carry_over(root, path, edit))
    })
    .map_err(|error| error.within("the candidate"))?;
    merger.merged.finish()
}

/// A scenario that replaces a whole conversation mostly keeps some of it, such as the system
/// message. Only what differs counts as its change.
fn scenario_shifts(aligner: &mut Aligner, root: &Value, path: &Path, edit: Edit) -> Vec<Shift> {
    let (Edit::Replace(Payload::New(new)), Some(old)) = (edit, path.get(root)) else {
        return Shift::caused_by(path, edit);
    };
    let shift = |(inner, difference): (Path, Difference)| match difference {
        Difference::Added(_) | Difference::Appended(_) => Some(Shift::created(path.join(&inner.0))),
        Difference::Removed => Some(Shift::removed(path.join(&inner.0))),
        Difference::Replaced { .. } => None,
    };
    differences(aligner, old, new).into_iter().filter_map(shift).collect()
}

struct Merger {
    merged: Document,
    trail: Trail,
}

impl Merger {
    /// `own` is the source with the candidate's earlier edits, and `path` is a path in it.
    fn carry_over(&mut self, own: &Value, path: &Path, edit: Edit) -> Result<()> {
        let target = match edit {
            Edit::Insert(payload) => Some(self.insertion_point(own, path, payload)?),
            Edit::Remove if self.find(path).is_none() => None,
            _ => Some(self.target(own, path, edit)?),
        };
        if let Some(target) = &target {
            self.merged.perform(target, edit).map_err(|error| match path.get(own) {
                Some(before) if target.get(self.merged.root()) != Some(before) => {
                    error.within("after the scenario's change")
                }
                _ => error,
            })?;
        }
        self.trail.record(path, target.as_ref(), edit);
        Ok(())
    }

    fn target(&self, own: &Value, path: &Path, edit: Edit) -> Result<Path> {
        let (target, current) = self.find(path).ok_or_else(|| collision("removes or replaces", path))?;
        let untouched = || path.get(own) == Some(current);
        match edit {
            Edit::Remove | Edit::Lift if self.trail.moved_by_scenario(path) => Err(collision("moves", path)),
            Edit::Remove if !untouched() => Err(collision("changes", path)),
            Edit::Replace(payload) if !untouched() && self.merged.peek(payload) != current => {
                Err(collision("also changes", path))
            }
            _ => Ok(target),
        }
    }

    /// An item goes right after the one that it followed, and so ahead of what the scenario put
    /// there: a system message stays in front of added turns. An appended item goes last.
    fn insertion_point(&self, own: &Value, path: &Path, payload: Payload) -> Result<Path> {
        let own_parent = path.parent();
        let lost = || collision("removes or replaces", &own_parent);
        let (parent, container) = self.find(&own_parent).ok_or_else(lost)?;
        let step = match (container, path.0.last()) {
            (Value::Object(members), Some(Step::Key(key))) => {
                if members.get(key).is_some_and(|taken| taken != self.merged.peek(payload)) {
                    return Err(collision("also sets", path));
                }
                Step::Key(key.clone())
            }
            (Value::Array(items), Some(&Step::Index(index))) if index > 0 && path.get(own).is_none() => {
                Step::Index(items.len())
            }
            (Value::Array(_), Some(&Step::Index(index))) => {
                let after_predecessor = (0..index).rev().find_map(|earlier| {
                    let found = self.trail.locate(&own_parent.child(Step::Index(earlier)))?;
                    match found.0.strip_prefix(&parent.0[..])? {
                        [Step::Index(index)] => Some(index + 1),
                        _ => None,
                    }
                });
                Step::Index(after_predecessor.unwrap_or(0))
            }
            _ => return Err(lost()),
        };
        Ok(parent.child(step))
    }

    /// A key that the scenario removed and added again still names the same thing.
    fn find(&self, path: &Path) -> Option<(Path, &Value)> {
        let found = self.trail.locate(path).or_else(|| match path.0.last()? {
            key @ Step::Key(_) => Some(self.find(&path.parent())?.0.child(key.clone())),
            Step::Index(_) => None,
        })?;
        let value = found.get(self.merged.root())?;
        Some((found, value))
    }
}

fn collision(verb: &str, path: &Path) -> Error {
    Error::invalid(format!(
        "the scenario {verb} {}, so one change would wipe out the other; run them apart, or make them \
         edit different parts",
        path.name()
    ))
}
