//! Where on one diff each thread goes, and what choosing its lines does.

use std::collections::BTreeMap;

use assay_model::{
    Error, ThreadId,
    diff::{Block, Diff},
    experiments::{
        Anchor, Comparison, Covered, GroupedDiff, LineIndex, LineRef, MAX_COMMENT_ROWS, Thread, UpdateDraft,
    },
};
use leptos::prelude::*;

use super::{
    composer::Composer,
    state::{Reviewing, subject, use_reviewing},
    thread::{Standing, ThreadView},
};
use crate::components::{Notes, Passage, Pick, row_number, when};

#[derive(Clone, Copy, PartialEq)]
pub enum Place {
    Plain,
    Group(usize),
    /// Under the diff, for lines that it does not show.
    Beneath,
}

#[derive(Clone, Copy)]
pub struct Board {
    reviewing: Reviewing,
    /// Without its rows.
    comparison: StoredValue<Comparison>,
    index: StoredValue<LineIndex>,
    threads: Memo<Vec<Placed>>,
    composer: Memo<Option<(Place, Passage)>>,
    /// A row may be in several groups. The composer opens in the one that was clicked.
    clicked: RwSignal<Option<usize>>,
}

#[derive(Clone, PartialEq)]
struct Placed {
    id: ThreadId,
    place: Place,
    passage: Passage,
    standing: Standing,
}

/// For each group, its rows and whether each is a changed one.
type GroupRows = Vec<BTreeMap<u32, bool>>;

impl Board {
    pub fn new(comparison: Comparison, diff: &Diff, groups: &[GroupedDiff], is_grouped: Memo<bool>) -> Self {
        let (reviewing, index, clicked) = (use_reviewing(), LineIndex::of(diff), RwSignal::new(None));
        let groups = StoredValue::new(group_rows(groups, &index));
        let follows_scenario = comparison.artifact.depends_on_scenario();
        let (comparison, index) = (StoredValue::new(comparison), StoredValue::new(index));
        let place_of = move |line: LineRef, preferred: Option<usize>| match index.read_value().row(line) {
            None => Place::Beneath,
            Some(_) if !is_grouped.get() => Place::Plain,
            Some(row) => group_of(&groups.read_value(), row, preferred).map_or(Place::Beneath, Place::Group),
        };
        let place = move |Thread { id, snapshot, .. }: &Thread| {
            let comparison = comparison.read_value();
            let (place, standing) = match place_of(snapshot.anchor.last, None) {
                _ if !snapshot.is_about(&comparison) => return None,
                _ if !snapshot.is_on(&comparison) => (Place::Beneath, Standing::Outdated),
                Place::Beneath => (Place::Beneath, Standing::Apart),
                place => (place, Standing::Inline),
            };
            Some(Placed { id: *id, place, passage: passage(snapshot.anchor), standing })
        };
        let threads = Memo::new(move |_| reviewing.threads(place));
        let composer = Memo::new(move |_| {
            let (anchor, comparison) = (reviewing.composing.get()?, comparison.read_value());
            let is_current = anchor.runs == comparison.runs();
            let place = if is_current { place_of(anchor.last, clicked.get()) } else { Place::Beneath };
            let is_here = subject(anchor) == (comparison.candidate, comparison.scenario, comparison.artifact);
            is_here.then_some((place, passage(anchor)))
        });
        // The scenario on show follows the results, unless there is a discussion to read on it.
        let is_discussed = Memo::new(move |_| follows_scenario && !threads.read().is_empty());
        Effect::new(move || {
            if is_discussed.get() {
                reviewing.pin.run(());
            }
        });
        Self { reviewing, comparison, index, threads, composer, clicked }
    }

    pub fn is_composing(self) -> bool {
        self.composer.read().is_some()
    }

    pub fn notes(self, place: Place) -> Notes {
        let passages = Signal::derive(move || {
            let threads = self.threads.get().into_iter().map(|thread| (thread.place, thread.passage));
            let all = threads.chain(self.composer.get());
            all.filter(|(own, _)| *own == place).map(|(_, passage)| passage).collect()
        });
        Notes {
            index: self.index,
            passages,
            note: Callback::new(move |line| self.discussion(place, Some(line))),
            on_pick: Callback::new(move |pick| untrack(|| self.pick(place, pick)).unwrap_or_default()),
        }
    }

