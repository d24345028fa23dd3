//! `/setup?token=`, which creates the first administrator.

use assay_model::auth::{Secret, SetUp, SignInState};
use leptos::prelude::*;

use super::{NewPasswordField, use_session};
use crate::{
    api::Task,
    components::{Form, Input, LinkButton, Loaded, Notice, PageHeader, Submit, TextField},
    location::{SIGN_IN, load_page, use_parameter},
};

#[component]
pub fn SetUpPage() -> impl IntoView {
    let content = |state: SignInState| match state.needs_setup {
        true => view! { <SetUpForm /> }.into_any(),
        false => view! {
            <Notice>"This workspace already has its administrator, so the link is used up."</Notice>
            <LinkButton label="Sign in" href=SIGN_IN />
        }
        .into_any(),
    };
    view! {
        <div class="page gate">
            <PageHeader title="Welcome to Assay" about="The first account is the administrator's." />
            <Loaded query=use_session() children=content />
        </div>
    }
    .into_any()
}

#[component]
fn SetUpForm() -> impl IntoView {
    let token = use_parameter::<String>("token");
    let (task, name, password) = (Task::new(), RwSignal::new(String::new()), RwSignal::new(String::new()));
    let submit = move || {
        let token = Secret(token.get().unwrap_or_default());
        task.run(SetUp { token, name: name.get(), password: Secret(password.get()) }, |_| load_page("/"));
    };
    view! {
        <Form task on_submit=submit>
            <TextField label="Name" name="name" value=name input=Input::UserName required=true />
            <NewPasswordField label="Password" value=password />
            <Submit label="Create the administrator" />
        </Form>
    }
    .into_any()
}
