//! Providers' keys: in the environment, or pasted into a private file. Never in the database.

use std::{
    fs,
    io::{self, Write},
    os::unix::fs::DirBuilderExt,
    path::{Path, PathBuf},
};

use assay_model::{
    Error, Result,
    providers::{KeyState, ProviderSettings},
};
use secrecy::SecretString;
use tempfile::NamedTempFile;
use url::Url;

use crate::secrets;

/// A file holds two lines: the origin that the key was pasted for, then the key.
pub struct Credentials {
    folder: PathBuf,
}

impl Credentials {
    pub fn new(workspace: &Path) -> Self {
        Self { folder: workspace.join("keys") }
    }

    pub fn key(&self, provider: &str, settings: &ProviderSettings) -> Result<Option<SecretString>> {
        let Some(variable) = &settings.api_key_env else { return self.pasted(provider, settings) };
        match std::env::var(variable) {
            Ok(key) if !key.trim().is_empty() => Ok(Some(key.trim().into())),
            _ => Err(Error::invalid(format!(
                "the environment variable {variable} is not set, and the provider {provider} takes its key from it; \
                 set it where Assay starts, or paste a key in Settings"
            ))),
        }
    }

    pub fn state(&self, provider: &str, settings: &ProviderSettings) -> KeyState {
        match (self.key(provider, settings), &settings.api_key_env) {
            (Ok(Some(_)), Some(_)) => KeyState::Environment,
            (Ok(Some(_)), None) => KeyState::Pasted,
            (Ok(None), _) => KeyState::None,
            (Err(_), _) => KeyState::Missing,
        }
    }

    pub fn save(&self, provider: &str, settings: &ProviderSettings, key: &str) -> Result<()> {
        let write = || -> io::Result<()> {
            fs::DirBuilder::new().recursive(true).mode(0o700).create(&self.folder)?;
            // A temporary file has mode 0600 from the start, and replaces the old key in one step.
            let mut file = NamedTempFile::new_in(&self.folder)?;
            write!(file, "{}\n{key}", origin(&settings.base_url))?;
            file.as_file().sync_all()?;
            file.persist(self.folder.join(provider))?;
            Ok(())
        };
        write().map_err(|error| self.fault(&error))
    }

    pub fn remove(&self, provider: &str) -> Result<()> {
        match fs::remove_file(self.folder.join(provider)) {
            Err(error) if error.kind() != io::ErrorKind::NotFound => Err(self.fault(&error)),
            _ => Ok(()),
        }
    }

    /// A pasted key goes only to the origin that it was pasted for.
    fn pasted(&self, provider: &str, settings: &ProviderSettings) -> Result<Option<SecretString>> {
        match fs::read_to_string(self.folder.join(provider)) {
            Ok(text) => Ok(text.strip_prefix(&format!("{}\n", origin(&settings.base_url))).map(Into::into)),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            Err(error) => Err(self.fault(&error)),
        }
    }

    fn fault(&self, error: &io::Error) -> Error {
        Error::internal(format_args!("{}: {error}", self.folder.display()))
    }
}

pub fn origin(base_url: &str) -> String {
    Url::parse(base_url).map(|url| url.origin().ascii_serialization()).unwrap_or_default()
}

/// Errors never quote the name, because people paste the key itself here.
pub fn checked_variable(name: &str, example: &str) -> Result<String> {
    let is_name = (1..=64).contains(&name.len())
        && !name.starts_with(|first: char| first.is_ascii_digit())
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    let is_token =
        name.len() >= 20 && !name.contains('_') && name.bytes().filter(u8::is_ascii_digit).count() >= 3;
    if !is_name || is_token || secrets::scan_text(name).high > 0 {
        return Err(Error::invalid(format!(
            "give the name of an environment variable, such as {example}, and not the key"
        )));
    }
    if matches!(name, "ASSAY_DATABASE_URL" | "ASSAY_BACKUP_PASSPHRASE") {
        return Err(Error::invalid(format!("{name} is Assay's own secret, and is never sent anywhere")));
    }
    Ok(name.to_owned())
}
