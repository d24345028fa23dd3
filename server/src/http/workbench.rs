//! A lab's trials as server-sent events, and the exports of labs and the league.

use std::sync::Arc;

use assay_core::{Context, lab};
use assay_model::{
    Error,
    operations::{Backend, prelude::*},
};
use axum::{Extension, Json, extract::Path, http::header::CONTENT_DISPOSITION, response::IntoResponse};

use super::{Failure, events};

pub async fn trial(
    Extension(context): Extension<Arc<Context>>,
    Path((id, label)): Path<(String, String)>,
) -> Result<impl IntoResponse, Failure> {
    let trial = lab::run_trial(&context, id.parse()?, label).await;
    Ok(events::stream(trial.map_err(|error| context.conceal(error, "/events/labs"))?))
}

pub async fn lab_report(
    Extension(context): Extension<Arc<Context>>,
    Path(id): Path<String>,
) -> Result<impl IntoResponse, Failure> {
    let lab = context.get_lab(GetLab { id: id.parse()? }).await?;
    let report =
        lab.report.ok_or_else(|| Error::invalid("a lab has no report until every answer is rated"))?;
    Ok(([(CONTENT_DISPOSITION, format!("attachment; filename=\"lab-{}.json\"", lab.id))], Json(report)))
}

pub async fn league(Extension(context): Extension<Arc<Context>>) -> Result<impl IntoResponse, Failure> {
    Ok((
        [(CONTENT_DISPOSITION, "attachment; filename=\"league.json\"")],
        Json(context.get_league(GetLeague {}).await?),
    ))
}
