//! Choosing lines with a pointer or the keyboard. The handlers are the diff's, and read the line from the markup.

use assay_model::experiments::{DiffSide, LineRef};
use leptos::prelude::*;
use wasm_bindgen::JsCast;
use web_sys::{Element, EventTarget, HtmlElement, KeyboardEvent, MouseEvent, PointerEvent};

use super::notes::{Marks, Passage, Pick};

#[derive(Clone, Copy)]
pub struct Picker {
    marks: Marks,
    /// The line on which the pointer went down.
    pressed: StoredValue<Option<LineRef>>,
}

impl Picker {
    pub fn new(marks: Marks) -> Self {
        Self { marks, pressed: StoredValue::new(None) }
    }

    pub fn press(self, event: &PointerEvent) {
        self.cancel();
        self.pressed.set_value(handle_at(event.target()).filter(|_| event.button() == 0));
    }

    pub fn drag(self, event: &PointerEvent) -> Option<()> {
        let first = self.pressed.get_value()?;
        // A finger's events all go to where it went down.
        let last =
            line_at(&document().element_from_point(event.client_x() as f32, event.client_y() as f32)?)?;
        self.select((first != last).then_some(Passage { first, last }));
        Some(())
    }

    /// Ends a drag. A press on one line is left to the click that follows.
    pub fn release(self) -> Option<()> {
        self.pressed.write_value().take()?;
        self.pick(Pick::Passage(self.marks.selected.get_untracked()?))
    }

    pub fn cancel(self) {
        self.pressed.set_value(None);
        self.select(None);
    }

    pub fn click(self, event: &MouseEvent) -> Option<()> {
        let line = handle_at(event.target())?;
        self.pick(match self.marks.selected.get_untracked() {
            Some(passage) => Pick::Passage(passage),
            None if event.shift_key() => Pick::ExtendTo(line),
            None => Pick::Passage(Passage { first: line, last: line }),
        })
    }

    /// The diff is one tab stop, in which the arrow keys go from line to line.
    pub fn key(self, event: &KeyboardEvent) -> Option<()> {
        let (diff, from) = (element(event.current_target())?, element(event.target())?);
        let line = handle_at(event.target());
        if line.is_none() && from != diff || event.alt_key() || event.ctrl_key() || event.meta_key() {
            return None;
        }
        let direction = match event.key().as_str() {
            "ArrowDown" => (0, 1),
            "ArrowUp" => (0, -1),
            "ArrowRight" => (1, 0),
            "ArrowLeft" => (-1, 0),
            "Escape" | "Tab" => {
                self.cancel();
                return None;
            }
            _ => return None,
        };
        let next = match line {
            Some(_) => neighbour(&diff, &from, direction)?,
            None => gutters(&diff).min_by_key(|gutter| (gutter.offset_top(), -gutter.offset_left()))?,
        };
        event.prevent_default();
        let first = self.marks.selected.get_untracked().map(|passage| passage.first).or(line);
        let passage = first.zip(line_at(&next)).map(|(first, last)| Passage { first, last });
        self.select(passage.filter(|_| event.shift_key()));
        next.focus().ok()
    }

    fn select(self, passage: Option<Passage>) {
        if self.marks.selected.get_untracked() != passage {
            self.marks.selected.set(passage);
        }
    }

    fn pick(self, pick: Pick) -> Option<()> {
        self.cancel();
        self.marks.notes.map(|notes| notes.on_pick.run(pick))
    }
}

/// Esc in a note returns the focus to its line.
pub fn leave_note(event: &KeyboardEvent, LineRef { side, number }: LineRef) -> Option<()> {
    let run = element(event.current_target()).filter(|_| event.key() == "Escape")?.parent_element()?;
    let gutter = run.query_selector(&format!(".line.{side} [data-{side}='{number}']")).ok()??;
    gutter.dyn_into::<HtmlElement>().ok()?.focus().ok()
}

fn element(target: Option<EventTarget>) -> Option<HtmlElement> {
    target?.dyn_into().ok()
}

fn handle_at(target: Option<EventTarget>) -> Option<LineRef> {
    line_at(&element(target)?.closest("button.gutter, button.gutter + .sign").ok()??)
}

fn line_at(inside: &Element) -> Option<LineRef> {
    let cell = inside.closest(".line").ok()??;
    let side = if cell.class_list().contains("left") { DiffSide::Left } else { DiffSide::Right };
    let number = cell.first_element_child()?.get_attribute(&format!("data-{side}"))?.parse().ok()?;
    Some(LineRef { side, number })
}

fn gutters(diff: &Element) -> impl Iterator<Item = HtmlElement> {
    let found = diff.query_selector_all("button.gutter").ok();
    let all = found.into_iter().flat_map(|found| (0..found.length()).filter_map(move |at| found.item(at)));
    all.filter_map(|node| node.dyn_into::<HtmlElement>().ok()).filter(|gutter| gutter.offset_width() > 0)
}

/// It goes by the screen, since only the style sheet knows whether the diff is split.
fn neighbour(diff: &Element, from: &HtmlElement, (across, down): (i32, i32)) -> Option<HtmlElement> {
    let (left, top) = (from.offset_left(), from.offset_top());
    let offsets =
        gutters(diff).map(|gutter| (gutter.offset_left() - left, gutter.offset_top() - top, gutter));
    let ahead = offsets.filter(|(x, y, _)| x * across + y * down > 0);
    ahead.min_by_key(|(x, y, _)| (x.abs(), y.abs())).map(|(_, _, gutter)| gutter)
}
