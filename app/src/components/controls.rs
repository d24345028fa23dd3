//! Keeps a form control and its signal in step, without losing what was typed before hydration.

use js_sys::Reflect;
use leptos::prelude::*;
use wasm_bindgen::JsValue;

use crate::{browser::use_hydrated, format::escape_html};

/// Binds the `value` of an input, a text area or a select. Its `input` handler must set the signal.
pub fn bind_value(control: impl Fn() -> Option<JsValue> + 'static, value: RwSignal<String>) {
    bind(Box::new(control), value);
}

/// Leptos writes a text area's children into the page unescaped, so its text goes in as escaped markup.
pub fn text_area_markup(text: &str) -> String {
    // The parser drops one line break at the start.
    let padding = if cfg!(feature = "ssr") && text.starts_with(['\n', '\r']) { "\n" } else { "" };
    format!("{padding}{}", escape_html(text))
}

fn bind(control: Box<dyn Fn() -> Option<JsValue>>, value: RwSignal<String>) {
    let mut came_from_server = !use_hydrated().get_untracked();
    Effect::new(move || {
        let (Some(control), wanted) = (control(), value.get()) else { return };
        let read = |property: &str| Reflect::get(&control, &property.into()).ok()?.as_string();
        let shown = read("value").unwrap_or_default();
        // A select has no default value: what it shows is always one of its choices.
        let untouched = read("defaultValue").is_some_and(|default| default == shown);
        if shown == wanted {
            came_from_server = false;
        } else if std::mem::take(&mut came_from_server) && !untouched {
            value.set(shown);
        } else {
            Reflect::set(&control, &"value".into(), &wanted.into()).ok();
        }
    });
}
