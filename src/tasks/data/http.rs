//! A paged JSON API.

use std::time::Duration;

use assay_model::{
    Error, Keyword, MAX_BODY_BYTES, Result,
    tasks::{HttpConnector, Paging, RowSample},
};
use rustc_hash::FxHashSet;
use serde_json::Value;
use url::Url;

use super::connectors::Spool;
use crate::{
    Engine,
    calls::{FetchLimits, Fetcher, checked_url},
    json,
    support::sha256,
    tables::only_list,
    tasks::semantic::mix,
};

const LIMITS: FetchLimits = FetchLimits { time: Duration::from_secs(60), bytes: MAX_BODY_BYTES };
/// A sample reads this many pages, or more if it needs them to fill up.
const SAMPLE_PAGES: u64 = 20;
const MAX_PAGES: u64 = 100_000;

struct Api<'a> {
    settings: &'a HttpConnector,
    fetcher: Fetcher,
    first: Url,
}

struct Page {
    rows: Vec<Value>,
    answer: Value,
}

pub fn check(api: &HttpConnector) -> Result<()> {
    for (field, pointer) in
        [("rows_at", &api.rows_at), ("next_at", &api.next_at), ("total_at", &api.total_at)]
    {
        pointer
            .iter()
            .try_for_each(|pointer| json::check_pointer(pointer).map_err(|error| error.at(field)))?;
    }
    if matches!(api.paging, Paging::Cursor | Paging::Link) && api.next_at.is_none() {
        return Err(Error::invalid(format!(
            "say where each answer has the next {}, such as /next",
            api.paging
        ))
        .at("next_at"));
    }
    Ok(())
}

/// Gives the number of rows if it is known, and a note if a sample came from the first pages only.
pub async fn read(
    engine: &Engine,
    settings: &HttpConnector,
    sample: Option<RowSample>,
    spool: &mut Spool,
) -> Result<(Option<u64>, Option<String>)> {
    let first = checked_url(&settings.url)?;
    let mut api =
        Api { settings, fetcher: engine.calls.fetcher(first.as_str(), &settings.credentials).await?, first };
    let (mut url, mut page) = (api.first.clone(), api.get(&api.first).await?);
    // An API may count its pages from 0, and then its page 1 is not the first.
    let is_unnumbered =
        settings.paging == Paging::Page && api.first.query_pairs().all(|(name, _)| name != api.parameter());
    if is_unnumbered && api.get(&api.with("1")).await?.rows != page.rows {
        api.first = api.with("0");
    }
    for (field, pointer) in [("next_at", &settings.next_at), ("total_at", &settings.total_at)] {
        if let Some(pointer) = pointer.as_ref().filter(|pointer| page.answer.pointer(pointer).is_none()) {
            let message = format!(
                "the first answer has nothing at {pointer}; correct that, or choose no paging if one answer holds everything"
            );
            return Err(Error::invalid(message).at(field));
        }
    }
    let total = settings.total_at.as_ref().and_then(|pointer| page.answer.pointer(pointer)?.as_u64());
    let mut add = |rows: &[Value]| rows.iter().try_for_each(|row| spool.add(&row.to_string()));
    let size = page.rows.len() as u64;
    let most_pages =
        sample.map_or(MAX_PAGES, |sample| SAMPLE_PAGES.max(u64::from(sample.size).div_ceil(size.max(1)) + 1));

    if let (Some(sample), Some(total), Paging::Page | Paging::Offset, 1..) =
        (sample, total, settings.paging, size)
    {
        let mut pages: Vec<u64> = (0..total.div_ceil(size).min(MAX_PAGES)).collect();
        pages.sort_by_cached_key(|&page| mix(u64::from(sample.seed) << 32 | (page + 1)));
        pages.truncate(most_pages as usize);
        pages.sort_unstable();
        for number in pages {
            add(&if number == 0 {
                page.rows.clone()
            } else {
                api.get(&api.at(number, number * size)).await?.rows
            })?;
        }
        return Ok((Some(total), None));
    }

    let (mut seen, mut rows) = (FxHashSet::default(), 0);
    for number in 1..=most_pages {
        if !page.rows.is_empty() && !seen.insert(sha256(json::to_text(&page.rows)?)) {
            return Err(Error::invalid(format!(
                "{url} repeats an earlier page; check the paging and its parameter"
            ))
            .at("paging"));
        }
        add(&page.rows)?;
        rows += page.rows.len() as u64;
        let is_last = total.is_some_and(|total| rows >= total);
        let Some(next) = api.next(&url, &page, number, rows)?.filter(|_| !is_last) else {
            return match total.filter(|&total| rows < total) {
                Some(total) => Err(Error::invalid(format!(
                    "the API says that it has {total} rows, but its pages gave {rows}; check the paging"
                ))
                .at("paging")),
                None => Ok((Some(rows), None)),
            };
        };
        (page, url) = (api.get(&next).await?, next);
    }
    match sample {
        Some(_) => Ok((
            total,
            Some(format!(
                "The sample is from the API's first {rows} rows, so it may not stand for the rest."
            )),
        )),
        None => Err(Error::invalid("the API has more than the limit of 100,000 pages")),
    }
}

