//! The checks builder: a row of form fields for each check.

use assay_model::{
    Error, Result,
    checks::{Check, CheckKind},
    conversation,
};
use leptos::prelude::*;

use super::check_draft::CheckDraft;
use crate::components::{
    Button, Checkbox, FieldError, Glyph, IconButton, Input, SelectField, TextArea, TextField, choices,
};

#[derive(Clone, Copy)]
pub struct Checks {
    /// What the form starts from.
    base: Memo<Vec<Check>>,
    drafts: RwSignal<Vec<CheckDraft>>,
    last_key: StoredValue<u32>,
    /// Drafts outlive the effect or the button that made them.
    owner: StoredValue<Owner>,
}

impl Checks {
    pub fn new(base: impl Fn() -> Vec<Check> + Send + Sync + 'static) -> Self {
        let checks = Self {
            base: Memo::new(move |_| base()),
            drafts: RwSignal::default(),
            last_key: StoredValue::new(0),
            owner: StoredValue::new(Owner::new()),
        };
        let start = move |base: &Vec<Check>, _: Option<&Vec<Check>>, _| {
            let copy = |check| CheckDraft::copy_of(check, checks.next_key());
            checks.drafts.set(checks.owner.get_value().with(|| untrack(|| base.iter().map(copy).collect())));
        };
        Effect::watch(move || checks.base.get(), start, true);
        checks
    }

    pub fn read(self) -> Result<Vec<Check>> {
        self.drafts.get().into_iter().map(CheckDraft::read).collect()
    }

    pub fn are_edited(self) -> bool {
        self.read() != Ok(self.base.get())
    }

    /// The engine names a check by its place among those sent, and the form by a key that survives removals.
    pub fn error_placer(self) -> impl FnOnce(Error) -> Error {
        let sent = self.drafts.get();
        move |error| {
            let index = error.field.as_deref().and_then(|field| field.strip_prefix("checks.")?.parse().ok());
            match index.and_then(|index: usize| sent.get(index)) {
                Some(check) => error.at(&check.name("whole")),
                None => error,
            }
        }
    }

    fn next_key(self) -> u32 {
        *self.last_key.write_value() += 1;
        self.last_key.get_value()
    }
}

#[component]
pub fn ChecksBuilder(checks: Checks) -> impl IntoView {
    let drafts = checks.drafts;
    let add =
        move || drafts.write().push(checks.owner.get_value().with(|| CheckDraft::new(checks.next_key())));
    let row = move |check: CheckDraft| {
        let remove = move || drafts.write().retain(|other| other.key != check.key);
        let title = move || {
            let earlier = drafts.read().iter().take_while(|other| other.key != check.key).count();
            format!("Check {}", earlier + 1)
        };
        view! {
            <fieldset class="check" aria-label=title>
                <strong class="small">{title}</strong>
                <div class="check-head">
                    <SelectField
                        label="The reply"
                        name=check.name("kind")
                        value=check.kind
                        choices={choices::<CheckKind>()}
                    />
                    <Checkbox label="Not" checked=check.negated />
                    <IconButton label="Remove this check" glyph=Glyph::Close on_click=remove />
                </div>
                {move || fields(check, check.kind())}
                <FieldError name=check.name("whole") />
            </fieldset>
        }
        .into_any()
    };
    view! {
        <section class="stack" aria-label="Checks">
            <div>
                <h3>"Checks"</h3>
                <p class="muted">"A run passes when all of them do. Without any, it is unscored."</p>
            </div>
            <For each=move || drafts.get() key=|check| check.key children=row />
            <FieldError name="checks" />
            <div>
                <Button label="Add a check" glyph=Glyph::Plus on_click=add />
            </div>
        </section>
    }
    .into_any()
}

fn fields(check: CheckDraft, kind: CheckKind) -> AnyView {
    use CheckKind::*;
    let (name, value) = (check.name("value"), check.value);
    match kind {
        Equals => view! {
            <TextArea label="Whole reply" name value rows=2 />
            <Checkbox label="Compare as JSON, ignoring spacing and key order" checked=check.as_json />
        }
        .into_any(),
        Contains | IContains | StartsWith => view! { <TextArea label="Text" name value rows=1 /> }.into_any(),
        ContainsAll | ContainsAny | IContainsAll | IContainsAny => {
            view! { <TextArea label="Texts" name value hint="One a line." /> }.into_any()
        }
        Regex => view! { <TextField label="Pattern" name value input=Input::Code placeholder=r"\d+ days" /> }
            .into_any(),
        IsJson => view! {
            <TextArea
                label="JSON Schema"
                name
                value
                input=Input::Code
                hint="Optional. Without one, any JSON passes."
            />
        }
        .into_any(),
        JsonPointer => view! {
            <TextField
                label="Pointer"
                name=check.name("pointer")
                value=check.pointer
                input=Input::Code
                placeholder="/order/status"
                required=true
            />
            <TextField
                label="Value as JSON"
                name
                value
                input=Input::Code
                placeholder="\"shipped\""
                hint="Optional. Without one, any value passes."
            />
        }
        .into_any(),
        ToolCalled => view! {
            <TextField label="Tool name" name value input=Input::Code placeholder="Any tool" />
            <TextArea
                label="Arguments as JSON"
                name=check.name("arguments")
                value=check.arguments
                rows=2
                input=Input::Code
                hint="Optional. The call must include these, and may have more."
            />
        }
        .into_any(),
        FinishReason => view! {
            <SelectField
                label="Finish reason"
                name
                value=check.finish
                choices={choices::<conversation::FinishReason>()}
            />
        }
        .into_any(),
        Latency => {
            view! { <TextField label="Milliseconds" name value input=Input::Number placeholder="2000" /> }
                .into_any()
        }
        Cost => view! { <TextField label="Dollars" name value input=Input::Number placeholder="0.01" /> }
            .into_any(),
        LlmRubric => view! {
            <TextArea
                label="Rubric"
                name
                value
                hint="A model decides this, at the cost of one more call for each run."
            />
            <TextField
                label="Judge"
                name=check.name("judge")
                value=check.judge
                input=Input::Code
                placeholder="PROVIDER:MODEL"
                hint="Optional. Without one, the judge is chosen with the replay."
            />
        }
        .into_any(),
    }
}
