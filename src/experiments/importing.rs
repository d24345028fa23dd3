//! Making an experiment of a file or a log record.

use assay_model::{
    Result,
    experiments::{Experiment, ImportEntries, ImportExperiment, ListImportEntries, Source},
};

use super::{
    import::{self, Imported},
    own_secrets, sources, store,
};
use crate::{
    Context, protocol,
    secrets::REDACTED,
    support::{blocking, new_id, now, short_text},
};

pub async fn list_import_entries(context: &Context, input: ListImportEntries) -> Result<ImportEntries> {
    let ListImportEntries { text, reference, response, options, search, offset, limit } = input;
    let (import, _) =
        sources::resolve(context, ImportExperiment { text, reference, response, options }).await?;
    let input = ListImportEntries { search, offset, limit, ..import.into() };
    blocking(move || import::list(&input)).await
}

pub async fn import_experiment(context: &Context, input: ImportExperiment) -> Result<Experiment> {
    let author = context.author();
    let (mut input, origin) = sources::resolve(context, input).await?;
    let keys = own_secrets::distinct(context).await?;
    let (mut experiment, source) = blocking(move || {
        let texts = [Some(&mut input.text), input.response.as_mut(), input.options.title.as_mut()];
        let mut holds_key = false;
        for text in texts.into_iter().flatten().filter(|text| keys.are_in(text)) {
            *text = keys.redact(text.as_str().into()).into_owned();
            holds_key = true;
        }
        let (mut experiment, source) = new_experiment(input, author)?;
        let note = format!("One of this workspace's own keys was replaced with {REDACTED}.");
        experiment.notes.extend(holds_key.then_some(note));
        Ok((experiment, source))
    })
    .await?;
    experiment.notes.splice(..0, origin);
    let mut tx = context.db.begin().await?;
    store::insert_experiment(&mut tx, &experiment, &source).await?;
    tx.commit().await?;
    Ok(experiment)
}

pub fn new_experiment(input: ImportExperiment, author: String) -> Result<(Experiment, Source)> {
    let Imported { title, format, protocol, original, request, response, mut notes } =
        import::read(&input.text, input.response.as_deref(), &input.options)?;
    if let Some(Err(error)) = response.as_deref().map(|response| protocol::read_recorded(protocol, response))
    {
        notes.push(format!("The historical response holds no answer: {}", error.message));
    }
    let experiment = Experiment {
        id: new_id(),
        title: short_text(&title, "title")?,
        revision: 1,
        synthetic: false,
        format,
        protocol,
        model: request["model"].as_str().map(str::to_owned),
        notes,
        has_historical_response: response.is_some(),
        provenance: Vec::new(),
        created_by: author,
        created_at: now(),
        candidates: Vec::new(),
        scenarios: Vec::new(),
        batches: 0,
        summaries: Vec::new(),
    };
    Ok((experiment, Source { original, request, response }))
}
