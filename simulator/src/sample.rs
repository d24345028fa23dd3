//! Makes a small value of the shape that a JSON Schema describes.

use serde_json::Value;

/// Ends a schema that refers to itself.
const MAX_VALUES: u32 = 1000;
const MAX_DEPTH: u32 = 16;

pub fn sample(schema: &Value) -> Value {
    Sampler { root: schema, values: 0 }.sample(schema, 0)
}

struct Sampler<'a> {
    root: &'a Value,
    values: u32,
}

impl Sampler<'_> {
    fn sample(&mut self, schema: &Value, depth: u32) -> Value {
        self.values += 1;
        if depth > MAX_DEPTH || self.values > MAX_VALUES {
            return Value::Null;
        }
        if let Some(fixed) = schema.get("const").or(schema["enum"].get(0)) {
            return fixed.clone();
        }
        let referred =
            schema["$ref"].as_str().and_then(|pointer| self.root.pointer(pointer.strip_prefix('#')?));
        if let Some(inner) = referred.or(schema["anyOf"].get(0)).or(schema["oneOf"].get(0)) {
            return self.sample(inner, depth + 1);
        }
        match schema["type"].get(0).unwrap_or(&schema["type"]).as_str() {
            Some("string") => "sample".into(),
            Some("integer" | "number") => schema.get("minimum").cloned().unwrap_or(1.into()),
            Some("boolean") => true.into(),
            Some("null") => Value::Null,
            Some("array") => vec![self.sample(&schema["items"], depth + 1)].into(),
            _ => {
                let properties = schema["properties"].as_object().into_iter().flatten();
                properties.map(|(name, inner)| (name.clone(), self.sample(inner, depth + 1))).collect()
            }
        }
    }
}
