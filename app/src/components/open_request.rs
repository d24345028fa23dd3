//! Makes an experiment of a gateway request's text, after asking.

use assay_model::{CallId, traffic::OpenRequest};
use leptos::prelude::*;

use super::{Button, Dialog, Emphasis, Form, FormActions, when};
use crate::{api::Task, location::use_address};

#[component]
pub fn OpenAsExperiment(id: CallId) -> impl IntoView {
    let (address, is_asking, task) = (use_address(), RwSignal::new(false), Task::new());
    let open = move || {
        task.run(OpenRequest { id, confirmed: true }, move |made| {
            address.go(format!("/experiments/{}", made.id))
        })
    };
    let ask = move || {
        view! {
            <Dialog title="Open as an experiment?" open=is_asking>
                <Form task on_submit=open>
                    <p>
                        "The experiment keeps a copy of this text until it is deleted, past the text's retention period. "
                        "Only administrators can see it. Replaying it sends the text to the model that you choose."
                    </p>
                    <FormActions submit="Open experiment" />
                </Form>
            </Dialog>
        }
    };
    view! {
        <Button
            label="Open as an experiment"
            emphasis=Emphasis::Primary
            on_click=move || is_asking.set(true)
        />
        {when(move || is_asking.get(), ask)}
    }
    .into_any()
}
