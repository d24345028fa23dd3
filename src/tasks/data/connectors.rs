//! Reading rows from where they live. A query's or an API's rows are spooled as JSON, then read as any file.

use std::{
    fs::File,
    io::{BufWriter, Seek, Write},
    path::Path,
};

use assay_model::{
    Error, MAX_TABLE_BYTES, Result,
    tasks::{Connector, RowSample, TableFormat},
};

use super::{
    Sampler, http,
    intake::{self, Outline},
};
use crate::{
    Channel, Context, Engine,
    calls::{catalog::checked_variable, checked_url},
    support::blocking,
    tasks::{frame::Record, store::external},
    wiring,
};

/// In the workspace. Over HTTP, a file connector can read nowhere else.
const FOLDER: &str = "tables";

pub struct Pulled {
    pub outline: Outline,
    pub rows: Vec<Record>,
    pub total: Option<u32>,
    pub note: Option<String>,
}

pub struct Spool {
    file: BufWriter<File>,
    bytes: usize,
}

pub fn checked(context: &Context, connector: Connector) -> Result<Connector> {
    Ok(match connector {
        Connector::File { path } => {
            let (folder, is_local) =
                (context.workspace().join(FOLDER), matches!(context.channel, Channel::CommandLine));
            let found =
                if is_local { Path::new(&path).canonicalize() } else { folder.join(&path).canonicalize() };
            let is_allowed = |found: &Path| {
                is_local || folder.canonicalize().is_ok_and(|folder| found.starts_with(folder))
            };
            let place =
                if is_local { String::new() } else { format!(" in the workspace's folder `{FOLDER}`") };
            let found = found.ok().filter(|found| found.is_file() && is_allowed(found));
            let found =
                found.ok_or_else(|| Error::invalid(format!("there is no file {path}{place}")).at("path"))?;
            Connector::File { path: found.display().to_string() }
        }
        Connector::Postgres { url_env, query } => Connector::Postgres {
            url_env: checked_variable(&url_env, "SHOP_DATABASE_URL").map_err(|error| error.at("url_env"))?,
            query,
        },
        Connector::Http(api) => {
            checked_url(&api.url).map_err(|error| error.at("url"))?;
            http::check(&api).map(|()| Connector::Http(api))?
        }
    })
}

pub async fn pull(engine: &Engine, connector: &Connector, sample: Option<RowSample>) -> Result<Pulled> {
    let known = wiring::own_secrets(engine).await?;
    let (mut spool, mut note) = (Spool::new(engine)?, None);
    let (file, name, total) = match connector {
        Connector::File { path } => {
            let file =
                File::open(path).map_err(|error| Error::invalid(format!("cannot read {path}: {error}")))?;
            if sample.is_none() && file.metadata().is_ok_and(|file| file.len() > MAX_TABLE_BYTES as u64) {
                return Err(Error::too_large(path, MAX_TABLE_BYTES));
            }
            (file, path.clone(), None)
        }
        Connector::Postgres { url_env, query } => {
            let unset = |_| {
                Error::invalid(format!(
                    "the environment variable {url_env} is not set; set it where Assay starts"
                ))
                .at("url_env")
            };
            let total =
                external::query(&std::env::var(url_env).map_err(unset)?, query, sample, |row| spool.add(row))
                    .await?;
            (spool.finish("the query")?, "the query's result".to_owned(), Some(Some(total)))
        }
        Connector::Http(api) => {
            let total;
            (total, note) = http::read(engine, api, sample, &mut spool).await?;
            (spool.finish("the API")?, "the API's answer".to_owned(), Some(total))
        }
    };
    blocking(move || {
        let mut sampler = Sampler::new(sample);
        let mut outline = intake::read(file, &name, |columns, row| {
            (0..columns.len())
                .try_for_each(|column| known.refuse_in(row.text(column), &name))
                .map(|()| sampler.offer(row))
        })?;
        outline.style = if total.is_some() { TableFormat::Lines.into() } else { outline.style };
        let total =
            total.map_or(Some(outline.rows), |total| total.map(|total| total.try_into().unwrap_or(u32::MAX)));
        Ok(Pulled { outline, rows: sampler.rows(), total, note })
    })
    .await
}

impl Spool {
    fn new(engine: &Engine) -> Result<Self> {
        // A list, so that a lone row is never taken for a wrapper around a list of its own.
        let mut file = BufWriter::new(tempfile::tempfile_in(engine.workspace()).map_err(Error::internal)?);
        file.write_all(b"[").map_err(Error::internal).map(|()| Self { file, bytes: 0 })
    }

    pub fn add(&mut self, row: &str) -> Result<()> {
        write!(self.file, "{}{row}", if self.bytes == 0 { "" } else { "," }).map_err(Error::internal)?;
        self.bytes += row.len();
        if self.bytes > MAX_TABLE_BYTES {
            Err(Error::too_large("the connector's table", MAX_TABLE_BYTES))
        } else {
            Ok(())
        }
    }

    fn finish(mut self, source: &str) -> Result<File> {
        if self.bytes == 0 {
            return Err(Error::invalid(format!("{source} gives no rows")));
        }
        self.file.write_all(b"]").map_err(Error::internal)?;
        let mut file = self.file.into_inner().map_err(Error::internal)?;
        file.rewind().map_err(Error::internal).map(|()| file)
    }
}
