//! The tools that only Responses has, custom and namespaced, as the plain functions that stand in for them.

use std::{collections::HashMap, sync::Arc};

use serde_json::{Value, json};

use crate::protocol::{content::shortened, fields::Fields, notes::Notes, request::Tool};

const MAX_NAME_BYTES: usize = 64;

/// What a request's stand-ins stand for, by their names, so that calls to them can be turned back.
#[derive(Clone, Debug, Default)]
pub struct StandIns(Option<Arc<HashMap<String, Original>>>);

#[derive(Clone, Debug)]
struct Original {
    namespace: Option<String>,
    name: String,
    /// It takes one text instead of arguments.
    is_custom: bool,
}

pub fn read_tools(tools: &[Value], notes: &mut Notes) -> (Vec<Tool>, StandIns) {
    let (mut functions, mut originals) = (Vec::new(), HashMap::new());
    for (namespace, tool) in flattened(tools) {
        let mut fields = Fields::new(tool);
        let is_custom = match fields.text("type") {
            Some("function") => false,
            Some("custom") => true,
            _ => {
                Tool::note_hosted(tool, notes);
                continue;
            }
        };
        let mut function = Tool::read(&mut fields, "parameters");
        if is_custom {
            let grammar = fields.value("format").and_then(|format| format["definition"].as_str());
            function.schema = text_schema(grammar, notes);
        }
        if is_custom || namespace.is_some() {
            let flat = flat_name(namespace, &function.name);
            let name = std::mem::replace(&mut function.name, flat.clone());
            originals.insert(flat, Original { namespace: namespace.map(str::to_owned), name, is_custom });
        }
        fields.finish("a tool", notes);
        functions.push(function);
    }
    (functions, StandIns((!originals.is_empty()).then(|| Arc::new(originals))))
}

/// Each tool, with the namespace that it is in.
pub fn flattened(tools: &[Value]) -> impl Iterator<Item = (Option<&str>, &Value)> {
    tools.iter().flat_map(|tool| {
        let (namespace, tools) = match tool["tools"].as_array().filter(|_| tool["type"] == "namespace") {
            Some(inner) => (tool["name"].as_str(), inner.as_slice()),
            None => (None, std::slice::from_ref(tool)),
        };
        tools.iter().map(move |tool| (namespace, tool))
    })
}

pub fn flat_name(namespace: Option<&str>, name: &str) -> String {
    match namespace {
        Some(namespace) => shortened(&format!("{}__{name}", namespace.trim_end_matches('_')), MAX_NAME_BYTES),
        None => name.to_owned(),
    }
}

/// An earlier call to such a tool, or its result, as the item of its stand-in.
pub fn as_function_item(item: &Value) -> Option<Value> {
    let kind = match item["type"].as_str()? {
        "custom_tool_call_output" => "function_call_output",
        "custom_tool_call" => "function_call",
        "function_call" if item["namespace"].is_string() => "function_call",
        _ => return None,
    };
    let mut members = item.as_object()?.clone();
    members.insert("type".to_owned(), kind.into());
    if let Some(input) = members.remove("input") {
        members.insert("arguments".to_owned(), json!({ "input": input }).to_string().into());
    }
    if let (Some(namespace), Some(name)) = (members.remove("namespace"), item["name"].as_str()) {
        members.insert("name".to_owned(), flat_name(namespace.as_str(), name).into());
    }
    Some(members.into())
}

impl StandIns {
    pub(super) fn is_custom(&self, name: &str) -> bool {
        self.find(name).is_some_and(|original| original.is_custom)
    }

    /// Turns a `function_call` item into a call to the client's own tool.
    pub(super) fn restore(&self, item: &mut Value) {
        let Some(original) = item["name"].as_str().and_then(|name| self.find(name)) else { return };
        item["name"] = original.name.as_str().into();
        if let Some(namespace) = &original.namespace {
            item["namespace"] = namespace.as_str().into();
        }
        if original.is_custom {
            let arguments =
                item.as_object_mut().and_then(|item| item.remove("arguments")).unwrap_or_default();
            let parsed: Value =
                serde_json::from_str(arguments.as_str().unwrap_or_default()).unwrap_or_default();
            item["input"] =
                parsed.get("input").filter(|input| input.is_string()).cloned().unwrap_or(arguments);
            item["type"] = "custom_tool_call".into();
        }
    }

    fn find(&self, name: &str) -> Option<&Original> {
        self.0.as_ref()?.get(name)
    }
}

fn text_schema(grammar: Option<&str>, notes: &mut Notes) -> Value {
    let mut description = "The tool's whole input, as plain text.".to_owned();
    if let Some(grammar) = grammar {
        notes.add("a custom tool's grammar is described to the model, but not enforced");
        description = format!("{description} It must follow this grammar:\n{grammar}");
    }
    let input = json!({ "type": "string", "description": description });
    json!({ "type": "object", "properties": { "input": input }, "required": ["input"] })
}
