//! Choosing one request from a file of many.

use assay_model::experiments::ImportEntry;
use leptos::prelude::*;

use crate::{
    api::Task,
    browser::after_typing,
    components::{Badge, Empty, Modal, Pager, SearchBox, TaskError},
    format,
};

const PAGE: usize = 50;

/// Takes the task to import under, and the entry's number.
type Choose = Callback<(Task, u32)>;

#[component]
pub fn Picker(entries: Vec<ImportEntry>, on_choose: Choose, on_close: Callback<()>) -> impl IntoView {
    let (task, typed, search, start) =
        (Task::new(), RwSignal::new(String::new()), RwSignal::new(String::new()), RwSignal::new(0_usize));
    let apply = move || {
        if search.get() != typed.get() {
            search.set(typed.get());
            start.set(0);
        }
    };
    after_typing(move || typed.track(), apply);
    let total = format::count(entries.len() as u64, "request");
    let page = move || {
        let (search, from) = (search.get(), start.get());
        let found: Vec<&ImportEntry> =
            entries.iter().filter(|entry| search.is_empty() || entry.matches(&search)).collect();
        if found.is_empty() {
            return view! { <Empty title="Nothing matches" about="Try part of a title, a model or an ID." /> }.into_any();
        }
        let turn_to = |first| Callback::new(move |()| start.set(first));
        let back = from.checked_sub(PAGE).map(turn_to);
        let forward = (from + PAGE < found.len()).then(|| turn_to(from + PAGE));
        let row = |entry: &&ImportEntry| view! { <Row entry=(*entry).clone() task on_choose /> };
        view! {
            <ul class="list entries" aria-label="Requests">
                {found.iter().skip(from).take(PAGE).map(row).collect_view()}
            </ul>
            <Pager back=("Previous", back) forward=("Next", forward) />
        }
        .into_any()
    };
    view! {
        <Modal title="Choose a request" on_close>
            <p class="muted picker" role="status">
                {move || match task.pending.get() {
                    true => "Importing…".to_owned(),
                    false => format!("There are {total}. Only the one that you choose is stored."),
                }}
            </p>
            <SearchBox label="Filter by title, model or ID" value=typed />
            <TaskError task />
            {page}
        </Modal>
    }
    .into_any()
}

#[component]
fn Row(entry: ImportEntry, task: Task, on_choose: Choose) -> impl IntoView {
    let ImportEntry { number, id, title, model, time, has_response, problem } = entry;
    let main = match problem {
        Some(problem) => view! { <p class="muted">"Cannot be imported: " {problem}</p> }.into_any(),
        None => view! {
            <button
                type="button"
                class="row-link"
                disabled=move || task.pending.get()
                on:click=move |_| on_choose.run((task, number))
            >
                {title}
            </button>
        }
        .into_any(),
    };
    view! {
        <li>
            <span class="muted small">{format!("#{number}")}</span>
            <div>
                {main}
                <div class="row muted small">
                    {id.map(|id| view! { <span class="code">{id}</span> })}
                    {[model, time]
                        .into_iter()
                        .flatten()
                        .map(|fact| view! { <span>{fact}</span> })
                        .collect_view()} {has_response.then(|| view! { <Badge label="With response" /> })}
                </div>
            </div>
        </li>
    }
    .into_any()
}
