//! `assay user`.

use assay_core::Context;
use assay_model::{
    Error, Result,
    auth::{CreateUser, DeleteUser, ListUsers, Role, UpdateUser, User},
    operations::Backend,
};

use super::{
    Exit,
    io::{Confirm, print, read_secret},
};

#[derive(clap::Subcommand)]
pub enum UserCommand {
    /// Add a user. The password is the first line of stdin
    Add {
        name: String,
        /// member or admin
        #[arg(long, default_value = "member")]
        role: Role,
    },
    /// List users
    List,
    /// Change a user's role or password
    Set {
        name: String,
        /// member or admin
        #[arg(long, required_unless_present = "password_stdin")]
        role: Option<Role>,
        /// Take a new password from the first line of stdin
        #[arg(long)]
        password_stdin: bool,
    },
    /// Delete a user, with their sessions and keys
    Remove {
        name: String,
        #[command(flatten)]
        confirm: Confirm,
    },
}

impl UserCommand {
    pub(super) async fn run(self, context: &Context) -> Result<Exit> {
        match self {
            Self::Add { name, role } => print(
                &context.create_user(CreateUser { name, password: read_secret("password")?, role }).await?,
            ),
            Self::List => print(&context.list_users(ListUsers {}).await?),
            Self::Set { name, role, password_stdin } => {
                let User { id, revision, role: current, .. } = find_user(context, &name).await?;
                let password = password_stdin.then(|| read_secret("password")).transpose()?;
                print(
                    &context
                        .update_user(UpdateUser { id, revision, role: role.unwrap_or(current), password })
                        .await?,
                )
            }
            Self::Remove { name, confirm } => {
                let id = find_user(context, &name).await?.id;
                confirm.delete("user", name, context.delete_user(DeleteUser { id })).await
            }
        }
    }
}

async fn find_user(context: &Context, name: &str) -> Result<User> {
    let users = context.list_users(ListUsers {}).await?;
    let found = users.into_iter().find(|user| user.name.to_lowercase() == name.to_lowercase());
    found.ok_or_else(|| Error::not_found(format_args!("the user {name}")))
}
