//! Bundles: one experiment, with its runs and reviews, as a file for another workspace.

mod check;
mod format;
mod renumber;
mod store;
mod warnings;

use assay_model::{
    Error, ExperimentId, MAX_BUNDLE_BYTES, Result,
    experiments::{
        CheckExport, Experiment, Export, ExportBundle, ExportCheck, GetExperiment, ImportBundle, Provenance,
    },
};
use serde::Deserialize;
use serde_json::Value;

use self::format::{Bundle, FORMAT, VERSION};
use super::{lifecycle, own_secrets};
use crate::{
    Context,
    support::{blocking, now},
};

pub async fn export_bundle(context: &Context, ExportBundle { experiment }: ExportBundle) -> Result<Export> {
    let (bundle, drafts) = store::read(&context.db, experiment, context.author()).await?;
    if let Some(job) = bundle.jobs.iter().find(|job| job.state.is_active()) {
        return Err(Error::conflict(format!(
            "the {} {} is still running; wait for it or cancel it, then export",
            job.kind, job.id
        )));
    }
    let keys = own_secrets::distinct(context).await?;
    blocking(move || {
        let text = serde_json::to_string_pretty(&bundle).map_err(Error::internal)? + "\n";
        if text.len() > MAX_BUNDLE_BYTES {
            let error = Error::too_large("this experiment's bundle", MAX_BUNDLE_BYTES);
            return Err(Error { message: format!("{error}; delete some of its batches first"), ..error });
        }
        let check =
            ExportCheck { bytes: text.len() as u64, warnings: warnings::secrets_in(&bundle, &keys), drafts };
        Ok(Export { text, check })
    })
    .await
}

pub async fn check_export(context: &Context, CheckExport { experiment }: CheckExport) -> Result<ExportCheck> {
    Ok(export_bundle(context, ExportBundle { experiment }).await?.check)
}

pub async fn import_bundle(context: &Context, ImportBundle { text }: ImportBundle) -> Result<Experiment> {
    let (author, keys) = (context.author(), own_secrets::distinct(context).await?);
    let bundle = blocking(move || {
        let mut bundle = read(&text)?;
        keys.refuse_in(&text, "the bundle")?;
        drop(text);
        check::check(&bundle).map_err(|error| error.within("the bundle is not valid"))?;
        bundle.experiment.provenance.0.push(Provenance {
            experiment: bundle.experiment.id,
            assay_version: bundle.assay_version.clone(),
            exported_by: bundle.exported_by.clone(),
            exported_at: bundle.exported_at,
            imported_by: author,
            imported_at: now(),
        });
        renumber::renumber(&mut bundle);
        Ok(bundle)
    });
    let bundle = bundle.await.map_err(|error| error.at("text"))?;
    let id: ExperimentId = bundle.experiment.id;
    store::write(&context.db, bundle).await?;
    lifecycle::get_experiment(context, GetExperiment { id }).await
}

fn read(text: &str) -> Result<Bundle> {
    #[derive(Deserialize)]
    struct Header {
        format: Option<Value>,
        version: Option<Value>,
    }

    if text.len() > MAX_BUNDLE_BYTES {
        return Err(Error::too_large("the bundle", MAX_BUNDLE_BYTES));
    }
    let text = text.trim_start_matches('\u{feff}');
    let other_file = || {
        Error::invalid(
            "this is not an Assay bundle, which `assay export` makes; import a request or a log with `assay import`",
        )
    };
    let header: Header =
        serde_json::from_str(text).map_err(|error| match error.is_data() || !text.contains(FORMAT) {
            true => other_file(),
            false => Error::invalid(format!("the bundle is damaged or cut short: {error}")),
        })?;
    if header.format.is_none_or(|format| format != FORMAT) {
        return Err(other_file());
    }
    match header.version.and_then(|version| version.as_u64()) {
        Some(version) if version == u64::from(VERSION) => serde_json::from_str(text)
            .map_err(|error| Error::invalid(format!("the bundle is not valid: {error}"))),
        Some(version) if version > u64::from(VERSION) => Err(Error::invalid(format!(
            "this bundle has version {version}, and this Assay reads up to {VERSION}; upgrade Assay"
        ))),
        _ => Err(Error::invalid("the bundle is not valid: its `version` is missing, or is not a version")),
    }
}
