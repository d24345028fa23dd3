//! Signing in, and the bar that shows who has.

mod account;
mod admin_frame;
mod set_up;
mod sign_in;
mod top_bar;

pub use account::AccountPage;
pub use admin_frame::AdminFrame;
use assay_model::auth::{MIN_PASSWORD_CHARS, Role, SignInState};
use leptos::prelude::*;
pub use set_up::SetUpPage;
pub use sign_in::SignInPage;
pub use top_bar::TopBar;

use crate::{
    api::Query,
    components::{Input, TextField},
};

/// Who is signed in. The root asks once for all pages.
#[derive(Clone, Copy)]
pub struct Session(pub Query<SignInState>);

pub fn use_session() -> Query<SignInState> {
    expect_context::<Session>().0
}

/// Decides only what a page offers. The server checks every operation itself.
pub fn is_admin(state: &SignInState) -> bool {
    state.viewer.as_ref().is_some_and(|viewer| viewer.role == Role::Admin)
}

#[component]
pub fn NewPasswordField(
    label: &'static str,
    value: RwSignal<String>,
    #[prop(default = true)] required: bool,
) -> impl IntoView {
    let keep = if required { "" } else { " Leave it empty to keep the current one." };
    let hint = format!("At least {MIN_PASSWORD_CHARS} characters.{keep}");
    view! { <TextField label name="password" value input=Input::NewPassword hint required /> }.into_any()
}
