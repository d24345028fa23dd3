//! The one error type. It crosses to the browser, the HTTP API and the command line unchanged.

use std::fmt;

pub type Result<T, E = Error> = std::result::Result<T, E>;

records! {
    pub struct Error {
        pub kind: ErrorKind,
        /// Names the thing, the cause and the next step.
        pub message: String,
        /// The input field at fault, so that a form can show the message beside it.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub field: Option<String>,
    }
}

keywords! {
    pub enum ErrorKind as "error kind" {
        Invalid = "invalid", "Invalid input";
        Unauthenticated = "unauthenticated", "Not signed in";
        Forbidden = "forbidden", "Not allowed";
        NotFound = "not_found", "Not found";
        /// A stale revision, a name in use, or a state that does not allow the operation.
        Conflict = "conflict", "Conflict";
        TooLarge = "too_large", "Too large";
        Throttled = "throttled", "Too many attempts";
        /// A provider, or Assay itself, could not be reached or gave an error.
        Upstream = "upstream", "Connection failed";
        Internal = "internal", "Internal error";
    }
}

impl Error {
    pub fn new(kind: ErrorKind, message: impl fmt::Display) -> Self {
        Self { kind, message: message.to_string(), field: None }
    }

    pub fn invalid(message: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Invalid, message)
    }

    /// `thing` reads as a noun, such as `experiment 0194…`.
    pub fn not_found(thing: impl fmt::Display) -> Self {
        Self::new(ErrorKind::NotFound, format_args!("{thing} does not exist"))
    }

    pub fn conflict(message: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Conflict, message)
    }

    pub fn stale(thing: impl fmt::Display) -> Self {
        Self::conflict(format_args!("{thing} has changed since you loaded it; reload and try again"))
    }

    pub fn too_large(thing: impl fmt::Display, limit_bytes: usize) -> Self {
        let limit = limit_bytes >> 20;
        Self::new(ErrorKind::TooLarge, format_args!("{thing} is larger than the limit of {limit} MiB"))
    }

    pub fn upstream(message: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Upstream, message)
    }

    /// The server logs these, and does not send their text to a client.
    pub fn internal(cause: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Internal, cause)
    }

    /// Points at the input field at fault.
    #[must_use]
    pub fn at(self, field: &str) -> Self {
        Self { field: Some(field.to_owned()), ..self }
    }

    /// Puts `context: ` in front of the message.
    #[must_use]
    pub fn within(self, context: impl fmt::Display) -> Self {
        Self { message: format!("{context}: {}", self.message), ..self }
    }
}

impl ErrorKind {
    pub fn http_status(self) -> u16 {
        match self {
            Self::Invalid => 400,
            Self::Unauthenticated => 401,
            Self::Forbidden => 403,
            Self::NotFound => 404,
            Self::Conflict => 409,
            Self::TooLarge => 413,
            Self::Throttled => 429,
            Self::Internal => 500,
            Self::Upstream => 502,
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for Error {}
