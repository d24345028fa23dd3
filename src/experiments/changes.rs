//! Making and deleting candidates and scenarios.

use assay_model::{
    Error, Result,
    checks::Check,
    conversation::Protocol,
    diff::Diff,
    experiments::{
        Candidate, CreateCandidate, CreateScenario, DeleteCandidate, DeleteScenario, EditableField,
        FieldEdit, GetEditableFields, PreviewChange, Scenario,
    },
};
use serde_json::{Value, json};

use super::{fields, groups, patch, replay, store};
use crate::{
    Context,
    calls::catalog::SIMULATOR,
    diff, judging, markdown, secrets,
    support::{blocking, new_id, now, short_text},
};

const MAX_RATIONALE_BYTES: usize = 1 << 20;

pub async fn get_editable_fields(context: &Context, input: GetEditableFields) -> Result<Vec<EditableField>> {
    let base = store::base(&context.db, input.experiment).await?;
    blocking(move || Ok(fields::list(base.protocol, &patch::apply(&base.request, &input.patch)?))).await
}

pub async fn preview_change(context: &Context, input: PreviewChange) -> Result<Diff> {
    let base = store::base(&context.db, input.experiment).await?;
    blocking(move || {
        let changed = changed_request(base.protocol, &base.request, &input.patch, &input.edits)?;
        Ok(diff::json(Some(&base.request), Some(&changed)))
    })
    .await
}

pub async fn create_candidate(context: &Context, input: CreateCandidate) -> Result<Candidate> {
    let (experiment, author) = (input.experiment, context.author());
    context.allow_changes_to(experiment)?;
    let base = store::base(&context.db, experiment).await?;
    let candidate = blocking(move || new_candidate(base.protocol, &base.request, input, author)).await?;
    let mut tx = context.db.begin().await?;
    store::insert_candidate(&mut tx, experiment, &candidate).await?;
    tx.commit().await?;
    Ok(candidate)
}

pub async fn create_scenario(context: &Context, input: CreateScenario) -> Result<Scenario> {
    let (experiment, author) = (input.experiment, context.author());
    context.allow_changes_to(experiment)?;
    let base = store::base(&context.db, experiment).await?;
    check_judges(context, &input.checks).await?;
    let scenario = blocking(move || new_scenario(base.protocol, &base.request, input, author)).await?;
    let mut tx = context.db.begin().await?;
    store::insert_scenario(&mut tx, experiment, &scenario).await?;
    tx.commit().await?;
    Ok(scenario)
}

pub async fn delete_candidate(context: &Context, DeleteCandidate { id }: DeleteCandidate) -> Result<()> {
    let experiment = store::experiment_of_candidate(&context.db, id).await?;
    let mut tx = store::begin_on(&context.db, experiment).await?;
    store::delete_candidate(&mut tx, id).await?;
    replay::tidy_batches(&mut tx, experiment).await?;
    tx.commit().await
}

pub async fn delete_scenario(context: &Context, DeleteScenario { id }: DeleteScenario) -> Result<()> {
    let experiment = store::experiment_of_scenario(&context.db, id).await?;
    let mut tx = store::begin_on(&context.db, experiment).await?;
    store::delete_scenario(&mut tx, id).await?;
    replay::tidy_batches(&mut tx, experiment).await?;
    tx.commit().await
}

pub fn new_candidate(
    protocol: Protocol,
    source: &Value,
    input: CreateCandidate,
    author: String,
) -> Result<Candidate> {
    let label = short_text(&input.label, "label")?;
    if input.rationale.len() > MAX_RATIONALE_BYTES {
        return Err(Error::too_large("the rationale", MAX_RATIONALE_BYTES).at("rationale"));
    }
    secrets::refuse_credentials(&json!(input.rationale), "the rationale")
        .map_err(|error| error.at("rationale"))?;
    if !input.groups.is_empty() && !input.edits.is_empty() {
        let message = "groups number the operations of `patch`, which `edits` would rewrite; \
                       save the candidate, then group its edits";
        return Err(Error::invalid(message).at("groups"));
    }
    let (patch, changed) = checked_patch(protocol, source, input.patch, &input.edits)?;
    if changed == *source {
        return Err(Error::invalid(
            "this candidate changes nothing; the baseline already stands for the original",
        ));
    }
    Ok(Candidate {
        id: new_id(),
        label,
        rationale_html: markdown::to_html(&input.rationale),
        rationale: input.rationale,
        groups: groups::checked(source, &patch, input.groups)?,
        patch,
        revision: 1,
        created_by: author,
        created_at: now(),
    })
}

pub fn new_scenario(
    protocol: Protocol,
    source: &Value,
    input: CreateScenario,
    author: String,
) -> Result<Scenario> {
    let label = short_text(&input.label, "label")?;
    let (patch, _) = checked_patch(protocol, source, input.patch, &input.edits)?;
    check_checks(&input.checks)?;
    Ok(Scenario { id: new_id(), label, patch, checks: input.checks, created_by: author, created_at: now() })
}

/// The patch to store, and the request that it makes.
fn checked_patch(
    protocol: Protocol,
    source: &Value,
    patch: Vec<Value>,
    edits: &[FieldEdit],
) -> Result<(Vec<Value>, Value)> {
    // First, because a failing operation's error may quote the patch.
    secrets::refuse_credentials(&json!(patch), "the patch").map_err(|error| error.at("patch"))?;
    let changed = changed_request(protocol, source, &patch, edits)?;
    let patch = if edits.is_empty() { patch } else { patch::derive(source, &changed) };
    if !edits.is_empty() {
        secrets::refuse_credentials(&json!(patch), "the change")?;
    }
    if changed.get("model") != source.get("model") {
        let message =
            "a patch cannot change /model, because each replay names its model; choose it when you replay";
        return Err(Error::invalid(message).at("patch"));
    }
    Ok((patch, changed))
}

fn changed_request(
    protocol: Protocol,
    source: &Value,
    patch: &[Value],
    edits: &[FieldEdit],
) -> Result<Value> {
    let patched = patch::apply(source, patch)?;
    if edits.is_empty() { Ok(patched) } else { fields::apply(protocol, &patched, edits) }
}

/// A scenario cannot be edited, so a mistyped judge would block its replays for good.
async fn check_judges(context: &Context, checks: &[Check]) -> Result<()> {
    for (check, number) in checks.iter().zip(1..) {
        let Some(judge) = &check.provider else { continue };
        if judge.provider != SIMULATOR
            && !context.calls.catalog.provider_names().await?.contains(&judge.provider)
        {
            let (kind, provider) = (check.check_type, &judge.provider);
            let message = format!("check {number} ({kind}): the judge's provider {provider} does not exist");
            return Err(Error::invalid(message).at(&format!("checks.{}", number - 1)));
        }
    }
    Ok(())
}

fn check_checks(checks: &[Check]) -> Result<()> {
    secrets::refuse_credentials(&json!(checks), "the checks").map_err(|error| error.at("checks"))?;
    judging::compile(checks).map(drop)
}