    pub fn beneath(self) -> AnyView {
        view! { <div class="diff-beneath">{self.discussion(Place::Beneath, None)}</div> }.into_any()
    }

    fn discussion(self, place: Place, line: Option<LineRef>) -> AnyView {
        let is_here =
            move |own: Place, passage: Passage| own == place && line.is_none_or(|line| line == passage.last);
        let threads = move || {
            let all = self.threads.get().into_iter();
            Vec::from_iter(all.filter(|thread| is_here(thread.place, thread.passage)))
        };
        let is_composing = move || self.composer.get().is_some_and(|(own, passage)| is_here(own, passage));
        view! {
            <For each=threads key=|thread| (thread.id, thread.standing) let:thread>
                <ThreadView id=thread.id standing=thread.standing />
            </For>
            {when(is_composing, Composer)}
        }
        .into_any()
    }

    fn pick(self, place: Place, pick: Pick) -> Option<()> {
        let reviewing = self.reviewing;
        let Covered { first, last, rows, .. } = self.chosen(pick)?;
        let (wanted, fits) = (Passage { first, last }, rows.len() <= MAX_COMMENT_ROWS);
        let moved =
            reviewing.moving.get().filter(|(id, _)| self.threads.read().iter().any(|own| own.id == *id));
        if let Some((_, id)) = moved {
            let update =
                UpdateDraft { id, text: None, anchor: Some(self.anchor(wanted)), keep_snapshot: false };
            reviewing.move_task.run(update, move |()| {
                reviewing.moving.set(None);
                reviewing.query.reload();
            });
            return Some(());
        }
        let shorter = self.composer.get().map_or(Passage { first: wanted.last, ..wanted }, |(_, open)| open);
        self.clicked.set(if let Place::Group(group) = place { Some(group) } else { None });
        reviewing.pin.run(());
        reviewing.compose_at(Some(self.anchor(if fits { wanted } else { shorter })));
        reviewing.new_comment().begin();
        if !fits {
            let message = format!("a comment covers at most {MAX_COMMENT_ROWS} rows; choose fewer");
            reviewing.new_comment().task.error.set(Some(Error::invalid(message)));
        }
        Some(())
    }

    fn chosen(self, pick: Pick) -> Option<Covered> {
        let index = self.index.read_value();
        match (pick, self.composer.get()) {
            (Pick::Passage(passage), _) => passage.in_diff(&index),
            (Pick::ExtendTo(line), None) => index.cover(line, line),
            (Pick::ExtendTo(line), Some((_, open))) => match index.cover(open.first, line)? {
                downwards if downwards.last == line => Some(downwards),
                _ => index.cover(line, open.last),
            },
        }
    }

    fn anchor(self, Passage { first, last }: Passage) -> Anchor {
        let comparison = self.comparison.read_value();
        let Comparison { candidate, scenario, artifact, .. } = *comparison;
        Anchor { candidate, scenario, artifact, first, last, runs: comparison.runs() }
    }
}

fn passage(anchor: Anchor) -> Passage {
    Passage { first: anchor.first, last: anchor.last }
}

fn group_rows(groups: &[GroupedDiff], index: &LineIndex) -> GroupRows {
    let rows = |group: &GroupedDiff| {
        let rows = group.diff.blocks.iter().flat_map(|block| match block {
            Block::Hunk(hunk) => hunk.rows.as_slice(),
            Block::Fold(_) => &[],
        });
        rows.filter_map(|row| Some((row_number(index, row)?, row.changed))).collect()
    };
    groups.iter().map(rows).collect()
}

/// The preferred group if it shows the row, else the first that changed it, else the first that shows it.
fn group_of(groups: &GroupRows, row: u32, preferred: Option<usize>) -> Option<usize> {
    let showing = groups.iter().enumerate().filter_map(|(group, rows)| Some((group, *rows.get(&row)?)));
    showing.min_by_key(|(group, is_changed)| (Some(*group) != preferred, !is_changed)).map(|(group, _)| group)
}
