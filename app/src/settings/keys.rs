//! `/settings/keys`.

use assay_model::{
    Keyword,
    auth::{ApiKey, CreateKey, DeleteKey, ListKeys, Role, Secret},
};
use leptos::prelude::*;

use super::users::RoleField;
use crate::{
    api::{Query, Task},
    components::{
        Button, CopyButton, DeleteButton, Dialog, Emphasis, Empty, Form, FormActions, Glyph, Loaded, Notice,
        PageHeader, Table, TextField, Tone, when,
    },
};

#[component]
pub fn KeysPage() -> impl IntoView {
    let (keys, creating) = (Query::new(|| ListKeys {}), RwSignal::new(false));
    let table = move |list: Vec<ApiKey>| match list.is_empty() {
        true => view! { <Empty title="No keys" about="A key lets a script do whatever these pages do." /> }
            .into_any(),
        false => view! {
            <Table label="API keys" columns=&["Name", "Starts with", "Role", "Owner", "Created", ""]>
                {list.into_iter().map(|key| view! { <Row key keys /> }).collect_view()}
            </Table>
        }
        .into_any(),
    };
    view! {
        <Loaded query=keys essential=true let:list>
            <PageHeader title="API keys" about="Send one to Assay's HTTP API as a bearer token.">
                <Button
                    label="Create a key"
                    glyph=Glyph::Plus
                    emphasis=Emphasis::Primary
                    on_click=move || creating.set(true)
                />
            </PageHeader>
            {table(list)}
        </Loaded>
        {when(move || creating.get(), move || view! { <CreateDialog keys open=creating /> })}
    }
    .into_any()
}

#[component]
fn Row(key: ApiKey, keys: Query<Vec<ApiKey>>) -> impl IntoView {
    let ApiKey { id, name, role, prefix, owner, created_at } = key;
    let revoke = Callback::new(move |task: Task| task.run(DeleteKey { id }, move |()| keys.reload()));
    view! {
        <tr>
            <td>{name.clone()}</td>
            <td class="code">{prefix}</td>
            <td>{role.label()}</td>
            <td>{owner.unwrap_or_else(|| "–".to_owned())}</td>
            <td class="muted">{created_at.to_string()}</td>
            <td class="actions">
                <DeleteButton
                    verb="Revoke"
                    thing=format!("key “{name}”")
                    consequence="Whatever uses it stops working."
                    on_confirm=revoke
                />
            </td>
        </tr>
    }
    .into_any()
}

/// The new key lives only as long as this dialog.
#[component]
fn CreateDialog(keys: Query<Vec<ApiKey>>, open: RwSignal<bool>) -> impl IntoView {
    let (task, name, role) =
        (Task::new(), RwSignal::new(String::new()), RwSignal::new(Role::Member.to_string()));
    let created = RwSignal::new(None);
    let submit = move || {
        task.submit(role.get().parse().map(|role| CreateKey { name: name.get(), role }), move |new| {
            created.set(Some(new.key));
            keys.reload();
        });
    };
    let content = move || match created.get() {
        None => view! {
            <Form task on_submit=submit>
                <TextField label="Name" name="name" value=name placeholder="What will use it" required=true />
                <RoleField value=role />
                <FormActions submit="Create key" />
            </Form>
        }
        .into_any(),
        Some(Secret(key)) => view! {
            <Notice tone=Tone::Warning>
                "Copy it now. Assay keeps only its hash and cannot show it again."
            </Notice>
            <output class="secret" aria-label="The new key">
                {key.clone()}
            </output>
            <div class="form-actions">
                <CopyButton text=key />
                <Button label="Done" emphasis=Emphasis::Primary on_click=move || open.set(false) />
            </div>
        }
        .into_any(),
    };
    view! {
        <Dialog title="Create a key" open>
            {content}
        </Dialog>
    }
    .into_any()
}
