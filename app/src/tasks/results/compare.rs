//! The form that asks about any two rows.

use assay_model::{Error, tasks::ExplainPair};
use leptos::prelude::*;

use crate::{
    api::Task,
    components::{Button, Dialog, Form, FormActions, Input, TextField, when},
    location::use_address,
    tasks::run::ChosenStep,
};

#[component]
pub fn PairButton(step: ChosenStep) -> impl IntoView {
    let (address, open, step) = (use_address(), RwSignal::new(false), StoredValue::new(step));
    let [left, right]: [RwSignal<String>; 2] = Default::default();
    let read = move || {
        let ChosenStep { run, task, .. } = step.get_value();
        let [left, right] = [left, right].map(|key| key.read().trim().to_owned());
        if left == right {
            return Err(Error::invalid("give the key of another row").at("right"));
        }
        Ok(ExplainPair { run, task, left, right })
    };
    let dialog = move || {
        let task = Task::new();
        // It asks before the address changes, so that a mistyped key is refused at its field.
        let submit = move || {
            task.submit(read(), move |_| {
                open.set(false);
                address.push(&[("left", left.get().trim()), ("right", right.get().trim())]);
            });
        };
        view! {
            <Dialog title="Compare two rows" open>
                <Form task on_submit=submit>
                    <p>"See why two rows were merged, or why they were left apart."</p>
                    <div class="columns">
                        <TextField label="First key" name="left" value=left input=Input::Code required=true />
                        <TextField
                            label="Second key"
                            name="right"
                            value=right
                            input=Input::Code
                            required=true
                        />
                    </div>
                    <FormActions submit="Explain" />
                </Form>
            </Dialog>
        }
    };
    view! {
        <Button label="Compare two rows" on_click=move || open.set(true) />
        {when(move || open.get(), dialog)}
    }
    .into_any()
}
