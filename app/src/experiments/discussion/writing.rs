//! Text that is typed but not saved. It outlives its field, a refresh and a reload.

use std::{collections::BTreeMap, time::Duration};

use assay_model::{ExperimentId, Operation, Result, auth::SignInState};
use leptos::{html, prelude::*};
use wasm_bindgen::JsCast;
use web_sys::{HtmlTextAreaElement, KeyboardEvent};

use super::state::use_reviewing;
use crate::{
    api::{Query, Task},
    auth::use_session,
    browser::Memory,
    components::{Button, Form, Submit, TextArea},
    experiments::frame::use_opened,
    format::or_empty,
};

#[derive(Clone, Copy)]
pub struct Writings {
    all: StoredValue<BTreeMap<String, Writing>>,
    /// Lasts as long as the page, whichever view first asks for a writing.
    owner: StoredValue<Owner>,
    session: Query<SignInState>,
    experiment: Memo<Option<ExperimentId>>,
}

#[derive(Clone, Copy)]
pub struct Writing {
    pub text: RwSignal<String>,
    pub is_open: RwSignal<bool>,
    pub task: Task,
    wants_focus: RwSignal<bool>,
    /// The field that has the focus, or had it when it was taken off the page.
    focused: StoredValue<Option<HtmlTextAreaElement>, LocalStorage>,
}

impl Writings {
    pub fn new() -> Self {
        let (all, owner) = (StoredValue::default(), StoredValue::new(Owner::new()));
        Self { all, owner, session: use_session(), experiment: use_opened().id }
    }

    /// Where the browser keeps `name`. People who share a browser do not share these.
    pub fn key(self, name: &str) -> String {
        let user = untrack(|| self.session.get()?.viewer?.user);
        format!("unsaved.{}.{}.{name}", or_empty(user), or_empty(self.experiment.get_untracked()))
    }

    pub fn get(self, name: &str) -> Writing {
        let (key, owner) = (self.key(name), self.owner.get_value());
        *self.all.write_value().entry(key.clone()).or_insert_with(|| owner.with(|| Writing::kept_at(key)))
    }
}

impl Writing {
    pub fn begin(self) {
        self.task.error.set(None);
        self.is_open.set(true);
        self.wants_focus.set(true);
    }

    pub fn discard(self) {
        self.text.set(String::new());
        self.close();
    }

    pub fn is_blank(self) -> bool {
        self.text.read().trim().is_empty()
    }

    fn close(self) {
        self.is_open.set(false);
        self.focused.set_value(None);
    }

    fn kept_at(key: String) -> Self {
        let kept = Memory::Tab.recall(&key);
        let (is_open, text) = (RwSignal::new(kept.is_some()), RwSignal::new(kept.unwrap_or_default()));
        Effect::new(move || Memory::Tab.remember(&key, &text.read()));
        let (wants_focus, focused) = (RwSignal::new(false), StoredValue::new_local(None));
        Self { text, is_open, task: Task::new(), wants_focus, focused }
    }

    /// Takes the focus when asked to, and takes over the focus and caret of the field that this one replaces.
    fn focus(self, field: &HtmlTextAreaElement) -> Option<()> {
        let (is_wanted, earlier) = (self.wants_focus.get(), self.focused.get_value());
        let active = document().active_element().filter(|active| active.tag_name() != "BODY");
        let earlier = earlier.filter(|earlier| active.is_none_or(|active| active == ***earlier));
        let (start, end) = match earlier {
            Some(earlier) => (earlier.selection_start().ok()??, earlier.selection_end().ok()??),
            None if is_wanted => (field.text_length(), field.text_length()),
            None => return None,
        };
        *self.wants_focus.write_untracked() = false;
        field.focus().ok()?;
        field.set_selection_range(start, end).ok()
    }

    /// A browser may report a field that is being removed as losing the focus, so this looks a moment later.
    fn notice_leaving(self) {
        let is_left = |field: &mut HtmlTextAreaElement| {
            field.is_connected() && document().active_element().is_none_or(|active| active != ***field)
        };
        set_timeout(
            move || drop(self.focused.try_update_value(|field| field.take_if(is_left))),
            Duration::ZERO,
        );
    }
}

/// The form of a writing. Ctrl or Cmd with Enter saves; Esc closes it and keeps the text; Cancel discards that.
pub fn editor<O: Operation>(
    writing: Writing,
    (label, submit): (&str, &'static str),
    operation: impl Fn(String) -> Result<O> + Send + Sync + 'static,
    on_close: impl Fn() + Copy + Send + Sync + 'static,
) -> AnyView {
    let reviewing = use_reviewing();
    let save = Callback::new(move |()| {
        writing.task.submit(operation(writing.text.get()), move |_| {
            writing.discard();
            on_close();
            reviewing.query.reload();
        });
    });
    view! { <Editor writing label=label.to_owned() submit save on_close /> }.into_any()
}

#[component]
fn Editor(
    writing: Writing,
    label: String,
    submit: &'static str,
    save: Callback<()>,
    #[prop(into)] on_close: Callback<()>,
) -> impl IntoView {
    let frame = NodeRef::<html::Div>::new();
    let field = move || frame.get()?.query_selector("textarea").ok()?;
    Effect::new(move || field().and_then(|field| writing.focus(field.unchecked_ref())).unwrap_or_default());
    let on_key = move |event: KeyboardEvent| match event.key().as_str() {
        _ if event.is_composing() => {}
        "Enter" if (event.ctrl_key() || event.meta_key()) && !writing.is_blank() => {
            event.prevent_default();
            save.run(());
        }
        "Escape" => {
            writing.close();
            on_close.run(());
        }
        _ => {}
    };
    let cancel = move || {
        writing.discard();
        on_close.run(());
    };
    let is_blank = Signal::derive(move || writing.is_blank());
    view! {
        <div
            node_ref=frame
            class="writing"
            on:keydown=on_key
            on:focusin=move |event| {
                writing.focused.set_value(event.target().and_then(|field| field.dyn_into().ok()))
            }
            on:focusout=move |_| writing.notice_leaving()
        >
            <Form task=writing.task on_submit=save>
                <TextArea label name="text" value=writing.text />
                <div class="form-actions">
                    <span class="muted small grow roomy">"Markdown. Ctrl or ⌘ with Enter saves."</span>
                    <Button label="Cancel" on_click=cancel />
                    <Submit label=submit disabled=is_blank />
                </div>
            </Form>
        </div>
    }
    .into_any()
}
