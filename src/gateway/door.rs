//! The gateway's paths.

use assay_model::conversation::Protocol;
use http::{HeaderMap, Method};

/// A path that the gateway answers.
#[derive(Debug, PartialEq)]
pub struct Door {
    pub(super) service: Service,
    pub(super) entrance: Entrance,
}

#[derive(Debug, Clone, PartialEq)]
pub(super) enum Service {
    Conversation(Protocol),
    TokenCount(Protocol),
    Embeddings,
    Models,
    Model(String),
    /// Under a `/v1`, so that an SDK gets an error that it can read and not a page.
    Unknown,
}

#[derive(Debug, PartialEq)]
pub(super) enum Entrance {
    Main,
    Intelligence,
    Optimize,
    /// The request's model is that provider's own name for it.
    Provider {
        name: String,
        subscription_only: bool,
    },
}

const ENDINGS: [(&str, Service); 7] = [
    ("/chat/completions", Service::Conversation(Protocol::Chat)),
    ("/messages", Service::Conversation(Protocol::Messages)),
    ("/responses", Service::Conversation(Protocol::Responses)),
    ("/messages/count_tokens", Service::TokenCount(Protocol::Messages)),
    ("/responses/input_tokens", Service::TokenCount(Protocol::Responses)),
    ("/embeddings", Service::Embeddings),
    ("/models", Service::Models),
];

impl Door {
    /// `/v1` may be there once, twice or not at all, since SDKs differ in whether they add it.
    pub fn at(path: &str) -> Option<Self> {
        let path = path.trim_end_matches('/');
        let known =
            ENDINGS.iter().find_map(|(ending, service)| Some((path.strip_suffix(ending)?, service.clone())));
        let one_model = || {
            let (start, id) = path.split_once("/v1/models/")?;
            Some((
                start,
                Service::Model(percent_encoding::percent_decode_str(id).decode_utf8_lossy().into_owned()),
            ))
        };
        let door = known.or_else(one_model).and_then(|(start, service)| {
            Some(Self { service, entrance: Entrance::at(start.trim_end_matches("/v1").trim_matches('/'))? })
        });
        let unknown = || Self { service: Service::Unknown, entrance: Entrance::Main };
        let is_under_v1 = || {
            let start = path.split_once("/v1/").map(|(start, _)| start).or(path.strip_suffix("/v1"));
            start.and_then(|start| Entrance::at(start.trim_matches('/'))).is_some()
        };
        door.or_else(|| is_under_v1().then(unknown))
    }

    /// The protocol that its errors are written in.
    pub(super) fn protocol(&self, headers: &HeaderMap) -> Protocol {
        match self.service {
            Service::Conversation(protocol) | Service::TokenCount(protocol) => protocol,
            _ if headers.contains_key("anthropic-version") => Protocol::Messages,
            _ => Protocol::Chat,
        }
    }

    pub(super) fn method(&self) -> Method {
        if matches!(self.service, Service::Models | Service::Model(_)) { Method::GET } else { Method::POST }
    }
}

impl Entrance {
    fn at(start: &str) -> Option<Self> {
        let (name, subscription_only) =
            start.strip_suffix("/subscription").map_or((start, false), |name| (name, true));
        match name {
            "" => Some(Self::Main),
            "intelligence" if !subscription_only => Some(Self::Intelligence),
            "optimize" if !subscription_only => Some(Self::Optimize),
            "api" | "pkg" | "v1" => None,
            _ => (!name.contains('/'))
                .then(|| Self::Provider { name: name.to_ascii_lowercase(), subscription_only }),
        }
    }
}
