//! A run in the parts that [`RunMedia`](assay_model::experiments::RunMedia) names.

mod payloads;
mod store;

use std::{collections::VecDeque, sync::Arc};

use assay_model::{
    Error, JobId, Operation, Result, RunId,
    experiments::{GetRun, Run, RunBodies},
};
use bytes::Bytes;
use parking_lot::Mutex;
use serde_json::Value;
use tokio::sync::OnceCell;

use self::{payloads::Raster, store::StoredRequest};
use super::{history, store::request_body};
use crate::{Context, experiments::privacy, protocol, support::blocking};

const REMEMBERED_REQUESTS: usize = 2;

type Images = Arc<OnceCell<Vec<Option<Raster>>>>;

/// The images of the latest requests, by batch and hash. A page asks for many of them at once.
static RECENT_IMAGES: Mutex<VecDeque<((JobId, String), Images)>> = Mutex::new(VecDeque::new());

impl Context {
    pub async fn run_outline(&self, id: RunId) -> Result<Run> {
        self.allow_run(id).await?;
        let mut run = history::get_run(self, GetRun { id }).await?;
        blocking(move || {
            payloads::lighten(&mut run.messages, id);
            Ok(Run { request: Value::Null, response: None, ..run })
        })
        .await
    }

    pub async fn run_bodies(&self, id: RunId) -> Result<RunBodies> {
        self.allow_run(id).await?;
        let Run { mut request, response, .. } = history::stored_run(&self.db, id).await?;
        blocking(move || {
            let is_shortened = payloads::shorten_base64(&mut request);
            Ok(RunBodies { request: format!("{request:#}"), is_shortened, response })
        })
        .await
    }

    pub async fn run_request(&self, id: RunId) -> Result<Bytes> {
        self.allow_run(id).await?;
        let StoredRequest { batch, hash, .. } = store::request_of(&self.db, id).await?;
        request_body(&self.db, batch, &hash).await
    }

    pub async fn run_image(&self, id: RunId, index: usize) -> Result<Raster> {
        self.allow_run(id).await?;
        let StoredRequest { batch, hash, protocol } = store::request_of(&self.db, id).await?;
        let decode = || async {
            let body = request_body(&self.db, batch, &hash).await?;
            blocking(move || {
                let request = serde_json::from_slice(&body).map_err(Error::internal)?;
                Ok(payloads::rasters(protocol::read_messages(protocol, &request)))
            })
            .await
        };
        let name = format!("the image {index} of the run {id}");
        match remembered((batch, hash.clone())).get_or_try_init(decode).await?.get(index) {
            Some(Some(raster)) => Ok(raster.clone()),
            Some(None) => Err(Error::invalid(format!("{name} is not valid base64"))),
            None => Err(Error::not_found(name)),
        }
    }

    async fn allow_run(&self, id: RunId) -> Result<()> {
        GetRun::ACCESS.check(self.role())?;
        privacy::refuse_hidden(self, &GetRun { id }).await
    }
}

fn remembered(request: (JobId, String)) -> Images {
    let mut recent = RECENT_IMAGES.lock();
    if let Some((_, images)) = recent.iter().find(|(known, _)| *known == request) {
        return images.clone();
    }
    let images = Images::default();
    recent.push_front((request, images.clone()));
    recent.truncate(REMEMBERED_REQUESTS);
    images
}
