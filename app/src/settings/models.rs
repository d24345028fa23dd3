//! A provider's models, with their prices and output limits.

use assay_model::{
    Error, ErrorKind, Keyword, Money, Result,
    providers::{DeleteModel, Model, ModelList, ModelRef, PriceSource, Prices, SetModel},
};
use leptos::prelude::*;

use crate::{
    api::{Query, Task, call},
    components::{
        Button, DeleteButton, Dialog, Empty, Form, FormActions, Glyph, IconButton, Input, Loaded, Pager,
        SearchBox, Table, TextField, parsed, when, whole_number,
    },
    format::{self, or_empty},
};

const PAGE_SIZE: usize = 50;
const COLUMNS: &[&str] =
    &["Model", "#Input", "#Output", "#Cache read", "#Cache write", "#Output limit", "Prices from", ""];

#[component]
pub fn Models(provider: Memo<String>, models: Query<ModelList>) -> impl IntoView {
    let (filter, page, open) = (RwSignal::new(String::new()), RwSignal::new(0), RwSignal::new(false));
    let edited = StoredValue::new(None);
    let edit = Callback::new(move |model: Option<Model>| {
        edited.set_value(model);
        open.set(true);
    });
    Effect::watch(move || filter.track(), move |(), _, _| page.set(0), false);
    let table = move |list: ModelList| {
        move || {
            let wanted = filter.read().trim().to_ascii_lowercase();
            let matching =
                list.models.iter().filter(|model| model.id.model.to_ascii_lowercase().contains(&wanted));
            let matching: Vec<_> = matching.collect();
            let Some(last_page) = matching.len().div_ceil(PAGE_SIZE).checked_sub(1) else {
                let about = if wanted.is_empty() {
                    "Discover them, or add one by name."
                } else {
                    "None has that in its name."
                };
                return view! { <Empty title="No models" about /> }.into_any();
            };
            let current = page.get().min(last_page);
            let turn_to = |index| Callback::new(move |()| page.set(index));
            let rows = matching.into_iter().skip(current * PAGE_SIZE).take(PAGE_SIZE).map(|model| {
                view! { <Row model=model.clone() table_date=list.table_date.clone() models edit /> }
            });
            let rows = rows.collect_view();
            view! {
                <Table label="Models" columns=COLUMNS>
                    {rows}
                </Table>
                <Pager
                    back=("Previous", current.checked_sub(1).map(turn_to))
                    forward=("Next", (current < last_page).then(|| turn_to(current + 1)))
                />
            }
            .into_any()
        }
    };
    view! {
        <header class="page-header">
            <div>
                <h2>"Models"</h2>
                <p class="muted">
                    "Prices are dollars per million tokens. Discovery never overwrites one that you edit."
                </p>
            </div>
            <div class="row">
                <SearchBox label="Filter models" value=filter />
                <Button label="Add a model" glyph=Glyph::Plus on_click=move || edit.run(None) />
            </div>
        </header>
        <Loaded query=models children=table />
        {when(
            move || open.get(),
            move || view! { <ModelDialog provider=provider.get() model=edited.get_value() models open /> },
        )}
    }
    .into_any()
}

#[component]
fn Row(
    model: Model,
    table_date: String,
    models: Query<ModelList>,
    edit: Callback<Option<Model>>,
) -> impl IntoView {
    let (id, name) = (model.id.clone(), model.id.model.clone());
    let price = |amount: Option<Money>| {
        amount.map_or_else(|| "–".to_owned(), |amount| format!("${}", amount.exact()))
    };
    let prices = match model.prices {
        Some(prices) => {
            [Some(prices.input), Some(prices.output), prices.cache_read, prices.cache_write].map(price)
        }
        None => [format::cost(None), format::cost(None), price(None), price(None)],
    };
    let source = model.price_source.map(|source| match source {
        PriceSource::Table => format!("{} of {table_date}", source.label()),
        _ => source.label().to_owned(),
    });
    let limit = model.max_output_tokens.map_or_else(|| "–".to_owned(), format::number);
    let forget =
        Callback::new(move |task: Task| task.run(DeleteModel { id: id.clone() }, move |()| models.reload()));
    view! {
        <tr>
            <td class="code">{name.clone()}</td>
            {prices.into_iter().map(|price| view! { <td class="numeric">{price}</td> }).collect_view()}
            <td class="numeric">{limit}</td>
            <td class="muted">{source}</td>
            <td class="actions">
                <IconButton
                    label=format!("Edit {name}")
                    glyph=Glyph::Edit
                    on_click=move || edit.run(Some(model.clone()))
                />
                <DeleteButton
                    verb="Forget"
                    thing=name
                    consequence="Its prices and output limit go with it."
                    on_confirm=forget
                />
            </td>
        </tr>
    }
    .into_any()
}

