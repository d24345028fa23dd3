//! Dialogs and drawers, on the browser's own `<dialog>`: it traps focus and closes on Esc.

use leptos::{
    context::Provider,
    ev::{Event, KeyboardEvent, MouseEvent},
    html,
    prelude::*,
};

use super::{Glyph, IconButton};

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Placement {
    #[default]
    Centre,
    /// Narrow and full-height, on the right.
    Drawer,
    /// As large as its content, up to the window.
    Full,
}

/// Closes the modal that a component is in.
#[derive(Clone, Copy)]
pub(super) struct Dismiss(pub Callback<()>);

/// Shows `content` while `condition` holds. It is built afresh each time, so it starts with clean state.
pub fn when<V: IntoView + 'static>(
    condition: impl Fn() -> bool + Send + Sync + 'static,
    content: impl Fn() -> V + Send + 'static,
) -> AnyView {
    show_when(Box::new(condition), Box::new(move || content().into_any()))
}

/// A modal in the centre, which clears `open` as it closes.
#[component]
pub fn Dialog(#[prop(into)] title: String, open: RwSignal<bool>, children: Children) -> impl IntoView {
    view! {
        <Modal title on_close=move || open.set(false)>
            {children()}
        </Modal>
    }
    .into_any()
}

/// Open for as long as it is rendered.
#[component]
pub fn Modal(
    #[prop(into)] title: String,
    #[prop(optional)] placement: Placement,
    #[prop(into)] on_close: Callback<()>,
    /// Asked before the user closes it.
    #[prop(optional)]
    may_close: Option<Callback<(), bool>>,
    children: Children,
) -> impl IntoView {
    let dialog = NodeRef::<html::Dialog>::new();
    Effect::new(move || {
        if let Some(dialog) = dialog.get() {
            dialog.show_modal().ok();
        }
    });
    let stays = move || may_close.is_some_and(|may_close| !may_close.run(()));
    // Closing through the element returns the focus to where it was.
    let dismiss = Callback::new(move |()| {
        if let Some(dialog) = dialog.get_untracked().filter(|_| !stays()) {
            dialog.close();
        }
    });
    // A browser lets `cancel` be refused only once in a row, so Esc is taken before it gets that far.
    let on_keydown = move |event: KeyboardEvent| {
        if may_close.is_some() && event.key() == "Escape" {
            event.prevent_default();
            dismiss.run(());
        }
    };
    let on_cancel = move |event: Event| {
        if stays() {
            event.prevent_default();
        }
    };
    // A stray click must not discard a form, so only the other placements close on their backdrop.
    let on_click = move |event: MouseEvent| {
        if placement != Placement::Centre && event.target() == event.current_target() {
            dismiss.run(());
        }
    };
    let class = match placement {
        Placement::Centre => "modal centre",
        Placement::Drawer => "modal drawer",
        Placement::Full => "modal full",
    };
    // The close button comes last, so that the first field is what receives the focus.
    view! {
        <dialog
            node_ref=dialog
            class=class
            aria-label=title.clone()
            on:close=move |_| {
                on_close.try_run(());
            }
            on:click=on_click
            on:keydown=on_keydown
            on:cancel=on_cancel
        >
            <div class="modal-frame">
                <h2>{title.clone()}</h2>
                <div class="modal-body">
                    <Provider value=Dismiss(dismiss)>{children()}</Provider>
                </div>
                <IconButton label="Close" glyph=Glyph::Close on_click=dismiss />
            </div>
        </dialog>
    }
    .into_any()
}

fn show_when(
    condition: Box<dyn Fn() -> bool + Send + Sync>,
    content: Box<dyn Fn() -> AnyView + Send>,
) -> AnyView {
    let holds = Memo::new(move |_| condition());
    (move || holds.get().then(|| untrack(&content)).into_any()).into_any()
}
