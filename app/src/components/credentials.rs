//! How Assay signs in to a log service or a table's API: the names of variables, never their values.

use assay_model::experiments::SourceCredentials;
use leptos::prelude::*;

use super::{Input, SelectField, TextField, optional_text, when};
use crate::format::or_empty;

const NONE: &str = "None";
const TOKEN: &str = "Bearer token";
const BASIC: &str = "User and password";

#[derive(Clone, Copy)]
pub struct CredentialsDraft {
    method: RwSignal<String>,
    token: RwSignal<String>,
    user: RwSignal<String>,
    password: RwSignal<String>,
}

/// `names` is what errors call the token, the user and the password.
#[component]
pub fn CredentialFields(draft: CredentialsDraft, names: [String; 3]) -> impl IntoView {
    let variable = move |method: &'static str, label: &'static str, name: String, value: RwSignal<String>| {
        when(
            move || draft.uses(method),
            move || view! { <TextField label name=name.clone() value input=Input::Code required=true /> },
        )
    };
    let [token, user, password] = names;
    let choices = [NONE, TOKEN, BASIC].map(|method| (method.to_owned(), method.to_owned())).to_vec();
    view! {
        <SelectField
            label="Authentication"
            name="method"
            value=draft.method
            choices
            hint="From environment variables where Assay runs, and never a provider's key."
        />
        <div class="columns variables">
            {variable(TOKEN, "Token variable", token, draft.token)}
            {variable(BASIC, "User variable", user, draft.user)}
            {variable(BASIC, "Password variable", password, draft.password)}
        </div>
    }
    .into_any()
}

impl CredentialsDraft {
    pub fn of(SourceCredentials { token_env, user_env, password_env }: SourceCredentials) -> Self {
        let method = match (&token_env, &user_env) {
            (Some(_), _) => TOKEN,
            (None, Some(_)) => BASIC,
            (None, None) => NONE,
        };
        let [token, user, password] =
            [token_env, user_env, password_env].map(|name| RwSignal::new(or_empty(name)));
        Self { method: RwSignal::new(method.to_owned()), token, user, password }
    }

    pub fn read(self) -> SourceCredentials {
        SourceCredentials {
            token_env: optional_text(self.token).filter(|_| self.uses(TOKEN)),
            user_env: optional_text(self.user).filter(|_| self.uses(BASIC)),
            password_env: optional_text(self.password).filter(|_| self.uses(BASIC)),
        }
    }

    fn uses(self, method: &str) -> bool {
        *self.method.read() == method
    }
}
