//! Moving an experiment between workspaces.

use std::{
    io::Write,
    path::{Path, PathBuf},
};

use assay_core::Context;
use assay_model::{
    Error, ExperimentId, MAX_BUNDLE_BYTES, Result,
    operations::{Backend, prelude::*},
};

use super::{Exit, io};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Write an experiment, with its runs and reviews, to a bundle
    Export {
        experiment: ExperimentId,
        /// The file to write, or - for stdout
        #[arg(long, value_name = "FILE")]
        out: PathBuf,
    },
    /// Import a bundle as a new experiment
    ImportBundle {
        /// A file from `assay export`, or - for stdin
        file: PathBuf,
    },
}

impl Command {
    pub(super) async fn run(self, context: &Context) -> Result<Exit> {
        match self {
            Self::Export { experiment, out } => {
                let Export { text, check } = context.export_bundle(ExportBundle { experiment }).await?;
                check.warnings.iter().for_each(|warning| io::tell(format_args!("warning: {warning}")));
                if check.drafts > 0 {
                    io::tell(format_args!("note: unfinished comments are not exported ({}).", check.drafts));
                }
                if out == Path::new("-") {
                    return io::print_text(text.trim_end());
                }
                write(&out, &text)
                    .map_err(|error| Error::invalid(format!("cannot write {}: {error}", out.display())))?;
                let file = out.to_string_lossy();
                io::print(
                    &serde_json::json!({"id": experiment, "file": file, "bytes": check.bytes, "warnings": check.warnings}),
                )
            }
            Self::ImportBundle { file } => {
                let text = io::read_within(&file, MAX_BUNDLE_BYTES)?;
                io::print(&context.import_bundle(ImportBundle { text }).await?)
            }
        }
    }
}

/// A failure leaves an earlier file whole. Only its owner can read the new one.
fn write(path: &Path, text: &str) -> std::io::Result<()> {
    // A pipe or a device must be written to, not replaced.
    if path.metadata().is_ok_and(|existing| !existing.is_file()) {
        return std::fs::write(path, text);
    }
    let path = path.canonicalize().or_else(|_| std::path::absolute(path))?;
    let mut file = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(&path))?;
    file.write_all(text.as_bytes())?;
    file.as_file().sync_all()?;
    Ok(file.persist(path).map(drop)?)
}
