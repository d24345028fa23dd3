//! Turns a client's request into the one that a provider is sent.

use assay_model::{
    Error, Result,
    conversation::{Protocol, Reply},
};
use bytes::Bytes;
use serde_json::{Map, Value, json};

use super::{
    emitter::{Settings, write_stream_with},
    fields::whole_number,
    history,
    incoming::Incoming,
    notes::Notes,
    relay::Relay,
    reply::write_response_with,
    request::Request,
    responses::StandIns,
    size::InputSize,
    splice::Splice,
    target::{Dialect, Target},
};

#[derive(Clone, Debug)]
pub struct Outgoing {
    pub body: Bytes,
    pub stream: bool,
    /// Every loss or change other than the model's name.
    pub notes: Vec<String>,
    /// The limit that the provider will really honour, per choice.
    pub output_limit: Option<u32>,
    pub choices: u32,
    pub size: InputSize,
    /// The client streams Chat Completions and did not ask for the usage chunk.
    pub hide_usage: bool,
    stand_ins: StandIns,
}

/// The ways of writing its answer for the client.
impl Outgoing {
    pub fn relay(&self, provider: Protocol, client: Protocol) -> Relay {
        Relay::with(provider, client, self.settings())
    }

    pub fn write_response(&self, client: Protocol, reply: &Reply) -> (Bytes, Vec<String>) {
        write_response_with(client, reply, self.settings())
    }

    pub fn write_stream(&self, client: Protocol, reply: &Reply) -> Bytes {
        write_stream_with(client, reply, self.settings()).concat().into()
    }

    fn settings(&self) -> Settings {
        Settings { stand_ins: self.stand_ins.clone(), ..Settings::now(self.hide_usage) }
    }
}

/// The note on every Chat stream whose client did not ask for usage.
pub const USAGE_NOTE: &str = "set `stream_options.include_usage`, so that the call's cost is known";

pub fn prepare(from: Protocol, body: &Bytes, target: &Target) -> Result<Outgoing> {
    prepare_parsed(&Incoming::parse(from, body)?, target)
}

/// Within one protocol, keeps every byte that need not change. Otherwise translates.
pub fn prepare_parsed(incoming: &Incoming, target: &Target) -> Result<Outgoing> {
    let mut notes = Notes::default();
    let (from, body, mut splice) = (incoming.protocol, incoming.body, incoming.splice.clone());
    let stream = read_stream(&splice)?;
    let hide_usage = stream
        && from == Protocol::Chat
        && splice.get("stream_options")?.value()["include_usage"].as_bool() != Some(true);

    let mut stand_ins = StandIns::default();
    let (body, output_limit, choices) = if from == target.protocol {
        if splice.get("model")?.text() != target.model {
            splice.set("model", &target.model.into());
        }
        let output_limit = adapt_output_limit(&mut splice, target, &mut notes)?;
        let choices = if from == Protocol::Chat { read_choices(&splice)? } else { 1 };
        if from == Protocol::Chat {
            adapt_chat_settings(&mut splice, target, hide_usage, &mut notes)?;
        }
        history::adapt(&mut splice, target, &mut notes)?;
        (splice.finish().unwrap_or_else(|| body.clone()), output_limit, choices)
    } else {
        if incoming.first_set(&["functions"])?.is_some() {
            let message =
                "`functions` reaches only a Chat Completions provider; send `tools`, which replaces it";
            return Err(Error::invalid(message).at("functions"));
        }
        let source = incoming.to_value()?;
        let request = Request { stream, ..Request::read(from, &source, &mut notes) };
        stand_ins = request.stand_ins.clone();
        let (translated, output_limit) = request.write(from, target, &mut notes)?;
        (translated.to_string().into(), output_limit, 1)
    };
    let size = InputSize::of(&body);
    Ok(Outgoing {
        body,
        stream,
        notes: notes.into_list(),
        output_limit,
        choices,
        size,
        hide_usage,
        stand_ins,
    })
}

/// A request as Chat Completions for any model, without what names a model or a user, or steers a provider.
pub fn portable(from: Protocol, body: &Bytes) -> Result<Value> {
    const LEFT_OUT: [&str; 14] = [
        "model",
        "models",
        "fallbacks",
        "preset",
        "provider",
        "n",
        "stream",
        "stream_options",
        "user",
        "safety_identifier",
        "prompt_cache_key",
        "service_tier",
        "metadata",
        "store",
    ];
    let target =
        Target { protocol: Protocol::Chat, dialect: Dialect::Standard, model: "", max_output_tokens: None };
    let mut request = Incoming::parse(Protocol::Chat, &prepare(from, body, &target)?.body)?.to_value()?;
    request
        .as_object_mut()
        .into_iter()
        .for_each(|fields| fields.retain(|name, _| !LEFT_OUT.contains(&name.as_str())));
    Ok(request)
}

