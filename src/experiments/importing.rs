//! Making an experiment of a file, a log record or a captured call.

use assay_model::{
    Error, Result,
    experiments::{
        Experiment, ImportEntries, ImportExperiment, ImportFormat, ImportOptions, ListImportEntries, Source,
    },
    traffic::OpenRequest,
};

use super::{
    import::{self, Imported},
    own_secrets, sources, store,
};
use crate::{
    Context, calls,
    protocol::{self, Incoming},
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
    let (input, origin) = sources::resolve(context, input).await?;
    create(context, input, origin, false).await
}

pub async fn open_request(
    context: &Context,
    OpenRequest { id, confirmed }: OpenRequest,
) -> Result<Experiment> {
    let calls::Captured { protocol, model, mut request, response } =
        context.calls.captured(&context.db, id).await?;
    if !confirmed {
        let message = "the experiment keeps this text past its retention period; confirm to go on";
        return Err(Error::invalid(message).at("confirmed"));
    }
    let mut origin = format!("This is the gateway's request {id}.");
    // A replay goes to a provider, which would not know a route's name.
    if let Some(model) = model {
        let renamed = Incoming::parse(protocol, &request.into())?.with("model", &model.model.as_str().into());
        request = String::from_utf8_lossy(&renamed).into_owned();
        origin += &format!(" It was sent to {model}, and `model` is now that model's own name.");
    }
    let options =
        ImportOptions { format: Some(ImportFormat::Request), protocol: Some(protocol), ..Default::default() };
    let input = ImportExperiment { text: request, reference: None, response, options };
    create(context, input, [origin], true).await
}

async fn create(
    context: &Context,
    mut input: ImportExperiment,
    origin: impl IntoIterator<Item = String>,
    admin_only: bool,
) -> Result<Experiment> {
    let author = context.author();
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
    experiment.admin_only = admin_only;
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
        admin_only: false,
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
