//! Reading a step's rows.

mod evidence;
mod export;

use std::collections::{BTreeMap, HashSet};

use assay_model::{
    Error, Result,
    tasks::{GetResults, RESULT_PAGE_ROWS, ResultPage, ResultRow},
};

use super::{
    frame::Record,
    graph::find_column,
    steps::{Place, with_result},
    store::{chunks::CHUNK_ITEMS, runs},
};
use crate::{Context, support::count};

pub use evidence::{explain_pair, list_judgments, open_judgment};
pub use export::{Export, export};

pub async fn get_results(context: &Context, input: GetResults) -> Result<ResultPage> {
    let (db, stored) = (&context.db, runs::get(&context.db, input.run).await?);
    let (names, part) = (&with_result(&stored, &input.task)?.1.columns, runs::rows(input.run, &input.task));
    let mut places: Vec<Place> = runs::places(input.run, &input.task).read(db).await?;
    if let Some(search) =
        input.search.map(|search| search.trim().to_lowercase()).filter(|search| !search.is_empty())
    {
        let holds = |row: &Record| {
            let mut texts =
                (0..names.len()).map(|column| row.text(column)).chain(row.keys().map(|key| key.as_str()));
            texts.any(|text| text.to_lowercase().contains(&search))
        };
        let mut is_found = Vec::new();
        part.each(db, |rows| is_found.extend(rows.iter().map(holds))).await?;
        let is_found = |place: &Place| is_found.get(place.0 as usize) == Some(&true);
        let clusters: HashSet<_> =
            places.iter().filter(|place| is_found(place)).filter_map(|place| place.2).collect();
        places.retain(|place| is_found(place) || place.2.is_some_and(|cluster| clusters.contains(&cluster)));
    }
    places.retain(|place| input.status.is_none_or(|status| status == place.1));

    let key = stored.spec.key.as_ref().and_then(|key| find_column(names, key).ok());
    let columns = || (0..names.len()).filter(|&column| Some(column) != key);
    let (mut chunks, mut rows) = (BTreeMap::<usize, Vec<Record>>::new(), Vec::new());
    for &Place(position, status, cluster, depth) in
        places.iter().skip(input.offset as usize).take(RESULT_PAGE_ROWS as usize)
    {
        let chunk = position as usize / CHUNK_ITEMS;
        if let std::collections::btree_map::Entry::Vacant(unread) = chunks.entry(chunk) {
            unread.insert(part.chunks(db, chunk, 1).await?);
        }
        let row =
            chunks[&chunk].get(position as usize % CHUNK_ITEMS).ok_or_else(|| Error::stale("the result"))?;
        rows.push(ResultRow {
            key: row.key.to_string(),
            cells: columns().map(|column| row.text(column).to_owned()).collect(),
            status,
            members: row.members.iter().map(ToString::to_string).collect(),
            cluster,
            depth,
        });
    }
    Ok(ResultPage {
        columns: columns().map(|column| names[column].clone()).collect(),
        rows,
        total: count(places.len()),
    })
}
