//! The form that adds a connector, for administrators.

use assay_model::{
    Keyword, TableId,
    experiments::SourceCredentials,
    tasks::{ConnectTable, Connector, HttpConnector, Paging},
};
use leptos::prelude::*;

use crate::{
    api::Task,
    components::{
        CredentialFields, CredentialsDraft, Dialog, Form, FormActions, Input, SelectField, TextArea,
        TextField, choices, optional_text, when,
    },
};

const FILE: &str = "A file on the server";
const POSTGRES: &str = "A PostgreSQL query";
const HTTP: &str = "An HTTP JSON API";

#[derive(Clone, Copy)]
struct HttpDraft {
    url: RwSignal<String>,
    credentials: CredentialsDraft,
    rows_at: RwSignal<String>,
    paging: RwSignal<String>,
    parameter: RwSignal<String>,
    next_at: RwSignal<String>,
    total_at: RwSignal<String>,
}

#[component]
pub fn ConnectorDialog(open: RwSignal<bool>, on_added: Callback<TableId>) -> impl IntoView {
    let (task, kind, http) = (Task::new(), RwSignal::new(FILE.to_owned()), HttpDraft::new());
    let [name, path, url_env, query]: [RwSignal<String>; 4] = Default::default();
    let is = move |wanted: &str| *kind.read() == wanted;
    let submit = move || {
        let text = |field| optional_text(field).unwrap_or_default();
        let connector = match kind.get().as_str() {
            FILE => Connector::File { path: text(path) },
            POSTGRES => Connector::Postgres { url_env: text(url_env), query: text(query) },
            _ => Connector::Http(http.read()),
        };
        task.run(ConnectTable { name: text(name), connector }, move |table| on_added.run(table.id));
    };
    let file = move || code("Path", "path", path, "customers.csv", "Within the workspace's folder “tables”.");
    let postgres = move || {
        let hint = "The environment variable, where Assay runs, that holds the database's URL.";
        view! {
            {code("URL variable", "url_env", url_env, "WAREHOUSE_URL", hint)}
            <TextArea
                label="Query"
                name="query"
                value=query
                input=Input::Code
                placeholder="select id, name from customers"
            />
        }
    };
    let kinds = [FILE, POSTGRES, HTTP].map(|kind| (kind.to_owned(), kind.to_owned())).to_vec();
    view! {
        <Dialog title="Add a connector" open>
            <Form task on_submit=submit>
                <TextField label="Name" name="name" value=name required=true />
                <SelectField
                    label="Source"
                    name="connector"
                    value=kind
                    choices=kinds
                    hint="Its rows stay where they are until a run asks for them. Every member can read them."
                />
                {when(move || is(FILE), file)}
                {when(move || is(POSTGRES), postgres)}
                {when(move || is(HTTP), move || http_fields(http))}
                <FormActions submit="Connect" />
            </Form>
        </Dialog>
    }
    .into_any()
}

fn http_fields(draft: HttpDraft) -> AnyView {
    let parameter = move || {
        let hint = "Only if it is not named page, offset or cursor.";
        code("Paging parameter", "parameter", draft.parameter, "", hint)
    };
    let next =
        move || code("Next pointer", "next_at", draft.next_at, "/next", "Where the next cursor or link is.");
    let rows_hint = "A JSON Pointer. Without it, the answer's one list of objects.";
    let total_hint = "Where the number of rows is. With it, a sample draws pages from all over.";
    view! {
        {code("URL of the first page", "url", draft.url, "https://api.example.com/customers", "")}
        <CredentialFields
            draft=draft.credentials
            names=["token_env", "user_env", "password_env"].map(String::from)
        />
        <SelectField label="Paging" name="paging" value=draft.paging choices={choices::<Paging>()} />
        <div class="columns">
            {code("Rows pointer", "rows_at", draft.rows_at, "/data", rows_hint)}
            {code("Total pointer", "total_at", draft.total_at, "/total", total_hint)}
            {when(move || draft.has_parameter(), parameter)} {when(move || draft.has_next(), next)}
        </div>
    }
    .into_any()
}

fn code(
    label: &'static str,
    name: &'static str,
    value: RwSignal<String>,
    placeholder: &'static str,
    hint: &'static str,
) -> AnyView {
    view! { <TextField label name value input=Input::Code placeholder hint /> }.into_any()
}

impl HttpDraft {
    fn new() -> Self {
        let [url, rows_at, parameter, next_at, total_at] = Default::default();
        let credentials = CredentialsDraft::of(SourceCredentials::default());
        let paging = RwSignal::new(Paging::None.as_str().to_owned());
        Self { url, credentials, rows_at, paging, parameter, next_at, total_at }
    }

    fn read(self) -> HttpConnector {
        HttpConnector {
            url: optional_text(self.url).unwrap_or_default(),
            credentials: self.credentials.read(),
            rows_at: optional_text(self.rows_at),
            paging: self.paging(),
            parameter: optional_text(self.parameter).filter(|_| self.has_parameter()),
            next_at: optional_text(self.next_at).filter(|_| self.has_next()),
            total_at: optional_text(self.total_at),
        }
    }

    fn paging(self) -> Paging {
        self.paging.read().parse().unwrap_or(Paging::None)
    }

    fn has_parameter(self) -> bool {
        matches!(self.paging(), Paging::Page | Paging::Offset | Paging::Cursor)
    }

    fn has_next(self) -> bool {
        matches!(self.paging(), Paging::Cursor | Paging::Link)
    }
}
