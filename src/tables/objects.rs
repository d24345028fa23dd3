//! JSON: a list of objects, one object to a line, or an object that wraps such a list.

use std::{fmt, io::BufRead};

use assay_model::{Error, Result, tasks::TableFormat};
use csv::StringRecord;
use serde::{
    Deserializer as _,
    de::{SeqAccess, Visitor},
};
use serde_json::{Deserializer, Map, Value};

use super::{Each, Kind, Layout, Row, Wanted};

type Object = Map<String, Value>;

struct Records<'a> {
    name: &'a str,
    wanted: Wanted<'a>,
    each: Each<'a>,
    /// Of the latest record, whose keys the next usually shares.
    layout: Option<Layout>,
    cells: StringRecord,
    kinds: Vec<Kind>,
    count: u64,
    /// serde's visitors cannot return one of these.
    failure: Option<Error>,
}

pub fn read_array(text: impl BufRead, name: &str, wanted: Wanted, each: Each) -> Result<()> {
    let (mut records, mut parser) = (Records::new(name, wanted, each), Deserializer::from_reader(text));
    let parsed = parser.deserialize_seq(&mut records).and_then(|()| parser.end());
    records.failure.map_or_else(|| parsed.map_err(|error| invalid(name, &error)), Err)
}

pub fn read_lines(text: impl BufRead, name: &str, wanted: Wanted, each: Each) -> Result<TableFormat> {
    let (mut records, mut format) = (Records::new(name, wanted, each), TableFormat::Lines);
    let mut objects = Deserializer::from_reader(text).into_iter::<Object>().peekable();
    while let Some(object) = objects.next() {
        let object = object.map_err(|error| invalid(name, &error))?;
        let may_wrap = match wanted.required {
            0 => {
                records.count == 0
                    && !name.ends_with(".jsonl")
                    && !name.ends_with(".ndjson")
                    && objects.peek().is_none()
            }
            _ => !wanted.are_in(object.keys().map(String::as_str)),
        };
        match only_list(&object).filter(|_| may_wrap) {
            Some(list) => {
                format = TableFormat::Json;
                list.iter().filter_map(Value::as_object).try_for_each(|object| records.take(object))?;
            }
            None => records.take(&object)?,
        }
    }
    Ok(format)
}

/// Its one list of objects.
pub fn only_list(object: &Object) -> Option<&Vec<Value>> {
    let lists = object.values().filter_map(Value::as_array).filter(|list| list.iter().all(Value::is_object));
    match Vec::from_iter(lists).as_slice() {
        [only] => Some(only),
        several => match Vec::from_iter(several.iter().filter(|list| !list.is_empty())).as_slice() {
            [only] => Some(only),
            _ => None,
        },
    }
}

impl<'a> Records<'a> {
    fn new(name: &'a str, wanted: Wanted<'a>, each: Each<'a>) -> Self {
        Self {
            name,
            wanted,
            each,
            layout: None,
            cells: StringRecord::new(),
            kinds: Vec::new(),
            count: 0,
            failure: None,
        }
    }

    fn take(&mut self, object: &Object) -> Result<()> {
        self.count += 1;
        self.cells.clear();
        self.kinds.clear();
        for (kind, text) in object.values().map(Kind::of) {
            self.cells.push_field(&text);
            self.kinds.push(kind);
        }
        if self.cells.as_slice().trim().is_empty() {
            return Ok(());
        }
        let layout = match self.layout.take().filter(|layout| object.keys().eq(&layout.columns)) {
            Some(layout) => layout,
            None => {
                let place = format!("record {} of {}", self.count, self.name);
                let layout = Layout::new(&place, "record", object.keys().cloned().collect(), self.wanted)?;
                Layout { file: self.name.to_owned(), ..layout }
            }
        };
        (self.each)(&Row {
            layout: self.layout.insert(layout),
            cells: &self.cells,
            kinds: &self.kinds,
            number: self.count,
        })
    }
}

impl<'de> Visitor<'de> for &mut Records<'_> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a list of objects")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<(), A::Error> {
        while let Some(object) = list.next_element::<Object>()? {
            if let Err(error) = self.take(&object) {
                self.failure = Some(error);
                break;
            }
        }
        Ok(())
    }
}

fn invalid(name: &str, error: &serde_json::Error) -> Error {
    Error::invalid(format!("{name} is not valid JSON with an object for each row: {error}"))
}
