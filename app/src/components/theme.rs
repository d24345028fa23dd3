//! The light and dark switch. Until it is used, the style sheet follows the system.

use leptos::prelude::*;

use super::{Glyph, IconButton};
use crate::browser::{Memory, set_document_attribute};

/// The server cannot know the theme, so both buttons are rendered and the style sheet hides one.
#[component]
pub fn ThemeSwitch() -> impl IntoView {
    view! {
        <span class="in-light">
            <IconButton label="Switch to the dark theme" glyph=Glyph::Moon on_click=|| choose("dark") />
        </span>
        <span class="in-dark">
            <IconButton label="Switch to the light theme" glyph=Glyph::Sun on_click=|| choose("light") />
        </span>
    }
    .into_any()
}

fn choose(theme: &str) {
    set_document_attribute("data-theme", theme);
    Memory::Browser.remember("theme", theme);
}
