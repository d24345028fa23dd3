//! Follows a value through the insertions, removals and moves that change its path.

use crate::experiments::patch::{
    document::{Edit, Payload},
    path::{Path, Step},
};

/// A value entering or leaving the document.
pub struct Shift {
    path: Path,
    direction: Direction,
    cause: Cause,
}

/// How the candidate's own document and the merged one each came from the source.
pub struct Trail {
    /// Each with the index in `merged` of the last shift that the same edit caused there.
    own: Vec<(Shift, usize)>,
    /// The scenario's shifts, then the candidate's.
    merged: Vec<Shift>,
    scenario_length: usize,
}

#[derive(Clone, Copy, PartialEq)]
enum Direction {
    In,
    Out,
}

#[derive(Clone, Copy, PartialEq)]
enum Cause {
    Move,
    /// The value is new, or is gone for good.
    Edit,
}

enum Position {
    Placed(Path),
    /// Inside the value that is being moved.
    Lifted(Vec<Step>),
}

impl Shift {
    pub fn created(path: Path) -> Self {
        Self { path, direction: Direction::In, cause: Cause::Edit }
    }

    pub fn removed(path: Path) -> Self {
        Self { path, direction: Direction::Out, cause: Cause::Edit }
    }

    pub fn caused_by(path: &Path, edit: Edit) -> Vec<Self> {
        let moving = |direction| Self { path: path.clone(), direction, cause: Cause::Move };
        let entering = |payload| match payload {
            Payload::New(_) => Self::created(path.clone()),
            Payload::Lifted => moving(Direction::In),
        };
        match edit {
            Edit::Insert(payload) => vec![entering(payload)],
            Edit::Replace(payload) => vec![Self::removed(path.clone()), entering(payload)],
            Edit::Remove => vec![Self::removed(path.clone())],
            Edit::Lift => vec![moving(Direction::Out)],
            Edit::Text { .. } => Vec::new(),
        }
    }

    /// Updates `position`, and tells whether its value is still there. The opposite direction
    /// undoes the shift.
    fn carry(&self, direction: Direction, position: &mut Position) -> bool {
        match position {
            Position::Lifted(inside) if direction == Direction::In && self.cause == Cause::Move => {
                *position = Position::Placed(self.path.join(inside));
            }
            Position::Lifted(_) => {}
            Position::Placed(path) if direction == Direction::Out && path.0.starts_with(&self.path.0) => {
                *position = Position::Lifted(path.0.split_off(self.path.0.len()));
                return self.cause == Cause::Move;
            }
            Position::Placed(path) => {
                if let Some((Step::Index(at), array)) = self.path.0.split_last()
                    && path.0.starts_with(array)
                    && let Some(Step::Index(index)) = path.0.get_mut(array.len())
                    && *index >= *at
                {
                    *index = if direction == Direction::In { *index + 1 } else { *index - 1 };
                }
            }
        }
        true
    }
}

impl Trail {
    pub fn after(scenario: Vec<Shift>) -> Self {
        Self { own: Vec::new(), scenario_length: scenario.len(), merged: scenario }
    }

    /// Notes a candidate's edit. `target` is where it landed in the merged document, if it had to.
    pub fn record(&mut self, path: &Path, target: Option<&Path>, edit: Edit) {
        self.merged.extend(target.into_iter().flat_map(|target| Shift::caused_by(target, edit)));
        let counterpart = self.merged.len().saturating_sub(1);
        self.own.extend(Shift::caused_by(path, edit).into_iter().map(|shift| (shift, counterpart)));
    }

    /// Where the value at `path` in the candidate's own document is in the merged one.
    pub fn locate(&self, path: &Path) -> Option<Path> {
        let (mut position, since) = self.origin(path);
        let survives = self.merged[since..].iter().all(|shift| shift.carry(shift.direction, &mut position));
        match position {
            Position::Placed(path) if survives => Some(path),
            _ => None,
        }
    }

    pub fn moved_by_scenario(&self, path: &Path) -> bool {
        let (mut position, since) = self.origin(path);
        let shifts = self.merged.get(since..self.scenario_length).unwrap_or_default();
        (shifts.iter())
            .map_while(|shift| {
                let survives = shift.carry(shift.direction, &mut position);
                survives.then_some(matches!(&position, Position::Lifted(inside) if inside.is_empty()))
            })
            .any(|lifted| lifted)
    }

    /// Where the value first stood in the merged document, and how many shifts came before that.
    fn origin(&self, path: &Path) -> (Position, usize) {
        let mut position = Position::Placed(path.clone());
        for (shift, counterpart) in self.own.iter().rev() {
            let undo = if shift.direction == Direction::In { Direction::Out } else { Direction::In };
            if !shift.carry(undo, &mut position)
                && let Position::Lifted(inside) = &position
            {
                return (Position::Placed(self.merged[*counterpart].path.join(inside)), counterpart + 1);
            }
        }
        (position, 0)
    }
}
