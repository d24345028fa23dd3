//! JSON Schemas, kept clear of what the validator would fetch, loop on or panic at.

use std::collections::HashMap;

use assay_model::{Error, Result, checks::excerpt};
use serde_json::Value;

use super::Finding;
use crate::json;

#[derive(Debug)]
pub struct Schema(Box<jsonschema::Validator>);

impl Schema {
    /// `value` is the schema, or its JSON text.
    pub fn compile(value: &Value) -> Result<Self> {
        let mut schema = match value {
            Value::String(text) => json::parse(text, "the schema")?,
            other => other.clone(),
        };
        if has_huge_number(&schema) {
            return Err(Error::invalid(
                "the schema has a number beyond the limit of 1e308; use a smaller one",
            ));
        }
        References { root: &schema, depths: HashMap::new() }.check_all(&schema)?;
        // The validator compares objects (in `const`, `enum` and `uniqueItems`) key by key, in order.
        schema.sort_all_objects();
        let validator =
            jsonschema::options().should_validate_formats(true).build(&schema).map_err(|error| {
                Error::invalid(format!("`value` is not a valid JSON Schema: {}", in_words(&error)))
            })?;
        Ok(Self(Box::new(validator)))
    }

    pub fn accepts(&self, value: Value) -> bool {
        !matches!(self.test(value), Finding::Decided { holds: false, .. })
    }

    pub(super) fn test(&self, mut reply: Value) -> Finding {
        if has_huge_number(&reply) {
            return Finding::Undecided(
                "The reply has a number too large to check against a schema".to_owned(),
            );
        }
        reply.sort_all_objects();
        match self.0.validate(&reply) {
            Ok(()) => Finding::new(true, "The reply is JSON that matches the schema"),
            Err(error) => Finding::new(false, format!("The reply breaks the schema: {}", in_words(&error))),
        }
    }
}

fn in_words(error: &jsonschema::ValidationError) -> String {
    let cause = error.masked_with(excerpt(&error.instance.to_string())).to_string();
    match error.instance_path.as_str() {
        "" => cause,
        path => format!("at {path}, {cause}"),
    }
}

/// The validator panics at a number that no `f64` holds.
fn has_huge_number(value: &Value) -> bool {
    match value {
        Value::Number(number) => number.as_f64().is_none(),
        other => children(other).any(has_huge_number),
    }
}

fn children(value: &Value) -> impl Iterator<Item = &Value> {
    value
        .as_array()
        .into_iter()
        .flatten()
        .chain(value.as_object().into_iter().flat_map(|members| members.values()))
}

const REFERENCE_KEYWORDS: [&str; 3] = ["$ref", "$dynamicRef", "$recursiveRef"];
/// How many subschemas in a row may apply to one value. A loop exceeds any limit.
const MAX_CHAIN: usize = 32;

/// Allows only pointers into the schema itself, and no loop that would overflow the validator's stack.
struct References<'a> {
    root: &'a Value,
    /// The longest chain from each subschema seen, by address.
    depths: HashMap<*const Value, usize>,
}

impl<'a> References<'a> {
    fn check_all(&mut self, schema: &'a Value) -> Result<()> {
        let has_own_base = ["$id", "id"].iter().any(|key| schema[key].is_string());
        if has_own_base && !std::ptr::eq(schema, self.root) && has_reference(schema) {
            return Err(Error::invalid("the schema has a `$ref` under a nested `$id`; remove that `$id`"));
        }
        self.chain(schema, 0)?;
        children(schema).try_for_each(|child| self.check_all(child))
    }

    fn chain(&mut self, schema: &'a Value, above: usize) -> Result<usize> {
        let known = self.depths.get(&std::ptr::from_ref(schema)).copied();
        if above + known.unwrap_or(0) > MAX_CHAIN {
            return Err(Error::invalid(format!(
                "the schema's references form a loop, or a chain of more than {MAX_CHAIN}; \
                 a schema may refer to itself only for a property or an item"
            )));
        }
        if let Some(depth) = known {
            return Ok(depth);
        }
        let single = ["not", "if", "then", "else"].into_iter().filter_map(|key| schema.get(key));
        let groups = ["allOf", "anyOf", "oneOf", "dependentSchemas", "dependencies"];
        let mut next: Vec<&Value> =
            single.chain(groups.iter().flat_map(|key| children(&schema[key]))).collect();
        for reference in REFERENCE_KEYWORDS.iter().filter_map(|key| schema[key].as_str()) {
            next.push(self.resolve(reference)?);
        }
        let mut depth = 0;
        for subschema in next {
            depth = depth.max(1 + self.chain(subschema, above + 1)?);
        }
        self.depths.insert(schema, depth);
        Ok(depth)
    }

    fn resolve(&self, reference: &str) -> Result<&'a Value> {
        let target = reference.strip_prefix('#').and_then(|pointer| self.root.pointer(pointer));
        target.ok_or_else(|| {
            Error::invalid(format!(
                "the reference `{reference}` points at nothing in the schema, and nothing is fetched; \
                 put the definition under `$defs` and write #/$defs/NAME"
            ))
        })
    }
}

fn has_reference(schema: &Value) -> bool {
    REFERENCE_KEYWORDS.iter().any(|key| schema[key].is_string()) || children(schema).any(has_reference)
}
