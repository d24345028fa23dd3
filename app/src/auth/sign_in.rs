//! `/sign-in`.

use assay_model::auth::{Secret, SignIn, SignInState};
use leptos::prelude::*;

use super::use_session;
use crate::{
    api::Task,
    components::{Form, Input, Loaded, Notice, PageHeader, Submit, TextField},
    location::{is_local_path, load_page, use_parameter},
};

#[component]
pub fn SignInPage() -> impl IntoView {
    let content = |state: SignInState| match state.needs_setup {
        true => view! { <FirstStart /> }.into_any(),
        false => view! { <SignInForm /> }.into_any(),
    };
    view! {
        <div class="page gate">
            <PageHeader title="Sign in" />
            <Loaded query=use_session() children=content />
        </div>
    }
    .into_any()
}

#[component]
fn FirstStart() -> impl IntoView {
    view! {
        <Notice>
            <p>"Nobody has an account yet."</p>
            <p>
                "Open the one-use link that Assay printed in its terminal when it started. It contains "
                <code>"/setup?token="</code>
                " and creates the administrator. If it is lost, restart Assay for a new one."
            </p>
        </Notice>
    }
    .into_any()
}

#[component]
fn SignInForm() -> impl IntoView {
    let next = use_parameter::<String>("next");
    let (task, name, password) = (Task::new(), RwSignal::new(String::new()), RwSignal::new(String::new()));
    let submit = move || {
        task.run(SignIn { name: name.get(), password: Secret(password.get()) }, move |_| {
            load_page(next.get().as_deref().filter(|next| is_local_path(next)).unwrap_or("/"));
        });
    };
    view! {
        <Form task on_submit=submit>
            <TextField label="Name" name="name" value=name input=Input::UserName required=true />
            <TextField label="Password" name="password" value=password input=Input::Password required=true />
            <Submit label="Sign in" />
        </Form>
    }
    .into_any()
}