impl Api<'_> {
    async fn get(&self, url: &Url) -> Result<Page> {
        let answer: Value = json::parse(
            &self.fetcher.get(url.as_str(), LIMITS).await?.text,
            &format!("the answer of {url}"),
        )?;
        let rows = match (&self.settings.rows_at, &answer) {
            (Some(pointer), _) => answer.pointer(pointer).and_then(Value::as_array),
            (None, Value::Object(wrapper)) => only_list(wrapper),
            (None, _) => answer.as_array(),
        };
        let missing = || {
            Error::invalid(format!(
                "no list of objects is found in the answer of {url}; say where the rows are"
            ))
            .at("rows_at")
        };
        Ok(Page {
            rows: rows.filter(|rows| rows.iter().all(Value::is_object)).ok_or_else(missing)?.clone(),
            answer,
        })
    }

    /// After so many pages and rows.
    fn next(&self, url: &Url, page: &Page, pages: u64, rows: u64) -> Result<Option<Url>> {
        let next = self.settings.next_at.as_ref().and_then(|pointer| page.answer.pointer(pointer));
        let next = next
            .and_then(|next| next.as_str().map(str::to_owned).or(next.as_number().map(ToString::to_string)));
        Ok(match (self.settings.paging, next.filter(|next| !next.is_empty())) {
            (Paging::Page | Paging::Offset, _) if !page.rows.is_empty() => Some(self.at(pages, rows)),
            (Paging::Cursor, Some(cursor)) => Some(self.with(&cursor)),
            (Paging::Link, Some(link)) => Some(
                url.join(&link).map_err(|_| Error::invalid("the next link is not a URL").at("next_at"))?,
            ),
            _ => None,
        })
    }

    /// Counts on from the first page's own number or offset: 1 or 0 unless its URL has another.
    fn at(&self, pages: u64, rows: u64) -> Url {
        let own = self
            .first
            .query_pairs()
            .find(|(name, _)| name == self.parameter())
            .and_then(|(_, value)| value.parse::<u32>().ok());
        let (start, step) = if self.settings.paging == Paging::Page { (1, pages) } else { (0, rows) };
        self.with(&(u64::from(own.unwrap_or(start)) + step).to_string())
    }

    fn with(&self, value: &str) -> Url {
        let (mut url, others) =
            (self.first.clone(), self.first.query_pairs().filter(|(name, _)| name != self.parameter()));
        url.query_pairs_mut().clear().extend_pairs(others).append_pair(self.parameter(), value);
        url
    }

    fn parameter(&self) -> &str {
        self.settings.parameter.as_deref().unwrap_or(self.settings.paging.as_str())
    }
}
