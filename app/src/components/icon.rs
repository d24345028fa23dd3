//! Icons, drawn as strokes on a 16-unit grid. They decorate a label and never replace one.

use leptos::prelude::*;

#[derive(Clone, Copy, PartialEq)]
pub enum Glyph {
    Alert,
    Check,
    Close,
    Comment,
    Copy,
    Dash,
    Edit,
    Flask,
    Image,
    Info,
    Locate,
    Moon,
    Play,
    Plus,
    Search,
    Send,
    Sidebar,
    Sun,
    Trash,
    Unfold,
    Up,
    Upload,
}

#[component]
pub fn Icon(glyph: Glyph) -> impl IntoView {
    view! {
        <svg class="icon" viewBox="0 0 16 16" aria-hidden="true">
            <path d=glyph.path() />
        </svg>
    }
    .into_any()
}

impl Glyph {
    fn path(self) -> &'static str {
        match self {
            Self::Alert => "M8 2l6.5 11.5h-13zM8 6.5v3M8 11.5v.1",
            Self::Check => "M3 8.5l3.2 3.2L13 4.8",
            Self::Close => "M4 4l8 8M12 4l-8 8",
            Self::Comment => "M2 3h12v8H7.5l-3 2.7V11H2z",
            Self::Copy => "M5.5 5.5h8v8h-8zM2.5 10.5v-8h8",
            Self::Dash => "M4 8h8",
            Self::Edit => "M2.5 13.5l.7-3.2L11 2.5 13.5 5l-7.8 7.8zM9.5 4L12 6.5",
            Self::Flask => {
                "M5.5 2h5M6.5 2v4.5L2.7 13a.7.7 0 0 0 .6 1h9.4a.7.7 0 0 0 .6-1L9.5 6.5V2M4.5 10.5h7"
            }
            Self::Image => "M2 3h12v10H2zM2 11l4-4 3 3 2-1.5 3 2.5M11 5.8v.1",
            Self::Info => "M8 1.8a6.2 6.2 0 1 0 0 12.4A6.2 6.2 0 0 0 8 1.8M8 7.5V11M8 5v.1",
            Self::Locate => "M8 4a4 4 0 1 0 0 8 4 4 0 0 0 0-8M8 1.5v4M8 10.5v4M1.5 8h4M10.5 8h4",
            Self::Moon => "M13.5 9.5A5.8 5.8 0 1 1 6.5 2.5a5 5 0 0 0 7 7z",
            Self::Play => "M4.5 2.8v10.4L13 8z",
            Self::Plus => "M8 3v10M3 8h10",
            Self::Search => "M7 2.5a4.5 4.5 0 1 0 0 9 4.5 4.5 0 0 0 0-9M10.3 10.3L14 14",
            Self::Send => "M14 2L2 6.8l4.9 2.3L9.2 14zM14 2L6.9 9.1",
            Self::Sidebar => "M2 3h12v10H2zM6 3v10",
            Self::Sun => {
                "M8 5.2a2.8 2.8 0 1 0 0 5.6 2.8 2.8 0 0 0 0-5.6M8 1.2v1.3M8 13.5v1.3M1.2 8h1.3M13.5 8h1.3\
                 M3.2 3.2l.9.9M11.9 11.9l.9.9M3.2 12.8l.9-.9M11.9 4.1l.9-.9"
            }
            Self::Trash => "M2.5 4.5h11M6 4.5v-2h4v2M4 4.5l.6 9h6.8l.6-9",
            Self::Unfold => "M5 5.5l3-3 3 3M5 10.5l3 3 3-3",
            Self::Up => "M8 13V3M4 7l4-4 4 4",
            Self::Upload => "M8 10.5v-8M5 5.5l3-3 3 3M2.5 10.5v3h11v-3",
        }
    }
}
