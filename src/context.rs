//! The engine as one caller sees it. Every operation takes this.

use std::{net::IpAddr, ops::Deref, sync::Arc};

use assay_model::{
    Result,
    auth::{Role, Secret, Viewer},
};
use parking_lot::Mutex;

use crate::{Engine, Mandate, mandate};

pub struct Context {
    pub engine: Arc<Engine>,
    pub viewer: Option<Viewer>,
    pub channel: Channel,
    /// Set when the caller is a coding agent.
    pub mandate: Option<Mandate>,
    session_change: Mutex<Option<SessionChange>>,
}

pub enum Channel {
    /// Whoever can open the workspace's files is its administrator.
    CommandLine,
    Http {
        address: IpAddr,
        session: Option<Secret>,
    },
}

/// What an operation wants done with the caller's cookie.
pub enum SessionChange {
    Start(Secret),
    End,
}

impl Context {
    pub fn new(engine: Arc<Engine>, viewer: Option<Viewer>, channel: Channel) -> Self {
        Self { engine, viewer, channel, mandate: None, session_change: Mutex::default() }
    }

    pub fn command_line(engine: Arc<Engine>) -> Self {
        let viewer = Viewer { name: "command line".to_owned(), role: Role::Admin, user: None };
        Self::new(engine, Some(viewer), Channel::CommandLine)
    }

    pub fn agent(engine: Arc<Engine>, name: String, mandate: Mandate) -> Self {
        let viewer = Viewer { name, role: Role::Member, user: None };
        Self { mandate: Some(mandate), ..Self::new(engine, Some(viewer), Channel::CommandLine) }
    }

    pub fn role(&self) -> Option<Role> {
        self.viewer.as_ref().map(|viewer| viewer.role)
    }

    /// The name to record as having made something.
    pub fn author(&self) -> String {
        self.viewer.as_ref().map(|viewer| viewer.name.clone()).unwrap_or_default()
    }

    /// Refuses anyone but an administrator or `author`. `action` reads as: `delete this review`.
    pub fn allow_author(&self, author: &str, action: &str) -> Result<()> {
        if self.role() == Some(Role::Admin) || self.author() == author {
            return Ok(());
        }
        Err(mandate::refusal(&format!("only {author} or an administrator can {action}")))
    }

    pub fn take_session_change(&self) -> Option<SessionChange> {
        self.session_change.lock().take()
    }

    pub(crate) fn change_session(&self, change: SessionChange) {
        *self.session_change.lock() = Some(change);
    }
}

impl Deref for Context {
    type Target = Engine;

    fn deref(&self) -> &Engine {
        &self.engine
    }
}
