//! `/settings/sources`.

use assay_model::experiments::{
    DeleteLogSource, ListLogSources, LogSource, LogSourceSettings, Mapping, SaveLogSource,
};
use leptos::prelude::*;

use super::pairs::{PairFields, Pairs};
use crate::{
    api::{Query, Task},
    components::{
        Badge, Button, CredentialFields, CredentialsDraft, DeleteButton, Dialog, Emphasis, Empty, Form,
        FormActions, Glyph, IconButton, Input, Loaded, PageHeader, Table, TextField, Tone, optional_text,
        when,
    },
    format::or_empty,
};

#[component]
pub fn SourcesPage() -> impl IntoView {
    let (sources, open, edited) =
        (Query::new(|| ListLogSources {}), RwSignal::new(false), StoredValue::new(None));
    let edit = Callback::new(move |source: Option<LogSource>| {
        edited.set_value(source);
        open.set(true);
    });
    let table = move |list: Vec<LogSource>| match list.is_empty() {
        true => view! {
            <Empty
                title="No log sources"
                about="With one, anyone here can import a logged request by its ID or its URL."
            />
        }
        .into_any(),
        false => view! {
            <Table label="Log sources" stacks=true columns=&["Name", "Address", "Credentials", ""]>
                {list.into_iter().map(|source| view! { <Row source sources edit /> }).collect_view()}
            </Table>
        }
        .into_any(),
    };
    view! {
        <Loaded query=sources essential=true let:list>
            <PageHeader
                title="Log sources"
                about="Where logged requests are fetched from, and how they are read."
            >
                <Button
                    label="Add a source"
                    glyph=Glyph::Plus
                    emphasis=Emphasis::Primary
                    on_click=move || edit.run(None)
                />
            </PageHeader>
            {table(list)}
        </Loaded>
        {when(move || open.get(), move || view! { <SourceDialog source=edited.get_value() sources open /> })}
    }
    .into_any()
}

#[component]
fn Row(
    source: LogSource,
    sources: Query<Vec<LogSource>>,
    edit: Callback<Option<LogSource>>,
) -> impl IntoView {
    let LogSource { name, settings, unset_variables, .. } = source.clone();
    let address = match settings.base_url {
        Some(base_url) => view! { <td class="code">{base_url + &or_empty(settings.path)}</td> }.into_any(),
        None => view! { <td class="muted">"Exported files only"</td> }.into_any(),
    };
    let variable = |variable: String| match unset_variables.contains(&variable) {
        true => {
            view! { <Badge label=format!("{variable} is not set") tone=Tone::Warning glyph=Glyph::Alert /> }
                .into_any()
        }
        false => view! { <Badge label=variable /> }.into_any(),
    };
    let credentials = settings.credentials;
    let variables = [credentials.token_env, credentials.user_env, credentials.password_env];
    let variables = variables.into_iter().flatten().map(variable).collect_view();
    let deletion = DeleteLogSource { name: name.clone() };
    let delete = Callback::new(move |task: Task| task.run(deletion.clone(), move |()| sources.reload()));
    view! {
        <tr>
            <td>{name.clone()}</td>
            {address}
            <td>
                <span class="row tight">{variables}</span>
            </td>
            <td class="actions">
                <IconButton
                    label=format!("Edit {name}")
                    glyph=Glyph::Edit
                    on_click=move || edit.run(Some(source.clone()))
                />
                <DeleteButton
                    thing=format!("log source “{name}”")
                    consequence="What was imported from it stays."
                    on_confirm=delete
                />
            </td>
        </tr>
    }
    .into_any()
}

#[component]
fn SourceDialog(
    source: Option<LogSource>,
    sources: Query<Vec<LogSource>>,
    open: RwSignal<bool>,
) -> impl IntoView {
    let (task, revision) = (Task::new(), source.as_ref().map(|source| source.revision));
    let title =
        source.as_ref().map_or("Add a log source".to_owned(), |source| format!("Edit {}", source.name));
    let (name, settings) = source.map(|source| (source.name, source.settings)).unwrap_or_default();
    let LogSourceSettings { base_url, path, mapping, credentials } = settings;
    let [name, base_url, path, request, response] =
        [Some(name), base_url, path, mapping.request_pointer, mapping.response_pointer]
            .map(|text| RwSignal::new(or_empty(text)));
    let (fields, credentials) = (Pairs::of(&mapping.fields), CredentialsDraft::of(credentials));
    let submit = move || {
        let operation = fields.read("fields").map(|fields| SaveLogSource {
            name: name.get(),
            revision,
            settings: LogSourceSettings {
                base_url: optional_text(base_url),
                path: optional_text(path),
                mapping: Mapping {
                    request_pointer: optional_text(request),
                    response_pointer: optional_text(response),
                    fields,
                },
                credentials: credentials.read(),
            },
        });
        task.submit(operation, move |_| {
            open.set(false);
            sources.reload();
        });
    };
    let code =
        |label: &'static str, name: &'static str, value, placeholder: &'static str, hint: &'static str| {
            view! { <TextField label name value input=Input::Code placeholder hint /> }.into_any()
        };
    view! {
        <Dialog title open>
            <Form task on_submit=submit>
                {revision
                    .is_none()
                    .then(|| view! { <TextField label="Name" name="name" value=name required=true /> })}
                <div class="columns">
                    {code(
                        "Base URL",
                        "base_url",
                        base_url,
                        "https://logs.example.com",
                        "Leave it empty to read exported files only.",
                    )} {code("Path", "path", path, "/records/{ref}", "{ref} stands for a record's ID.")}
                </div>
                <CredentialFields
                    draft=credentials
                    names=["token_env", "user_env", "password_env"].map(String::from)
                />
                <div>
                    <h3>"Mapping"</h3>
                    <p class="muted">"JSON Pointers, for records whose shape Assay does not recognise."</p>
                </div>
                <div class="columns">
                    {code("Request pointer", "request_pointer", request, "/payload/request", "")}
                    {code("Response pointer", "response_pointer", response, "/payload/response", "")}
                </div>
                <PairFields
                    pairs=fields
                    name="fields"
                    columns=[("Request field", "model"), ("Its pointer", "/metadata/model")]
                    add="Map a field"
                />
                <FormActions submit="Save" />
            </Form>
        </Dialog>
    }
    .into_any()
}
