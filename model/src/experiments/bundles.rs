//! Bundles: one experiment, with its runs and reviews, as a file for another workspace.

use crate::{ExperimentId, Timestamp};

records! {
    /// What to know before sharing a bundle.
    pub struct ExportCheck {
        pub bytes: u64,
        /// Where its text looks as if it holds a secret. Nothing is removed.
        pub warnings: Vec<String>,
        /// Unfinished comments, which are their authors' own and stay behind.
        pub drafts: u32,
    }

    pub struct Export {
        pub text: String,
        pub check: ExportCheck,
    }

    pub struct Provenance {
        /// Its ID in the workspace that exported it.
        pub experiment: ExperimentId,
        pub assay_version: String,
        pub exported_by: String,
        pub exported_at: Timestamp,
        pub imported_by: String,
        pub imported_at: Timestamp,
    }
}

inputs! {
    pub struct CheckExport {
        pub experiment: ExperimentId,
    }

    /// `GET /download/bundles/{experiment}` gives the same text as a file.
    pub struct ExportBundle {
        pub experiment: ExperimentId,
    }

    /// Files go to `POST /upload/bundle`: multipart `file`.
    pub struct ImportBundle {
        pub text: String,
    }
}
