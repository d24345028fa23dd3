//! The fields for the descriptions of tools and of their parameters.

use assay_model::experiments::FieldGroup;
use serde_json::Value;

use super::{Slot, Target};
use crate::{diff::place::tool_label, json::pointer_token};

pub fn slots(request: &Value) -> Vec<Slot> {
    let mut slots = Vec::new();
    for list in ["tools", "functions"] {
        for (index, tool) in request[list].as_array().into_iter().flatten().enumerate() {
            let label = tool_label(tool, index);
            let (pointer, definition) = match ["function", "custom"].iter().find(|key| tool[key].is_object())
            {
                Some(key) => (format!("/{list}/{index}/{key}"), &tool[key]),
                None => (format!("/{list}/{index}"), tool),
            };
            // A provider's own tool, such as its web search, takes no description.
            let is_own =
                tool.is_object() && matches!(tool["type"].as_str(), None | Some("function" | "custom"));
            if is_own || definition["description"].is_string() {
                slots.push(description(&pointer, label.clone(), definition));
            }
            for key in ["parameters", "input_schema"] {
                let mut parameters = Parameters { tool: &label, slots: &mut slots };
                parameters.visit(&format!("{pointer}/{key}"), "", &definition[key], Offer::IfDescribed);
            }
        }
    }
    slots
}

fn description(pointer: &str, label: String, described: &Value) -> Slot {
    let key = format!("{pointer}/description");
    Slot::new(FieldGroup::Tools, key, label, described["description"].as_str(), Target::Description)
}

#[derive(PartialEq)]
enum Offer {
    Always,
    IfDescribed,
}

struct Parameters<'a> {
    tool: &'a str,
    slots: &'a mut Vec<Slot>,
}

impl Parameters<'_> {
    /// `name` is the way to the parameter as a programmer writes it: `stops[].city`.
    fn visit(&mut self, pointer: &str, name: &str, schema: &Value, offer: Offer) {
        let Some(keywords) = schema.as_object() else { return };
        // Strict schemas allow nothing beside a `$ref`.
        if schema["description"].is_string() || (offer == Offer::Always && !keywords.contains_key("$ref")) {
            let part = if name.is_empty() { "parameters".into() } else { format!("parameter {name}") };
            self.slots.push(description(pointer, format!("{}, {part}", self.tool), schema));
        }
        for (keyword, value) in keywords {
            match (keyword.as_str(), value) {
                ("properties" | "$defs" | "definitions", Value::Object(members)) => {
                    for (key, member) in members {
                        let pointer = format!("{pointer}/{keyword}/{}", pointer_token(key));
                        let name = if name.is_empty() { key.clone() } else { format!("{name}.{key}") };
                        let offer = if keyword == "properties" { Offer::Always } else { Offer::IfDescribed };
                        self.visit(&pointer, &name, member, offer);
                    }
                }
                ("anyOf" | "oneOf" | "allOf" | "prefixItems", Value::Array(options)) => {
                    for (index, option) in options.iter().enumerate() {
                        let (pointer, name) =
                            (format!("{pointer}/{keyword}/{index}"), format!("{name}({})", index + 1));
                        self.visit(&pointer, &name, option, Offer::IfDescribed);
                    }
                }
                ("items" | "additionalProperties", _) => {
                    self.visit(
                        &format!("{pointer}/{keyword}"),
                        &format!("{name}[]"),
                        value,
                        Offer::IfDescribed,
                    );
                }
                _ => {}
            }
        }
    }
}
