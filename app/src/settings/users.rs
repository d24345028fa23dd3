//! `/settings/users`.

use assay_model::{
    Keyword,
    auth::{CreateUser, DeleteUser, ListUsers, Role, Secret, UpdateUser, User},
    keys::{ApiKey, ListKeys},
};
use leptos::prelude::*;

use super::keys::Keys;
use crate::{
    api::{Query, Task},
    auth::NewPasswordField,
    components::{
        Button, DeleteButton, Dialog, Emphasis, Form, FormActions, Glyph, IconButton, Input, Loaded,
        PageHeader, SelectField, Table, TextField, choices, when,
    },
};

#[component]
pub fn UsersPage() -> impl IntoView {
    let (users, adding) = (Query::new(|| ListUsers {}), RwSignal::new(false));
    let keys = Query::new(|| ListKeys {});
    view! {
        <Loaded query=users essential=true let:list>
            <PageHeader
                title="Users"
                about="Members use experiments. Administrators also manage the gateway and these settings."
            >
                <Button
                    label="Add a user"
                    glyph=Glyph::Plus
                    emphasis=Emphasis::Primary
                    on_click=move || adding.set(true)
                />
            </PageHeader>
            <Table label="Users" columns=&["Name", "Role", "Added", ""]>
                {list.into_iter().map(|user| view! { <Row user users keys /> }).collect_view()}
            </Table>
        </Loaded>
        <Keys keys />
        {when(move || adding.get(), move || view! { <AddDialog users open=adding /> })}
    }
    .into_any()
}

#[component]
fn RoleField(value: RwSignal<String>) -> impl IntoView {
    view! { <SelectField label="Role" name="role" value choices={choices::<Role>()} /> }.into_any()
}

#[component]
fn Row(user: User, users: Query<Vec<User>>, keys: Query<Vec<ApiKey>>) -> impl IntoView {
    let User { id, name, role, created_at, .. } = user.clone();
    let open = RwSignal::new(false);
    let delete = Callback::new(move |task: Task| {
        task.run(DeleteUser { id }, move |()| {
            users.reload();
            keys.reload();
        })
    });
    view! {
        <tr>
            <td>{name.clone()}</td>
            <td>{role.label()}</td>
            <td class="muted">{created_at.to_string()}</td>
            <td class="actions">
                <IconButton label=format!("Edit {name}") glyph=Glyph::Edit on_click=move || open.set(true) />
                <DeleteButton
                    thing=format!("user “{name}”")
                    consequence="Their sessions and API keys stop working."
                    on_confirm=delete
                />
                {when(move || open.get(), move || view! { <EditDialog user=user.clone() users open /> })}
            </td>
        </tr>
    }
    .into_any()
}

#[component]
fn AddDialog(users: Query<Vec<User>>, open: RwSignal<bool>) -> impl IntoView {
    let (name, password) = (RwSignal::new(String::new()), RwSignal::new(String::new()));
    let (task, role) = (Task::new(), RwSignal::new(Role::Member.to_string()));
    let submit = move || {
        let operation = role.get().parse().map(|role| CreateUser {
            name: name.get(),
            password: Secret(password.get()),
            role,
        });
        task.submit(operation, move |_| {
            open.set(false);
            users.reload();
        });
    };
    view! {
        <Dialog title="Add a user" open>
            <Form task on_submit=submit>
                <TextField label="Name" name="name" value=name input=Input::Code required=true />
                <NewPasswordField label="Password" value=password />
                <RoleField value=role />
                <FormActions submit="Add user" />
            </Form>
        </Dialog>
    }
    .into_any()
}

#[component]
fn EditDialog(user: User, users: Query<Vec<User>>, open: RwSignal<bool>) -> impl IntoView {
    let User { id, revision, .. } = user;
    let (task, role, password) =
        (Task::new(), RwSignal::new(user.role.to_string()), RwSignal::new(String::new()));
    let submit = move || {
        let password = Some(password.get()).filter(|password| !password.is_empty()).map(Secret);
        task.submit(role.get().parse().map(|role| UpdateUser { id, revision, role, password }), move |_| {
            open.set(false);
            users.reload();
        });
    };
    view! {
        <Dialog title=format!("Edit {}", user.name) open>
            <Form task on_submit=submit>
                <RoleField value=role />
                <NewPasswordField label="New password" value=password required=false />
                <FormActions submit="Save" />
            </Form>
        </Dialog>
    }
    .into_any()
}
