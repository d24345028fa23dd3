//! `assay source` and `assay observer`.

use std::path::PathBuf;

use assay_core::{Context, calls::unset_variables, json};
use assay_model::{
    Error, Result,
    operations::{Backend, prelude::*},
};

use super::{
    Exit,
    io::{self, Confirm, print},
};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Manage log sources, which imports fetch records from
    #[command(subcommand)]
    Source(Box<SourceCommand>),
    /// Manage observers, which link runs to a proxy's or gateway's logs
    #[command(subcommand)]
    Observer(ObserverCommand),
}

#[derive(clap::Subcommand)]
pub enum SourceCommand {
    /// Add a log source
    Add {
        name: String,
        #[command(flatten)]
        flags: SourceFlags,
    },
    /// Change a log source. An empty value, such as --path "" or --field NAME=, removes a setting
    Set {
        name: String,
        #[command(flatten)]
        flags: SourceFlags,
    },
    /// List log sources
    List,
    /// Delete a log source. What was imported from it stays
    #[command(alias = "remove")]
    Delete {
        name: String,
        #[command(flatten)]
        confirm: Confirm,
    },
}

#[derive(clap::Args)]
pub struct SourceFlags {
    /// Where the service's API begins. Without it, the source only maps files
    #[arg(long, value_name = "URL")]
    base_url: Option<String>,
    /// What follows the base URL, such as '/records/{ref}'
    #[arg(long, value_name = "TEMPLATE")]
    path: Option<String>,
    /// Where the request is in a record, as a JSON Pointer
    #[arg(long, value_name = "POINTER")]
    request_pointer: Option<String>,
    /// Where the response is in a record
    #[arg(long, value_name = "POINTER")]
    response_pointer: Option<String>,
    /// Set a top-level request field from elsewhere in the record
    #[arg(long = "field", value_name = "NAME=POINTER", value_parser = super::import::mapped_field)]
    fields: Vec<(String, String)>,
    /// The environment variable that holds a bearer token
    #[arg(long, value_name = "VAR", conflicts_with_all = ["user_env", "password_env"])]
    token_env: Option<String>,
    /// The environment variable that holds a user, for basic authentication
    #[arg(long, value_name = "VAR")]
    user_env: Option<String>,
    /// The environment variable that holds that user's password
    #[arg(long, value_name = "VAR")]
    password_env: Option<String>,
}

#[derive(clap::Subcommand)]
pub enum ObserverCommand {
    /// Replace a provider's observers with a JSON array of them; [] removes them all
    Set {
        provider: String,
        /// A JSON file, or - for stdin
        file: PathBuf,
    },
    /// List each provider's observers
    List,
}

impl Command {
    pub(super) async fn run(self, context: &Context) -> Result<Exit> {
        match self {
            Self::Source(command) => command.run(context).await,
            Self::Observer(command) => command.run(context).await,
        }
    }
}

impl SourceCommand {
    async fn run(self, context: &Context) -> Result<Exit> {
        let sources = context.list_log_sources(ListLogSources {}).await?;
        let input = match self {
            Self::Add { name, flags } => {
                SaveLogSource { name, revision: None, settings: flags.apply(LogSourceSettings::default()) }
            }
            Self::Set { name, flags } => {
                let found = sources.into_iter().find(|source| source.is_named(&name));
                let source = found.ok_or_else(|| Error::not_found(format_args!("the log source {name}")))?;
                SaveLogSource {
                    name,
                    revision: Some(source.revision),
                    settings: flags.apply(source.settings),
                }
            }
            Self::List => return print(&sources),
            Self::Delete { name, confirm } => {
                let deletion = context.delete_log_source(DeleteLogSource { name: name.clone() });
                return confirm.delete("log source", &name, deletion).await;
            }
        };
        let source = context.save_log_source(input).await?;
        note_unset(&source.settings.credentials);
        let mut output = serde_json::json!(source);
        output["id"] = source.name.into();
        print(&output)
    }
}

impl SourceFlags {
    fn apply(self, mut settings: LogSourceSettings) -> LogSourceSettings {
        let LogSourceSettings { base_url, path, mapping, credentials } = &mut settings;
        // One way to authenticate replaces the other.
        if self.token_env.is_some() {
            *credentials = SourceCredentials::default();
        } else if self.user_env.is_some() || self.password_env.is_some() {
            credentials.token_env = None;
        }
        for (setting, flag) in [
            (base_url, self.base_url),
            (path, self.path),
            (&mut mapping.request_pointer, self.request_pointer),
            (&mut mapping.response_pointer, self.response_pointer),
            (&mut credentials.token_env, self.token_env),
            (&mut credentials.user_env, self.user_env),
            (&mut credentials.password_env, self.password_env),
        ] {
            if let Some(value) = flag {
                *setting = Some(value).filter(|value| !value.is_empty());
            }
        }
        for (name, pointer) in self.fields {
            match pointer.as_str() {
                "" => mapping.fields.remove(&name),
                _ => mapping.fields.insert(name, pointer),
            };
        }
        settings
    }
}

impl ObserverCommand {
    async fn run(self, context: &Context) -> Result<Exit> {
        let all = context.list_observers(ListObservers {}).await?;
        let Self::Set { provider, file } = self else { return print(&all) };
        let observers = io::parse(Some(&file), parse_observers)?;
        let current = all.iter().find(|one| one.provider.eq_ignore_ascii_case(provider.trim()));
        let revision = current.map_or(0, |current| current.revision);
        let saved = context.set_observers(SetObservers { provider, revision, observers }).await?;
        let lookups = saved.observers.iter().filter_map(|observer| observer.lookup.as_ref());
        lookups.for_each(|lookup| note_unset(&lookup.credentials()));
        print(&saved)
    }
}

fn parse_observers(text: &str, name: &str) -> Result<Vec<Observer>> {
    if text.trim_start().starts_with('{') {
        return Ok(vec![json::parse(text, name)?]);
    }
    json::parse(text, name)
}

fn note_unset(credentials: &SourceCredentials) {
    for variable in unset_variables(credentials) {
        io::tell(format_args!("note: {variable} is not set here; set it wherever Assay reads these logs"));
    }
}
