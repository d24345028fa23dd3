//! Users, roles and sign-in.

use std::fmt;

use crate::{Timestamp, UserId};

pub const MIN_PASSWORD_CHARS: usize = 10;

keywords! {
    /// Ordered: an administrator can do all that a member can.
    pub enum Role as "role" {
        Member = "member", "Member";
        Admin = "admin", "Administrator";
    }
}

/// A password, key or token on its way in or out. It never shows in a log.
#[derive(Clone, Default, PartialEq, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
pub struct Secret(pub String);

impl fmt::Debug for Secret {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("[redacted]")
    }
}

records! {
    /// Who is calling.
    pub struct Viewer {
        pub name: String,
        pub role: Role,
        /// `None` for an API key and for the command line.
        pub user: Option<UserId>,
    }

    pub struct SignInState {
        pub viewer: Option<Viewer>,
        /// No user exists yet: the link that the server printed creates the first one.
        pub needs_setup: bool,
    }

    pub struct User {
        pub id: UserId,
        pub name: String,
        pub role: Role,
        pub created_at: Timestamp,
        pub revision: u32,
    }
}

inputs! {
    pub struct GetSignInState {}

    pub struct SignIn {
        pub name: String,
        pub password: Secret,
    }

    pub struct SetUp {
        /// From the one-use link, `/setup?token=…`.
        pub token: Secret,
        pub name: String,
        pub password: Secret,
    }

    pub struct SignOut {}

    pub struct ChangePassword {
        pub current: Secret,
        pub password: Secret,
    }

    pub struct ListUsers {}

    pub struct CreateUser {
        pub name: String,
        pub password: Secret,
        pub role: Role,
    }

    pub struct UpdateUser {
        pub id: UserId,
        pub revision: u32,
        pub role: Role,
        /// A new password, which also signs the user out everywhere.
        pub password: Option<Secret>,
    }

    pub struct DeleteUser {
        pub id: UserId,
    }
}
