//! What only a browser has: hydration, timers and local storage. Call these from effects and handlers.

use std::time::Duration;

use futures::future::abortable;
use js_sys::{Function, Reflect};
use leptos::{prelude::*, task::spawn_local};
use wasm_bindgen::JsCast;
use web_sys::HtmlElement;

const TYPING_PAUSE: Duration = Duration::from_millis(250);

#[derive(Clone, Copy)]
struct Hydrated(RwSignal<bool>);

/// Called once, by the root. It also marks the document, for style sheets and browser tests.
pub fn provide_hydrated() {
    let hydrated = RwSignal::new(false);
    provide_context(Hydrated(hydrated));
    Effect::new(move || {
        hydrated.set(true);
        set_document_attribute("data-hydrated", "");
    });
}

/// False on the server and until the page's handlers are attached.
pub fn use_hydrated() -> Signal<bool> {
    use_context::<Hydrated>().map_or_else(|| false.into(), |hydrated| hydrated.0.into())
}

pub fn set_document_attribute(name: &str, value: &str) {
    if let Some(root) = document().document_element() {
        root.set_attribute(name, value).ok();
    }
}

/// Focuses the first match of `selector`, once the page shows what has just changed.
pub fn focus_soon(selector: String) {
    let focus =
        move || document().query_selector(&selector).ok()??.dyn_into::<HtmlElement>().ok()?.focus().ok();
    request_animation_frame(move || focus().unwrap_or_default());
}

/// Runs `action` once the signals that `track` reads have stopped changing, and once at the start.
pub fn after_typing(track: impl Fn() + 'static, action: impl Fn() + Copy + 'static) {
    Effect::new(move || {
        track();
        if let Ok(timer) = set_timeout_with_handle(move || untrack(action), TYPING_PAUSE) {
            on_cleanup(move || timer.clear());
        }
    });
}

/// Runs `work` until it ends, or until the calling effect runs again or goes away.
pub fn run_while_shown(work: impl Future<Output = ()> + 'static) {
    let (work, handle) = abortable(work);
    on_cleanup(move || handle.abort());
    spawn_local(async move { work.await.unwrap_or_default() });
}

/// Waits for `pause`, and then for as long as the tab is hidden.
pub async fn pause_polling(pause: Duration) {
    sleep(pause).await;
    while document().hidden() {
        sleep(pause).await;
    }
}

/// Milliseconds on a clock that never jumps.
pub fn performance_now() -> Option<f64> {
    let performance = Reflect::get(&window(), &"performance".into()).ok()?;
    let now: Function = Reflect::get(&performance, &"now".into()).ok()?.dyn_into().ok()?;
    now.call0(&performance).ok()?.as_f64()
}

pub async fn sleep(duration: Duration) {
    let (wake, woken) = futures::channel::oneshot::channel();
    set_timeout(move || wake.send(()).unwrap_or_default(), duration);
    woken.await.ok();
}

/// Where the browser keeps a value. Both outlive a reload.
#[derive(Clone, Copy)]
pub enum Memory {
    Browser,
    /// No other tab can read or overwrite it.
    Tab,
}

impl Memory {
    /// Storage may be switched off, in which case nothing is remembered. An empty value forgets its key.
    pub fn remember(self, key: &str, value: &str) {
        if let Some(storage) = self.storage() {
            let key = format!("assay.{key}");
            if value.is_empty() { storage.remove_item(&key) } else { storage.set_item(&key, value) }.ok();
        }
    }

    pub fn recall(self, key: &str) -> Option<String> {
        self.storage()?.get_item(&format!("assay.{key}")).ok()?
    }

    fn storage(self) -> Option<web_sys::Storage> {
        match self {
            Self::Browser => window().local_storage(),
            Self::Tab => window().session_storage(),
        }
        .ok()?
    }
}
