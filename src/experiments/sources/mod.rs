//! Named log sources: adding, changing and finding them.

mod resolve;
pub(super) mod store;
pub(super) mod template;
#[cfg(test)]
mod tests;

use assay_model::{
    Error, Result,
    checks::excerpt,
    experiments::{
        DeleteLogSource, ListLogSourceChoices, ListLogSources, LogSource, LogSourceChoice, LogSourceSettings,
        Mapping, SaveLogSource,
    },
};

use crate::{Context, calls::checked_base_url, json, support::short_text};

pub use resolve::resolve;

pub async fn list_log_sources(context: &Context, _: ListLogSources) -> Result<Vec<LogSource>> {
    store::sources(&context.db).await
}

pub async fn list_log_source_choices(
    context: &Context,
    _: ListLogSourceChoices,
) -> Result<Vec<LogSourceChoice>> {
    let choice = |source: LogSource| LogSourceChoice {
        can_fetch: source.settings.base_url.is_some(),
        name: source.name,
    };
    Ok(store::sources(&context.db).await?.into_iter().map(choice).collect())
}

pub async fn save_log_source(context: &Context, input: SaveLogSource) -> Result<LogSource> {
    let name = short_text(&input.name, "name")?.to_lowercase();
    let settings = checked_settings(input.settings)?;
    context.calls.check_log_credentials(&settings.credentials).await?;
    store::save(&context.db, &name, input.revision, settings).await?.ok_or_else(|| match input.revision {
        None => Error::conflict(format!("there is already a log source named {name}")).at("name"),
        Some(_) => Error::stale(format_args!("the log source {name}")),
    })
}

pub async fn delete_log_source(context: &Context, input: DeleteLogSource) -> Result<()> {
    store::delete(&context.db, &find(context, &input.name).await?.name).await
}

async fn find(context: &Context, name: &str) -> Result<LogSource> {
    let mut sources = store::sources(&context.db).await?;
    if let Some(index) = sources.iter().position(|source| source.is_named(name)) {
        return Ok(sources.swap_remove(index));
    }
    let names: Vec<String> = sources.into_iter().map(|source| source.name).collect();
    let mut error = Error::not_found(format_args!("the log source {}", excerpt(name))).at("source");
    error.message += &match names.as_slice() {
        [] => "; an administrator adds it in Settings, or with `assay source add`".to_owned(),
        names => format!("; the sources are: {}", names.join(", ")),
    };
    Err(error)
}

fn checked_settings(mut settings: LogSourceSettings) -> Result<LogSourceSettings> {
    let base_url = settings.base_url.as_deref().map(checked_base_url).transpose();
    settings.base_url = base_url.map_err(|error| error.at("base_url"))?;
    check_mapping(&settings.mapping)?;
    let fault = match (&settings.base_url, &settings.path) {
        (Some(base_url), Some(path)) => {
            check_path(base_url, path).map_err(|error| error.at("path"))?;
            return Ok(settings);
        }
        (Some(_), None) => return Ok(settings),
        (None, Some(_)) => "a path needs a base URL to follow",
        (None, None) if settings.credentials != Default::default() => "credentials need a base URL to go to",
        (None, None) if settings.mapping == Mapping::default() => {
            "a source needs a base URL, a mapping or both"
        }
        (None, None) => return Ok(settings),
    };
    Err(Error::invalid(fault).at("base_url"))
}

fn check_path(base_url: &str, path: &str) -> Result<()> {
    let url = |reference| template::url_under(base_url, path, &[("ref", Some(reference))]);
    if url("1")? == url("2")? {
        return Err(Error::invalid("the path needs {ref} where a record's ID goes, as in /records/{ref}"));
    }
    Ok(())
}

fn check_mapping(mapping: &Mapping) -> Result<()> {
    if mapping.fields.keys().any(|name| name.trim().is_empty()) {
        return Err(Error::invalid("a mapped field needs a name, such as model").at("fields"));
    }
    let whole =
        [("request_pointer", &mapping.request_pointer), ("response_pointer", &mapping.response_pointer)];
    let whole = whole.into_iter().filter_map(|(field, pointer)| Some((field, pointer.as_ref()?)));
    let mut pointers = whole.chain(mapping.fields.values().map(|pointer| ("fields", pointer)));
    pointers.try_for_each(|(field, pointer)| json::check_pointer(pointer).map_err(|error| error.at(field)))
}
