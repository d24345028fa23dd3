//! Rows that are left out until they are asked for, or until a note needs them.
//!
//! A gap opens once, into rows with a smaller gap on either side. So what is on show is never built again.

use std::ops::Range;

use leptos::prelude::*;

use super::notes::{Extents, Marks, middle};
use crate::components::stepwise::more_button;

pub const ROWS_AT_ONCE: usize = 400;
const CONTEXT: usize = 2;

#[derive(Clone)]
pub struct Items {
    pub extents: Extents,
    pub marks: Marks,
    /// What an item is called on the button.
    pub noun: &'static str,
    pub render: Callback<Range<usize>, AnyView>,
}

impl Items {
    pub fn showing_first(self, first: usize) -> AnyView {
        let total = self.extents.0.len();
        self.opened(0..total, 0..first.min(total))
    }

    fn opened(&self, all: Range<usize>, shown: Range<usize>) -> AnyView {
        let (before, after) = (self.gap(all.start..shown.start), self.gap(shown.end..all.end));
        let rows = (!shown.is_empty()).then(|| self.render.run(shown));
        before.into_iter().chain(rows).chain(after).collect_view().into_any()
    }

    fn gap(&self, hidden: Range<usize>) -> Option<AnyView> {
        let (Range { start, end }, items, asked) = (hidden, self.clone(), RwSignal::new(false));
        if start >= end {
            return None;
        }
        let shown = Memo::new(move |earlier: Option<&Option<Range<usize>>>| match earlier {
            Some(Some(shown)) => Some(shown.clone()),
            _ if asked.get() => Some(start..end.min(start + ROWS_AT_ONCE)),
            _ => items.noted(start..end),
        });
        let items = self.clone();
        let content = move || {
            let shown = shown.get();
            untrack(|| match shown {
                Some(shown) => items.opened(start..end, shown),
                None => more_button(end - start, ROWS_AT_ONCE, items.noun, move || asked.set(true)),
            })
        };
        Some(content.into_any())
    }

    fn noted(&self, among: Range<usize>) -> Option<Range<usize>> {
        let noted = self.marks.noted.read();
        let found = noted.iter().filter_map(|noted| self.extents.holding(&noted.rows, &among)).collect();
        let Range { start, end } = middle(found, |items| items.start)?;
        Some(start.saturating_sub(CONTEXT).max(among.start)..(end + CONTEXT).min(among.end))
    }
}
