//! Asks before unsaved edits are lost: to a link, to Back, to a reload or to closing the tab.

use leptos::prelude::*;
use wasm_bindgen::{JsCast, closure::Closure};
use web_sys::{Element, Event, HtmlAnchorElement, MouseEvent, Url};

use crate::location::{guard_history, use_address};

pub fn confirm_discarding() -> bool {
    window().confirm_with_message("Discard your unsaved edits?").unwrap_or(true)
}

/// Holds for as long as the calling page is on show.
pub fn confirm_leaving(is_edited: impl Fn() -> bool + Copy + Send + Sync + 'static) {
    let address = use_address();
    let here = move || address.with(&[]);
    let stays =
        move |target: &str| form_at(target) != form_at(&here()) && is_edited() && !confirm_discarding();
    let on_click = move |event: Event| {
        if followed_link(&event).is_some_and(|target| stays(&target)) {
            event.prevent_default();
        }
    };
    guard_history(Callback::new(move |target: String| stays(&target).then(here)));
    let on_unload = move |event: Event| {
        if is_edited() {
            event.prevent_default();
        }
    };
    Effect::new(move || {
        StoredValue::new_local([Listener::new("click", on_click), Listener::new("beforeunload", on_unload)]);
    });
}

/// What decides the form that an address shows: its path, what it starts from, and its table.
fn form_at(address: &str) -> Option<(String, [Option<String>; 2])> {
    let url = Url::new_with_base(address, &window().location().href().ok()?).ok()?;
    Some((url.pathname(), ["from", "table"].map(|name| url.search_params().get(name))))
}

/// The address that a click opens in this tab.
fn followed_link(event: &Event) -> Option<String> {
    let click = event.dyn_ref::<MouseEvent>()?;
    let link = event.target()?.dyn_into::<Element>().ok()?.closest("a[href]").ok()??;
    let link = link.dyn_into::<HtmlAnchorElement>().ok()?;
    let opens_elsewhere =
        click.ctrl_key() || click.meta_key() || click.shift_key() || !link.target().is_empty();
    (!opens_elsewhere).then(|| link.href())
}

/// Listens on the window until it is dropped. It captures, so that it comes before the router.
struct Listener {
    event: &'static str,
    handler: Closure<dyn Fn(Event)>,
}

impl Listener {
    fn new(event: &'static str, handler: impl Fn(Event) + 'static) -> Self {
        let handler = Closure::<dyn Fn(Event)>::new(move |event: Event| untrack(|| handler(event)));
        window()
            .add_event_listener_with_callback_and_bool(event, handler.as_ref().unchecked_ref(), true)
            .ok();
        Self { event, handler }
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        let handler = self.handler.as_ref().unchecked_ref();
        window().remove_event_listener_with_callback_and_bool(self.event, handler, true).ok();
    }
}
