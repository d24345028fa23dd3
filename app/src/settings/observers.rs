//! A provider's observers, on its page.

use assay_model::{
    Error, Result,
    experiments::{Observer, ProviderObservers, SetObservers},
};
use leptos::prelude::*;

use super::observer_form::{ObserverDraft, ObserverFields};
use crate::{
    api::{Query, Task},
    components::{
        Button, Card, DeleteButton, Dialog, Emphasis, Form, FormActions, Glyph, IconButton, Input, Loaded,
        Table, TextArea, when,
    },
};

/// The list as it was loaded, which every change replaces as a whole.
#[derive(Clone, Copy)]
struct List {
    loaded: StoredValue<ProviderObservers>,
    query: Query<Vec<ProviderObservers>>,
}

#[component]
pub fn Observers(provider: Memo<String>, query: Query<Vec<ProviderObservers>>) -> impl IntoView {
    let content = move |all: Vec<ProviderObservers>| {
        let loaded = all.into_iter().find(|one| one.provider == provider.get());
        loaded.map(|loaded| {
            view! {
                <ObserversCard list=List {
                    loaded: StoredValue::new(loaded),
                    query,
                } />
            }
        })
    };
    view! { <Loaded query children=content /> }.into_any()
}

#[component]
fn ObserversCard(list: List) -> impl IntoView {
    let observers = list.observers();
    let (in_form, in_json, edited) = (RwSignal::new(false), RwSignal::new(false), StoredValue::new(0));
    let edit = Callback::new(move |index: usize| {
        edited.set_value(index);
        in_form.set(true);
    });
    let actions = move || {
        view! {
            <Button label="Edit as JSON" emphasis=Emphasis::Quiet on_click=move || in_json.set(true) />
            <Button
                label="Add an observer"
                glyph=Glyph::Plus
                on_click=move || edit.run(list.observers().len())
            />
        }
    };
    let table = (!observers.is_empty()).then(|| {
        let row = move |(index, observer)| view! { <Row list index observer edit /> };
        view! {
            <Table label="Observers" stacks=true columns=&["Name", "Sends", "Finds its record", ""]>
                {observers.into_iter().enumerate().map(row).collect_view()}
            </Table>
        }
    });
    view! {
        <Card title="Observers" aside=actions>
            <p class="muted">
                "If calls pass through a proxy or gateway that keeps logs, an observer links each run to its record there."
            </p>
            {table}
        </Card>
        {when(
            move || in_form.get(),
            move || view! { <FormDialog list index=edited.get_value() open=in_form /> },
        )}
        {when(move || in_json.get(), move || view! { <JsonDialog list open=in_json /> })}
    }
    .into_any()
}

#[component]
fn Row(list: List, index: usize, observer: Observer, edit: Callback<usize>) -> impl IntoView {
    let Observer {
        name, headers, lookup, record_id_header, record_id_pointer, url_header, url_pointer, ..
    } = observer;
    let places =
        Vec::from_iter([record_id_header, record_id_pointer, url_header, url_pointer].into_iter().flatten());
    let method = match lookup {
        Some(lookup) => format!("By a lookup at {}", lookup.source_base_url),
        None if places.is_empty() => "–".to_owned(),
        None => format!("In the response: {}", places.join(", ")),
    };
    let sent =
        if headers.is_empty() { "–".to_owned() } else { Vec::from_iter(headers.into_keys()).join(", ") };
    let delete = Callback::new(move |task: Task| {
        let mut observers = list.observers();
        observers.remove(index);
        list.save(task, Ok(observers), None);
    });
    view! {
        <tr>
            <td>{name.clone()}</td>
            <td class="code">{sent}</td>
            <td>{method}</td>
            <td class="actions">
                <IconButton label=format!("Edit {name}") glyph=Glyph::Edit on_click=move || edit.run(index) />
                <DeleteButton
                    thing=format!("observer “{name}”")
                    consequence="Past runs keep their links."
                    on_confirm=delete
                />
            </td>
        </tr>
    }
    .into_any()
}

/// An `index` past the end adds an observer.
#[component]
fn FormDialog(list: List, index: usize, open: RwSignal<bool>) -> impl IntoView {
    let (task, observer) = (Task::new(), list.observers().into_iter().nth(index));
    let title = observer.as_ref().map_or("Add an observer".to_owned(), |one| format!("Edit {}", one.name));
    let draft = ObserverDraft::of(observer.unwrap_or_default(), index);
    let submit = move || {
        let observers = draft.read().map(|observer| {
            let mut observers = list.observers();
            match observers.get_mut(index) {
                Some(old) => *old = observer,
                None => observers.push(observer),
            }
            observers
        });
        list.save(task, observers, Some(open));
    };
    view! {
        <Dialog title open>
            <Form task on_submit=submit>
                <ObserverFields draft />
                <FormActions submit="Save" />
            </Form>
        </Dialog>
    }
    .into_any()
}

#[component]
fn JsonDialog(list: List, open: RwSignal<bool>) -> impl IntoView {
    let task = Task::new();
    let text = RwSignal::new(serde_json::to_string_pretty(&list.observers()).unwrap_or_default());
    let submit = move || {
        let invalid =
            |cause| Error::invalid(format!("this is not a JSON array of observers: {cause}")).at("json");
        list.save(task, serde_json::from_str(&text.read()).map_err(invalid), Some(open));
    };
    view! {
        <Dialog title="Edit observers as JSON" open>
            <Form task on_submit=submit>
                <TextArea label="Observers as JSON" name="json" value=text rows=14 input=Input::Code />
                <FormActions submit="Save" />
            </Form>
        </Dialog>
    }
    .into_any()
}

impl List {
    fn observers(self) -> Vec<Observer> {
        self.loaded.read_value().observers.clone()
    }

    fn save(self, task: Task, observers: Result<Vec<Observer>>, dialog: Option<RwSignal<bool>>) {
        let ProviderObservers { provider, revision, .. } = self.loaded.get_value();
        task.submit(observers.map(|observers| SetObservers { provider, revision, observers }), move |_| {
            if let Some(open) = dialog {
                open.set(false);
            }
            self.query.reload();
        });
    }
}
