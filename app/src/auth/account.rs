//! `/account`.

use assay_model::{
    Keyword,
    auth::{ChangePassword, Secret, SignInState},
};
use leptos::prelude::*;

use super::{NewPasswordField, use_session};
use crate::{
    api::Task,
    components::{Card, Form, FormActions, Input, Loaded, Notice, PageHeader, TextField, Tone, when},
};

#[component]
pub fn AccountPage() -> impl IntoView {
    let (current, password) = (RwSignal::new(String::new()), RwSignal::new(String::new()));
    let (task, changed) = (Task::new(), RwSignal::new(false));
    let submit = move || {
        changed.set(false);
        task.run(
            ChangePassword { current: Secret(current.get()), password: Secret(password.get()) },
            move |()| {
                current.set(String::new());
                password.set(String::new());
                changed.set(true);
            },
        );
    };
    let who = |state: SignInState| {
        let who =
            state.viewer.map(|viewer| format!("Signed in as {} · {}", viewer.name, viewer.role.label()));
        view! { <p class="muted">{who}</p> }
    };
    let done = || view! { <Notice tone=Tone::Good>"Your password is changed, and your other sessions have ended."</Notice> };
    view! {
        <div class="page narrow">
            <PageHeader title="Account" />
            <Loaded query=use_session() children=who />
            <Card title="Change your password">
                <Form task on_submit=submit>
                    {when(move || changed.get(), done)}
                    <TextField
                        label="Current password"
                        name="current"
                        value=current
                        input=Input::Password
                        required=true
                    />
                    <NewPasswordField label="New password" value=password />
                    <FormActions submit="Change password" />
                </Form>
            </Card>
        </div>
    }
    .into_any()
}