/// For a request that is not a conversation, in which only the model's name changes.
pub fn prepare_verbatim(incoming: &Incoming, model: &str) -> Outgoing {
    let body = incoming.with("model", &model.into());
    let size = InputSize::of(&body);
    Outgoing {
        body,
        stream: false,
        notes: Vec::new(),
        output_limit: Some(0),
        choices: 1,
        size,
        hide_usage: false,
        stand_ins: StandIns::default(),
    }
}

/// Some servers take `"true"` or `1` for true, and their stream would then go unread.
fn read_stream(splice: &Splice) -> Result<bool> {
    match splice.get("stream")?.json() {
        None | Some("false") => Ok(false),
        Some("true") => Ok(true),
        Some(_) => Err(Error::invalid("the request's `stream` must be true or false").at("stream")),
    }
}

fn read_choices(splice: &Splice) -> Result<u32> {
    let Some(json) = splice.get("n")?.json() else { return Ok(1) };
    let choices = json.parse().ok().and_then(whole_number).filter(|choices| *choices > 0);
    choices.ok_or_else(|| Error::invalid("the request's `n` must be a whole number from 1 up").at("n"))
}

/// Zero and negative limits mean "unlimited" to some servers, so they count as none.
fn read_limit(splice: &Splice, name: &str) -> Result<Option<u32>> {
    Ok(splice.get(name)?.number().and_then(whole_number).filter(|limit| *limit > 0))
}

fn adapt_output_limit(splice: &mut Splice, target: &Target, notes: &mut Notes) -> Result<Option<u32>> {
    match target.protocol {
        Protocol::Responses => read_limit(splice, "max_output_tokens"),
        Protocol::Messages if splice.get("max_tokens")?.is_present() => {
            Ok(splice.get("max_tokens")?.number().and_then(whole_number))
        }
        Protocol::Messages => {
            let limit = target.default_output_limit(notes);
            splice.set("max_tokens", &limit.into());
            Ok(Some(limit))
        }
        Protocol::Chat => adapt_chat_limit(splice, target, notes),
    }
}

fn adapt_chat_limit(splice: &mut Splice, target: &Target, notes: &mut Notes) -> Result<Option<u32>> {
    let Some(honoured) = target.chat_limit_field() else {
        // Either may win, so the limit is the larger, and is unknown if one of them is unlimited.
        let mut largest = None;
        for name in ["max_tokens", "max_completion_tokens"] {
            match read_limit(splice, name)? {
                None if splice.get(name)?.is_present() => return Ok(None),
                limit => largest = largest.max(limit),
            }
        }
        return Ok(largest);
    };
    if splice.get(honoured)?.is_present() {
        return read_limit(splice, honoured);
    }
    let other = if honoured == "max_tokens" { "max_completion_tokens" } else { "max_tokens" };
    let limit = read_limit(splice, other)?;
    if let Some(limit) = limit {
        splice.rename(other, honoured, &limit.into());
        notes.add(format_args!("sent `{other}` as `{honoured}`, the spelling that this provider honours"));
    }
    Ok(limit)
}

fn adapt_chat_settings(
    splice: &mut Splice,
    target: &Target,
    hide_usage: bool,
    notes: &mut Notes,
) -> Result<()> {
    if hide_usage {
        let mut options: Map<String, Value> = splice.get("stream_options")?.parse();
        options.insert("include_usage".to_owned(), true.into());
        splice.set("stream_options", &options.into());
        notes.add(USAGE_NOTE);
    }
    match target.dialect {
        Dialect::OpenRouter if !splice.get("reasoning")?.is_present() => {
            if let Some(effort) = splice.get("reasoning_effort")?.non_empty() {
                splice.rename("reasoning_effort", "reasoning", &json!({ "effort": effort }));
                notes.add("sent `reasoning_effort` as `reasoning.effort`, OpenRouter's spelling");
            }
        }
        Dialect::Ollama => super::chat::note_ignored_tool_choice(&splice.get("tool_choice")?.value(), notes),
        _ => {}
    }
    Ok(())
}
