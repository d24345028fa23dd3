//! The checks builder: a row of form fields for each check.

use assay_model::{
    Result,
    checks::{Check, CheckKind},
    conversation,
};
use leptos::prelude::*;

use super::check_draft::CheckDraft;
use crate::components::{
    Button, Checkbox, FieldError, Glyph, IconButton, Input, SelectField, TextArea, TextField, choices,
};

#[derive(Clone, Copy, Default)]
pub struct Checks(RwSignal<Vec<CheckDraft>>);

impl Checks {
    pub fn read(self) -> Result<Vec<Check>> {
        self.0.get().into_iter().map(CheckDraft::read).collect()
    }
}

#[component]
pub fn ChecksBuilder(checks: Checks) -> impl IntoView {
    let (Checks(drafts), last_key) = (checks, StoredValue::new(0));
    let add = move || {
        *last_key.write_value() += 1;
        drafts.write().push(CheckDraft::new(last_key.get_value()));
    };
    let row = move |check: CheckDraft| {
        let remove = move || drafts.write().retain(|other| other.key != check.key);
        view! {
            <fieldset class="check" aria-label="Check">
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
