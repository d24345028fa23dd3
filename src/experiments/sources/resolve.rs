//! Importing through a source: its mapping, and the record that a reference names.

use std::time::Duration;

use assay_model::{
    Error, MAX_BODY_BYTES, Result,
    experiments::{ImportExperiment, LogSourceSettings, Mapping},
};

use super::{find, template};
use crate::{
    Context,
    calls::{FetchLimits, Fetched, checked_url},
    experiments::own_secrets,
};

const LIMITS: FetchLimits = FetchLimits { time: Duration::from_secs(30), bytes: MAX_BODY_BYTES };

/// Fetches what `reference` names into `text`, applies the source's mapping, and says where the text came from.
pub async fn resolve(
    context: &Context,
    mut input: ImportExperiment,
) -> Result<(ImportExperiment, Vec<String>)> {
    let source = match (input.options.source.take(), &input.reference) {
        (None, None) => return Ok((input, Vec::new())),
        (None, Some(_)) => {
            return Err(
                Error::invalid("a reference needs the log source that holds it; name one").at("source")
            );
        }
        (_, Some(_)) if !input.text.trim().is_empty() => {
            return Err(
                Error::invalid("give a reference or the text to import, but not both").at("reference")
            );
        }
        (Some(name), _) => find(context, &name).await?,
    };
    let (name, mut notes) = (&source.name, Vec::new());
    if let Some(reference) = input.reference.take() {
        let fetched = fetch(context, &source.settings, &reference).await;
        let (url, fetched) =
            fetched.map_err(|error| error.within(format_args!("the log source {name}")).at("reference"))?;
        notes.push(format!("Fetched from {url} through the log source {name}."));
        if fetched.was_redacted {
            notes.push("The record quoted the source's credential, which was removed.".to_owned());
        }
        input.text = fetched.text;
    }
    let mut defaults = source.settings.mapping;
    defaults.response_pointer.take_if(|_| input.response.is_some());
    let mapping = merge(defaults, input.options.mapping.clone());
    if mapping != input.options.mapping {
        notes.push(format!("Read with the mapping of the log source {name}."));
    }
    input.options.mapping = mapping;
    Ok((input, notes))
}

/// A reference is a whole URL, or else an ID for the path's `{ref}`.
pub(super) fn locate(base_url: &str, path: Option<&str>, reference: &str) -> Result<String> {
    let reference = reference.trim();
    if reference.is_empty() {
        return Err(Error::invalid("the reference is empty; give a record's ID or URL"));
    }
    if reference.contains("://") {
        return checked_url(reference).map(Into::into);
    }
    let path = path.ok_or_else(|| {
        Error::invalid("it has no path to put an ID in; give the record's whole URL, or set its path")
    })?;
    template::url_under(base_url, path, &[("ref", Some(reference))])
}

async fn fetch(
    context: &Context,
    settings: &LogSourceSettings,
    reference: &str,
) -> Result<(String, Fetched)> {
    let base_url = settings.base_url.as_deref().ok_or_else(|| {
        Error::invalid("it has no base URL, so it only maps files; import an export, or set its base URL")
    })?;
    own_secrets::distinct(context).await?.refuse_in(reference, "the reference")?;
    let url = locate(base_url, settings.path.as_deref(), reference)?;
    let fetched = context.calls.fetcher(base_url, &settings.credentials).await?.get(&url, LIMITS).await?;
    Ok((url, fetched))
}

fn merge(mut defaults: Mapping, own: Mapping) -> Mapping {
    defaults.fields.extend(own.fields);
    Mapping {
        request_pointer: own.request_pointer.or(defaults.request_pointer),
        response_pointer: own.response_pointer.or(defaults.response_pointer),
        fields: defaults.fields,
    }
}
