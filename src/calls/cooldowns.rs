//! What one provider has lately refused, so that routes pass it over. Every call teaches it.

use std::{
    collections::HashMap,
    time::{Duration, Instant},
};

use assay_model::routes::Cooldown;
use parking_lot::RwLock;

use crate::{
    protocol::{Fault, NO_CONNECTION, ProviderError},
    support::after,
};

/// Where the provider names no wait, it starts here and doubles with each refusal in a row.
const FIRST_PAUSE: Duration = Duration::from_secs(5);
const LONGEST_GUESS: Duration = Duration::from_secs(60);
/// For a bad key or no credit, which only a person can mend.
const ACCOUNT_PAUSE: Duration = Duration::from_secs(5 * 60);
const LONGEST_PAUSE: Duration = Duration::from_secs(24 * 60 * 60);
const MAX_PAUSES: usize = 1_000;

/// A refusal that says one of these is about one request, not about the model.
const ABOUT_THE_REQUEST: [&str; 6] = [
    "long context",
    "routing requirements",
    "too large",
    "max_tokens",
    "reduce your message",
    "reduce the length",
];

#[derive(Default)]
pub struct Cooldowns(RwLock<HashMap<Scope, Pause>>);

#[derive(Clone, PartialEq, Eq, Hash)]
enum Scope {
    Provider,
    FreeModels,
    Model(String),
}

#[derive(Clone)]
pub struct Pause {
    pub cause: String,
    pub is_rate_limit: bool,
    since: Instant,
    length: Duration,
}

impl Cooldowns {
    /// The longest pause that covers a model.
    pub fn of(&self, model: &str, is_free: bool) -> Option<Pause> {
        let pauses = self.0.read();
        if pauses.is_empty() {
            return None;
        }
        let scopes = [Scope::Provider, Scope::Model(model.to_owned())];
        let scopes = scopes.into_iter().chain(is_free.then_some(Scope::FreeModels));
        let covering = scopes.filter_map(|scope| pauses.get(&scope)).filter(|pause| !pause.left().is_zero());
        covering.max_by_key(|pause| pause.left()).cloned()
    }

    /// For a limit that is seen to cover all of a provider's free models.
    pub fn pause_free_models(&self, error: &ProviderError, asked: Option<Duration>) {
        self.pause(Scope::FreeModels, error, asked.or(Some(LONGEST_GUESS)));
    }

    /// `has_own_headers`: the caller added headers, which a provider may refuse as it does a bad key.
    pub(super) fn refused(
        &self,
        model: &str,
        error: &ProviderError,
        asked: Option<Duration>,
        has_own_headers: bool,
    ) {
        let message = error.message.to_lowercase();
        if ABOUT_THE_REQUEST.iter().any(|words| message.contains(words)) {
            return;
        }
        let model = Scope::Model(model.to_owned());
        match (error.kind, error.status) {
            _ if error.code.as_deref() == Some(NO_CONNECTION) => self.pause(Scope::Provider, error, None),
            (Fault::RateLimited | Fault::Overloaded, _) => self.pause(model, error, asked),
            (Fault::Rejected, Some(401)) if has_own_headers => {}
            (Fault::Rejected, Some(401 | 402 | 429)) => {
                self.pause(model, error, asked.or(Some(ACCOUNT_PAUSE)))
            }
            _ => {}
        }
    }

    /// An answer to a call that was sent before a refusal says nothing about now.
    pub(super) fn answered(&self, model: &str, sent_at: Instant) {
        if !self.0.read().is_empty() {
            self.0.write().retain(|scope, pause| {
                let is_disproved = match scope {
                    Scope::Provider => true,
                    Scope::FreeModels => false,
                    Scope::Model(name) => name == model,
                };
                pause.is_remembered() && !(is_disproved && pause.since < sent_at)
            });
        }
    }

    pub(super) fn list(&self, provider: &str) -> Vec<Cooldown> {
        let pauses = self.0.read();
        let current = pauses.iter().filter(|(_, pause)| !pause.left().is_zero()).map(|(scope, pause)| {
            let (model, cause) = match scope {
                Scope::Provider => (None, pause.cause.clone()),
                Scope::FreeModels => (None, format!("{}, on its free models", pause.cause)),
                Scope::Model(name) => (Some(name.clone()), pause.cause.clone()),
            };
            Cooldown { provider: provider.to_owned(), model, cause, until: after(pause.left()) }
        });
        current.collect()
    }

    fn pause(&self, scope: Scope, error: &ProviderError, asked: Option<Duration>) {
        let mut pauses = self.0.write();
        pauses.retain(|_, pause| pause.is_remembered());
        let length = match (pauses.get(&scope), asked) {
            (Some(earlier), _) if earlier.left() > asked.unwrap_or_default() => return,
            (None, _) if pauses.len() >= MAX_PAUSES => return,
            (_, Some(asked)) => asked.min(LONGEST_PAUSE),
            (Some(earlier), None) => (earlier.length * 2).clamp(FIRST_PAUSE, LONGEST_GUESS),
            (None, None) => FIRST_PAUSE,
        };
        let is_rate_limit = error.kind == Fault::RateLimited;
        pauses.insert(scope, Pause { cause: error.summary(), is_rate_limit, since: Instant::now(), length });
    }
}

impl Pause {
    pub fn left(&self) -> Duration {
        self.length.saturating_sub(self.since.elapsed())
    }

    /// It is kept a while past its end, so that the next one can be longer.
    fn is_remembered(&self) -> bool {
        self.since.elapsed() < self.length + LONGEST_GUESS
    }
}