/// Adds a model when `model` is `None`.
#[component]
fn ModelDialog(
    provider: String,
    model: Option<Model>,
    models: Query<ModelList>,
    open: RwSignal<bool>,
) -> impl IntoView {
    let (task, revision) = (Task::new(), model.as_ref().map_or(0, |model| model.revision));
    let title = model.as_ref().map_or_else(|| "Add a model".to_owned(), |model| model.id.to_string());
    let name = RwSignal::new(or_empty(model.as_ref().map(|model| &model.id.model)));
    let limit = RwSignal::new(or_empty(model.as_ref().and_then(|model| model.max_output_tokens)));
    let amounts = model.as_ref().and_then(|model| model.prices).map_or([None; 4], |prices| {
        [Some(prices.input), Some(prices.output), prices.cache_read, prices.cache_write]
    });
    let fields = amounts.map(|amount| RwSignal::new(or_empty(amount.map(Money::exact))));
    let [input, output, cache_read, cache_write] = fields;
    let operation = move || -> Result<SetModel> {
        Ok(SetModel {
            id: ModelRef { provider: provider.clone(), model: name.read().trim().to_owned() },
            revision,
            prices: read_prices(fields)?,
            max_output_tokens: whole_number(limit, "max_output_tokens")?,
        })
    };
    let is_new = model.is_none();
    let explain = move |error: Error| match error.kind {
        ErrorKind::Conflict if is_new => {
            Error::conflict("this model exists already; edit it in the list, or give another name").at("id")
        }
        _ => error,
    };
    let submit = move || {
        let operation = operation();
        task.spawn(async move { call(operation?).await.map_err(explain) }, move |_| {
            open.set(false);
            models.reload();
        });
    };
    view! {
        <Dialog title open>
            <Form task on_submit=submit>
                {model
                    .is_none()
                    .then(|| {
                        view! {
                            <TextField
                                label="Model name"
                                name="id"
                                value=name
                                input=Input::Code
                                required=true
                            />
                        }
                    })}
                <p class="muted">"Dollars per million tokens."</p>
                <div class="columns">
                    <TextField
                        label="Input price"
                        name="input"
                        value=input
                        input=Input::Number
                        placeholder="unknown"
                    />
                    <TextField
                        label="Output price"
                        name="output"
                        value=output
                        input=Input::Number
                        placeholder="unknown"
                    />
                    <TextField
                        label="Cache read price"
                        name="cache_read"
                        value=cache_read
                        input=Input::Number
                        placeholder="As input"
                    />
                    <TextField
                        label="Cache write price"
                        name="cache_write"
                        value=cache_write
                        input=Input::Number
                        placeholder="As input"
                    />
                </div>
                <TextField
                    label="Output limit in tokens"
                    name="max_output_tokens"
                    value=limit
                    input=Input::Number
                    hint="It bounds what a call can cost when its request sets no limit."
                />
                <FormActions submit="Save" />
            </Form>
        </Dialog>
    }
    .into_any()
}

fn read_prices([input, output, cache_read, cache_write]: [RwSignal<String>; 4]) -> Result<Option<Prices>> {
    let (cache_read, cache_write) = (parsed(cache_read, "cache_read")?, parsed(cache_write, "cache_write")?);
    let missing = |field| Err(Error::invalid("prices need both an input and an output price").at(field));
    match (parsed(input, "input")?, parsed(output, "output")?) {
        (Some(input), Some(output)) => Ok(Some(Prices { input, output, cache_read, cache_write })),
        (None, None) if cache_read.or(cache_write).is_none() => Ok(None),
        (None, _) => missing("input"),
        (_, None) => missing("output"),
    }
}
