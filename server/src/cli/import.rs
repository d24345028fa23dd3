//! `assay import`.

use std::path::PathBuf;

use assay_core::Context;
use assay_model::{
    Error, Result,
    conversation::Protocol,
    operations::{Backend, prelude::*},
};

use super::{Exit, io};

#[derive(clap::Args)]
pub struct Import {
    /// A JSON file, or - for stdin
    file: PathBuf,
    /// request, capture or log [default: recognised by shape]
    #[arg(long)]
    format: Option<ImportFormat>,
    /// chat, responses or messages [default: recognised by shape]
    #[arg(long)]
    protocol: Option<Protocol>,
    #[arg(long)]
    title: Option<String>,
    /// A historical response: JSON, or the text of a stream
    #[arg(long, value_name = "FILE")]
    response: Option<PathBuf>,
    /// Where the request is in the file, as a JSON Pointer
    #[arg(long, value_name = "POINTER")]
    request_pointer: Option<String>,
    /// Where the response is in the file
    #[arg(long, value_name = "POINTER")]
    response_pointer: Option<String>,
    /// Set a top-level request field from elsewhere in the file
    #[arg(long = "field", value_name = "NAME=POINTER", value_parser = mapped_field)]
    fields: Vec<(String, String)>,
}

impl Import {
    pub(super) async fn run(self, context: &Context) -> Result<Exit> {
        io::print(&context.import_experiment(self.read()?).await?)
    }

    fn read(self) -> Result<ImportExperiment> {
        let Self { file, format, protocol, title, response, request_pointer, response_pointer, fields } =
            self;
        let mapping = Mapping { request_pointer, response_pointer, fields: fields.into_iter().collect() };
        Ok(ImportExperiment {
            text: io::read(&file)?,
            reference: None,
            response: response.as_deref().map(io::read).transpose()?,
            options: ImportOptions { title, format, protocol, mapping, source: None },
        })
    }
}

pub(super) fn mapped_field(text: &str) -> Result<(String, String)> {
    let (name, pointer) = text
        .split_once('=')
        .ok_or_else(|| Error::invalid("write NAME=POINTER, such as model=/meta/model"))?;
    Ok((name.to_owned(), pointer.to_owned()))
}
