//! Creating a key, and changing its controls.

use assay_model::{
    Error, Money, Result,
    auth::Secret,
    keys::{ApiKey, CreateKey, KeyControls, KeyRole, ScanMode, UpdateKey},
};
use leptos::prelude::*;

use crate::{
    api::{Query, Task},
    browser::focus_soon,
    components::{
        Button, CopyButton, Dialog, Emphasis, Form, FormActions, Input, Notice, SelectField, TextArea,
        TextField, Tone, choices, optional_text, parsed, whole_number,
    },
    format::or_empty,
};

#[derive(Clone, Copy)]
struct Draft {
    name: RwSignal<String>,
    role: RwSignal<String>,
    daily: RwSignal<String>,
    monthly: RwSignal<String>,
    rate: RwSignal<String>,
    expires: RwSignal<String>,
    models: RwSignal<String>,
    scan: RwSignal<String>,
    kept_days: RwSignal<String>,
    shadow_rate: RwSignal<String>,
}

/// A new key lives only as long as this dialog.
#[component]
pub fn KeyDialog(key: Option<ApiKey>, keys: Query<Vec<ApiKey>>, open: RwSignal<bool>) -> impl IntoView {
    let (task, draft, created) = (Task::new(), Draft::of(key.as_ref()), RwSignal::new(None));
    let title = key.as_ref().map_or("Create a key".to_owned(), |key| format!("Edit {}", key.name));
    let edited = key.map(|key| (key.id, key.revision));
    task.on_conflict(move || keys.reload());
    let submit = move || match edited {
        None => task.submit(draft.read(), move |new| {
            created.set(Some(new.key));
            focus_soon(".secret ~ .form-actions button".to_owned());
            keys.reload();
        }),
        Some((id, revision)) => {
            let update =
                |CreateKey { name, role, controls }| UpdateKey { id, revision, name, role, controls };
            task.submit(draft.read().map(update), move |()| {
                open.set(false);
                keys.reload();
            });
        }
    };
    let content = move || match created.get() {
        None => view! {
            <Form task on_submit=submit>
                <Fields draft />
                <FormActions submit=if edited.is_some() { "Save" } else { "Create key" } />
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
            <p class="muted">
                "Use it as an SDK's API key, with the base URL "
                <span class="code">{window().location().origin().unwrap_or_default()}"/v1"</span> "."
            </p>
            <div class="form-actions">
                <CopyButton text=key />
                <Button label="Done" emphasis=Emphasis::Primary on_click=move || open.set(false) />
            </div>
        }
        .into_any(),
    };
    view! {
        <Dialog title open>
            {content}
        </Dialog>
    }
    .into_any()
}

#[component]
fn Fields(draft: Draft) -> impl IntoView {
    let number =
        |label: &'static str, name: &'static str, value, placeholder: &'static str, hint: &'static str| {
            view! { <TextField label name value input=Input::Number placeholder hint /> }.into_any()
        };
    view! {
        <div class="columns">
            <TextField
                label="Name"
                name="name"
                value=draft.name
                placeholder="What will use it"
                required=true
            />
            <SelectField
                label="Role"
                name="role"
                value=draft.role
                choices={choices::<KeyRole>()}
                hint="The other roles can also call the HTTP API."
            />
        </div>
        <div class="columns">
            {number(
                "Daily budget",
                "daily_budget_usd",
                draft.daily,
                "No limit",
                "Dollars for a day in UTC. 0 freezes the key.",
            )}
            {number(
                "Monthly budget",
                "monthly_budget_usd",
                draft.monthly,
                "No limit",
                "Dollars for a calendar month.",
            )}
        </div>
        <div class="columns">
            {number("Requests a minute", "requests_per_minute", draft.rate, "No limit", "")}
            <TextField
                label="Expires"
                name="expires_at"
                value=draft.expires
                placeholder="Never"
                hint="In UTC, such as 2030-01-31."
            />
        </div>
        <TextArea
            label="Allowed models"
            name="allowed_models"
            value=draft.models
            rows=2
            input=Input::Code
            placeholder="Any"
            hint="Models, routes and aliases, one to a line. * stands for any text, as in openai:*."
        />
        <SelectField
            label="Secrets in requests"
            name="secret_scan"
            value=draft.scan
            choices={choices::<ScanMode>()}
        />
        <div class="columns">
            {number(
                "Days to keep text",
                "keep_text_days",
                draft.kept_days,
                "Not kept",
                "Up to 90. Requests and answers are stored without their secrets.",
            )}
            {number(
                "Shadow evaluation rate",
                "shadow_eval_rate",
                draft.shadow_rate,
                "0",
                "Up to 0.2. This share of routed requests is kept, with its text, to rate other models in the league.",
            )}
        </div>
    }
    .into_any()
}

impl Draft {
    fn of(key: Option<&ApiKey>) -> Self {
        let controls = key.map(|key| key.controls.clone()).unwrap_or_default();
        let field = RwSignal::new;
        Self {
            name: field(or_empty(key.map(|key| &key.name))),
            role: field(key.map_or(KeyRole::Gateway, |key| key.role).to_string()),
            daily: field(or_empty(controls.daily_budget_usd.map(Money::exact))),
            monthly: field(or_empty(controls.monthly_budget_usd.map(Money::exact))),
            rate: field(or_empty(controls.requests_per_minute)),
            expires: field(or_empty(controls.expires_at)),
            models: field(controls.allowed_models.join("\n")),
            scan: field(controls.secret_scan.to_string()),
            kept_days: field(or_empty(controls.keep_text_days)),
            shadow_rate: field(or_empty(controls.shadow_eval_rate)),
        }
    }

    fn read(self) -> Result<CreateKey> {
        let shadow_rate = |text: String| {
            let invalid = || {
                Error::invalid(format!("`{text}` is not a share; write it like 0.05")).at("shadow_eval_rate")
            };
            text.parse().ok().filter(|rate: &f64| rate.is_finite()).ok_or_else(invalid)
        };
        let models = self.models.get();
        let models = models.split([',', '\n']).map(str::trim).filter(|name| !name.is_empty());
        let controls = KeyControls {
            daily_budget_usd: parsed(self.daily, "daily_budget_usd")?,
            monthly_budget_usd: parsed(self.monthly, "monthly_budget_usd")?,
            requests_per_minute: whole_number(self.rate, "requests_per_minute")?,
            expires_at: parsed(self.expires, "expires_at")?,
            allowed_models: models.map(str::to_owned).collect(),
            secret_scan: self.scan.get().parse()?,
            keep_text_days: whole_number(self.kept_days, "keep_text_days")?,
            shadow_eval_rate: optional_text(self.shadow_rate).map(shadow_rate).transpose()?,
        };
        Ok(CreateKey { name: self.name.get(), role: self.role.get().parse()?, controls })
    }
}
