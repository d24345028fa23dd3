//! Saving what an agent prints, as it prints it, without credentials.

use std::{ffi::OsString, sync::LazyLock, time::Duration};

use assay_model::{JobId, Result, checks::excerpt, experiments::OutputChunk};
use futures::{
    Stream, StreamExt,
    stream::{self, BoxStream},
};
use regex::Regex;
use serde_json::Value;
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, BufReader};

use super::{AgentBackend, store};
use crate::{Engine, experiments::own_secrets, secrets, support::count};

const MAX_SAVED_BYTES: usize = 4 << 20;
const MAX_LINE_BYTES: u64 = 4 << 20;
/// Lines that come within this time of a save are saved together.
const PAUSE: Duration = Duration::from_millis(50);

/// Colours, cursor movements, window titles and other control characters.
static CONTROLS: LazyLock<Option<Regex>> = LazyLock::new(|| {
    Regex::new(r"\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)|[\p{Cc}&&[^\n\t]]").ok()
});

pub struct Recorder<'a> {
    engine: &'a Engine,
    dispatch: JobId,
    backend: AgentBackend,
    secrets: secrets::Known,
    saved_chunks: u32,
    saved_bytes: usize,
    /// The last line on stderr, or else on stdout. It usually says why an agent failed.
    pub last_words: Option<OutputChunk>,
}

/// One of the agent's streams, a line at a time.
pub fn lines(pipe: impl AsyncRead + Unpin, is_stderr: bool) -> impl Stream<Item = OutputChunk> {
    stream::unfold(BufReader::new(pipe), move |mut reader| async move {
        let mut line = Vec::new();
        let read = (&mut reader).take(MAX_LINE_BYTES).read_until(b'\n', &mut line).await.ok()?;
        (read > 0)
            .then(|| (OutputChunk { is_stderr, text: String::from_utf8_lossy(&line).into_owned() }, reader))
    })
}

/// The agent inherits this process's environment, and may print any of it.
fn inherited_secrets() -> Vec<String> {
    let secret = |(name, value): (OsString, OsString)| {
        let (name, value) = (name.into_string().ok()?, value.into_string().ok()?);
        let password = url::Url::parse(&value).ok().and_then(|url| url.password().map(str::to_owned));
        password.or(secrets::is_credential_parameter(&name).then_some(value))
    };
    std::env::vars_os().filter_map(secret).collect()
}

impl<'a> Recorder<'a> {
    pub async fn new(engine: &'a Engine, dispatch: JobId, backend: AgentBackend) -> Result<Self> {
        let secrets = own_secrets::load(engine, inherited_secrets()).await?;
        Ok(Self { engine, dispatch, backend, secrets, saved_chunks: 0, saved_bytes: 0, last_words: None })
    }

    /// Reads to the end even past the limit, since an agent stops when its pipe is full.
    pub async fn record(&mut self, lines: BoxStream<'_, OutputChunk>) -> Result<()> {
        let mut bursts = lines.ready_chunks(10_000);
        while let Some(burst) = bursts.next().await {
            let mut chunks = Vec::new();
            for lines in burst.chunk_by(|line, next| line.is_stderr == next.is_stderr) {
                let chunk = self.cleaned(lines);
                self.note_last_words(&chunk);
                chunks.extend(self.within_limit(chunk));
            }
            if !chunks.is_empty() {
                store::append_output(&self.engine.db, self.dispatch, self.saved_chunks, &chunks).await?;
                self.saved_chunks += count(chunks.len());
                tokio::time::sleep(PAUSE).await;
            }
        }
        Ok(())
    }

    fn cleaned(&self, lines: &[OutputChunk]) -> OutputChunk {
        let is_stderr = lines[0].is_stderr;
        let mut text = String::new();
        for line in lines {
            let event =
                (self.backend == AgentBackend::ClaudeCode && !is_stderr).then(|| self.event(&line.text));
            // A progress display writes over itself, and only its last state is worth keeping.
            let last_state = line.text.trim_end().rfind('\r').map_or(0, |at| at + 1);
            text += event.flatten().as_deref().unwrap_or(&line.text[last_state..]);
        }
        OutputChunk { is_stderr, text: self.redacted(text) }
    }

    fn redacted(&self, mut text: String) -> String {
        if let Some(controls) = &*CONTROLS {
            text = controls.replace_all(&text, "").into_owned();
        }
        secrets::redact_text(&self.secrets.redact(text.into())).into_owned()
    }

    /// One of Claude Code's JSON events in words: what it says, the tools that it calls, and their errors.
    fn event(&self, line: &str) -> Option<String> {
        let event: Value = serde_json::from_str(line).ok()?;
        let blocks = event["message"]["content"].as_array().into_iter().flatten();
        let said = blocks.filter_map(|block| match block["type"].as_str()? {
            "text" => block["text"].as_str().map(str::to_owned),
            // Redacted first, or the cut could leave half of a key that nothing recognises.
            "tool_use" => {
                let input = excerpt(&self.redacted(block["input"].to_string()));
                Some(format!("→ {} {input}", block["name"].as_str()?))
            }
            "tool_result" if block["is_error"] == true => {
                let content = &block["content"];
                Some(format!("✗ {}", content.as_str().or(content[0]["text"].as_str())?))
            }
            _ => None,
        });
        let failure = (event["type"] == "result" && event["is_error"] == true)
            .then(|| event["result"].as_str().or(event["subtype"].as_str()).unwrap_or_default().to_owned());
        Some(said.chain(failure).map(|line| line + "\n").collect())
    }

    fn note_last_words(&mut self, chunk: &OutputChunk) {
        let has_error = self.last_words.as_ref().is_some_and(|words| words.is_stderr);
        if let Some(line) = chunk.text.lines().map(str::trim).rfind(|line| !line.is_empty())
            && (chunk.is_stderr || !has_error)
        {
            let text = line[..line.floor_char_boundary(500)].to_owned();
            self.last_words = Some(OutputChunk { is_stderr: chunk.is_stderr, text });
        }
    }

    fn within_limit(&mut self, mut chunk: OutputChunk) -> Option<OutputChunk> {
        let room = MAX_SAVED_BYTES.checked_sub(self.saved_bytes).filter(|_| !chunk.text.is_empty())?;
        self.saved_bytes += chunk.text.len();
        if chunk.text.len() > room {
            chunk.text.truncate(chunk.text.floor_char_boundary(room));
            chunk.text += &format!("\n[Output beyond {} MiB is not kept.]\n", MAX_SAVED_BYTES >> 20);
        }
        Some(chunk)
    }
}
