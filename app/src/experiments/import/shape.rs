//! The options for a file whose shape is not recognised.

use assay_model::{conversation::Protocol, experiments::ImportFormat};
use leptos::prelude::*;

use super::fields::Fields;
use crate::components::{Choice, Disclosure, FieldError, Input, SelectField, TextArea, TextField, choices};

#[component]
pub fn Shape(fields: Fields) -> impl IntoView {
    let or_recognised =
        |known: Vec<Choice>| [vec![(String::new(), "Recognise by shape".to_owned())], known].concat();
    view! {
        <Disclosure summary="Format and field mappings">
            <div class="columns">
                <SelectField
                    label="Format"
                    name="format"
                    value=fields.format
                    choices=or_recognised(choices::<ImportFormat>())
                />
                <SelectField
                    label="Protocol"
                    name="protocol"
                    value=fields.protocol
                    choices=or_recognised(choices::<Protocol>())
                />
            </div>
            <p class="muted">
                "For another shape, say where things are with JSON Pointers from the root of the record."
            </p>
            <div class="columns">
                <TextField
                    label="Pointer to the request"
                    name="request_pointer"
                    value=fields.request_pointer
                    input=Input::Code
                    placeholder="/payload/request"
                />
                <TextField
                    label="Pointer to the response"
                    name="response_pointer"
                    value=fields.response_pointer
                    input=Input::Code
                    placeholder="/payload/response"
                />
            </div>
            <TextArea
                label="Pointers to single fields"
                name="fields"
                value=fields.field_pointers
                rows=2
                input=Input::Code
                placeholder="model = /metadata/model"
                hint="One a line. Each sets that top-level field of the request."
            />
            <FieldError name="mapping" />
        </Disclosure>
    }
    .into_any()
}
