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
    /// A file, or - for stdin; with --source, also a record's ID or URL
    file: PathBuf,
    /// List the requests in the file, and store nothing
    #[arg(long, conflicts_with_all = ["entry", "title"])]
    list: bool,
    /// List only entries with these words in their ID, title, model or time
    #[arg(long, requires = "list", value_name = "WORDS")]
    search: Option<String>,
    /// How many entries to skip in the list
    #[arg(long, requires = "list", value_name = "N")]
    offset: Option<u32>,
    /// How many entries to list [default: 100]
    #[arg(long, requires = "list", value_name = "N")]
    limit: Option<u32>,
    /// Which request of many to import
    #[arg(long, value_name = "NUMBER|ID")]
    entry: Option<String>,
    /// The log source that fetches the record, or whose mapping reads the file
    #[arg(long, value_name = "NAME")]
    source: Option<String>,
    /// Fetch FILE from the source, even if a file has that name
    #[arg(long = "ref", requires = "source")]
    is_reference: bool,
    /// request, capture, log, curl, har, batch, langfuse, litellm, bifrost or otel [default: recognised by shape]
    #[arg(long)]
    format: Option<ImportFormat>,
    /// chat, responses or messages [default: recognised by shape]
    #[arg(long)]
    protocol: Option<Protocol>,
    #[arg(long)]
    title: Option<String>,
    /// A historical response: JSON, the text of a stream, or a batch's output file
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
        let reference = self.reference(context).await?;
        let Self { format, protocol, title, source, entry, request_pointer, response_pointer, .. } = self;
        let mapping =
            Mapping { request_pointer, response_pointer, fields: self.fields.into_iter().collect() };
        let import = ImportExperiment {
            text: if reference.is_some() { String::new() } else { io::read(&self.file)? },
            reference,
            response: self.response.as_deref().map(io::read).transpose()?,
            options: ImportOptions { title, format, protocol, mapping, source, entry },
        };
        if !self.list {
            return io::print(&context.import_experiment(import).await?);
        }
        let offset = self.offset.unwrap_or(0);
        let input = ListImportEntries { search: self.search, offset, limit: self.limit, ..import.into() };
        let listed = context.list_import_entries(input).await?;
        let end = offset as usize + listed.entries.len();
        if end < listed.matching as usize {
            let more = listed.matching as usize - end;
            io::tell(format_args!("{more} more are not shown; use --search, --limit or --offset {end}."));
        }
        io::print(&listed)
    }

    /// The positional argument, where it names a record at the source and not a file.
    async fn reference(&self, context: &Context) -> Result<Option<String>> {
        let text = self.file.to_string_lossy();
        let is_url = text.starts_with("http://") || text.starts_with("https://");
        let is_reference = match &self.source {
            None if is_url => {
                return Err(Error::invalid(
                    "a URL is fetched only through a log source; name one with --source, or download the file",
                ));
            }
            None => false,
            Some(_) if is_url || self.is_reference => true,
            Some(_) if text == "-" || self.file.exists() => false,
            Some(name) => {
                // An unknown name is left for the import to refuse.
                let choices = context.list_log_source_choices(ListLogSourceChoices {}).await?;
                choices.iter().find(|choice| choice.name == *name).is_none_or(|choice| choice.can_fetch)
            }
        };
        Ok(is_reference.then(|| text.into_owned()))
    }
}

pub(super) fn mapped_field(text: &str) -> Result<(String, String)> {
    let (name, pointer) = text
        .split_once('=')
        .ok_or_else(|| Error::invalid("write NAME=POINTER, such as model=/meta/model"))?;
    Ok((name.to_owned(), pointer.to_owned()))
}
