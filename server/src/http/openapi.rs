//! The OpenAPI description of the HTTP API, made from the list of operations.

use assay_model::{Error, Operation, operations::prelude::*};
use axum::Json;
use schemars::{Schema, generate::SchemaSettings};
use serde_json::{Map, Value, json};

pub async fn document() -> Json<Value> {
    let settings = SchemaSettings::draft2020_12()
        .with(|settings| settings.definitions_path = "/components/schemas".into());
    let mut schemas = settings.into_generator();
    let error = schemas.subschema_for::<Error>();
    let mut paths = Map::new();

    macro_rules! describe {
        ($($name:ident $access:ident $input:ident => $output:ty, $summary:literal;)+) => {$(
            let bodies = [schemas.subschema_for::<$input>(), schemas.subschema_for::<$output>(), error.clone()];
            paths.insert($input::PATH.to_owned(), entry(stringify!($name), $summary, stringify!($access), bodies));
        )+};
    }
    assay_model::for_each_operation!(describe);

    Json(json!({
        "openapi": "3.1.0",
        "info": {"title": "Assay", "version": env!("CARGO_PKG_VERSION")},
        "paths": paths,
        "components": {
            "schemas": schemas.take_definitions(true),
            "securitySchemes": {"key": {"type": "http", "scheme": "bearer"}},
        },
    }))
}

fn entry(name: &str, summary: &str, access: &str, bodies: [Schema; 3]) -> Value {
    let [input, output, error] = bodies.map(|schema| json!({"application/json": {"schema": schema}}));
    json!({"post": {
        "operationId": name,
        "summary": summary,
        "tags": [access],
        "security": if access == "Anyone" { json!([]) } else { json!([{"key": []}]) },
        "requestBody": {"required": true, "content": input},
        "responses": {
            "200": {"description": "Done", "content": output},
            "default": {"description": "Refused or failed", "content": error},
        },
    }})
}
