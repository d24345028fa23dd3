//! Experiments that hold the gateway's text are for administrators only.

mod store;

use assay_model::{
    Error, Operation, Result,
    auth::Role,
    experiments::{ImportBundle, ImportExperiment, ListImportEntries},
    operations::Access,
};
use serde_json::Value;
use uuid::Uuid;

use crate::Context;

/// These take a large file, and name nothing that is stored.
const IMPORTS: [&str; 3] = [ImportExperiment::NAME, ListImportEntries::NAME, ImportBundle::NAME];

/// Looks at every ID in the input, whatever its field, so that a new operation is covered too.
/// Lists are left out: what they name is checked to belong to the experiment beside them.
pub async fn refuse_hidden<O: Operation>(context: &Context, input: &O) -> Result<()> {
    if O::ACCESS == Access::Anyone
        || IMPORTS.contains(&O::NAME)
        || sees_all(context)
        || !store::any_is_private(&context.db).await?
    {
        return Ok(());
    }
    let assigned = context.mandate.and_then(|mandate| mandate.assignment).map(|own| own.experiment);
    for id in ids_in(&serde_json::to_value(input).map_err(Error::internal)?) {
        if store::private_owner(&context.db, id).await?.is_some_and(|owner| Some(owner) != assigned) {
            return Err(crate::mandate::refusal(
                "this experiment holds text from the gateway, so only an administrator can open it",
            ));
        }
    }
    Ok(())
}

/// An MCP session is started by whoever can open the workspace's files.
pub fn sees_all(context: &Context) -> bool {
    context.role() == Some(Role::Admin) || context.mandate.is_some_and(|mandate| mandate.assignment.is_none())
}

fn ids_in(value: &Value) -> Vec<Uuid> {
    match value {
        Value::String(text) => text.parse().into_iter().collect(),
        Value::Object(members) => members.values().flat_map(ids_in).collect(),
        _ => Vec::new(),
    }
}
