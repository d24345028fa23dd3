//! Named log sources: where logged requests are fetched from, and how their records are read.

use super::Mapping;

records! {
    /// The names of environment variables: a bearer token, or a user and a password.
    #[derive(Default)]
    #[serde(default, deny_unknown_fields)]
    pub struct SourceCredentials {
        pub token_env: Option<String>,
        pub user_env: Option<String>,
        pub password_env: Option<String>,
    }

    #[derive(Default)]
    #[serde(default, deny_unknown_fields)]
    pub struct LogSourceSettings {
        /// Without it, the source is only a mapping for exported files.
        pub base_url: Option<String>,
        /// Turns a reference into a path: `/records/{ref}`.
        pub path: Option<String>,
        pub mapping: Mapping,
        pub credentials: SourceCredentials,
    }

    pub struct LogSource {
        pub name: String,
        pub revision: u32,
        pub settings: LogSourceSettings,
        /// Those of its variables that are not set where Assay runs.
        pub unset_variables: Vec<String>,
    }

    pub struct LogSourceChoice {
        pub name: String,
        pub can_fetch: bool,
    }
}

inputs! {
    pub struct ListLogSources {}

    pub struct ListLogSourceChoices {}

    pub struct SaveLogSource {
        pub name: String,
        /// Of the source to change. Without it, the source is new.
        pub revision: Option<u32>,
        pub settings: LogSourceSettings,
    }

    pub struct DeleteLogSource {
        pub name: String,
    }
}

impl LogSource {
    pub fn is_named(&self, name: &str) -> bool {
        self.name == name.trim().to_lowercase()
    }
}
