//! The parts of a run that a page fetches one at a time, since together they can be tens of megabytes.

use crate::RunId;

const ROOT: &str = "/media/runs";

#[derive(Clone, Copy)]
pub enum RunMedia {
    /// The [`Run`](super::Run) without its `request` and `response`. Its images are addresses.
    Outline,
    /// [`RunBodies`].
    Bodies,
    /// The bytes that were sent, as a file.
    Request,
    /// An image in the request, counted from 0.
    Image(usize),
}

records! {
    pub struct RunBodies {
        /// With indentation.
        pub request: String,
        /// Whether long base64 data in `request` was cut.
        pub is_shortened: bool,
        pub response: Option<String>,
    }
}

impl RunMedia {
    pub fn path(self, run: RunId) -> String {
        match self {
            Self::Outline => format!("{ROOT}/{run}/outline"),
            Self::Bodies => format!("{ROOT}/{run}/bodies"),
            Self::Request => format!("{ROOT}/{run}/request"),
            Self::Image(index) => format!("{ROOT}/{run}/images/{index}"),
        }
    }

    /// Exact, because a request may give any text as an image's URL.
    pub fn is_image_path(url: &str) -> bool {
        let place = url.strip_prefix(ROOT).and_then(|rest| rest.strip_prefix('/')?.split_once("/images/"));
        place.is_some_and(|(run, index)| run.parse::<RunId>().is_ok() && index.parse::<usize>().is_ok())
    }
}
