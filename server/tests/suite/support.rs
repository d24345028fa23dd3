//! A running Assay with a simulated provider beside it.

use std::{
    io::Write,
    path::{Path, PathBuf},
    process::{Command, Output, Stdio},
    time::Duration,
};

use assay::http::{self, Options};
use assay_core::{
    Context,
    db::{Db, Sql},
};
use assay_model::{
    Error, ExperimentId, JobId, Operation, Result,
    operations::{Backend, prelude::*},
};
use assay_simulator::Simulator;
use reqwest::{Client, RequestBuilder};
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::net::TcpListener;
use tokio_util::{sync::CancellationToken, task::AbortOnDropHandle};

pub const PASSWORD: &str = "correct horse battery";

pub struct Workspace {
    folder: TempDir,
    pub database_url: Option<String>,
}

pub struct TestApp {
    pub url: String,
    pub admin_key: String,
    /// The engine that the server runs on.
    pub context: Context,
    pub simulator: Simulator,
    pub workspace: Workspace,
    _server: AbortOnDropHandle<Result<()>>,
}

impl Workspace {
    pub async fn new() -> Self {
        let mut database_url = std::env::var("ASSAY_TEST_POSTGRES").ok();
        if let Some(url) = &mut database_url {
            let name = format!("test_{}", &assay_core::auth::new_token().unwrap().0[..16]);
            let server = Db::open_postgres(url).await.unwrap();
            Sql::new(format!("CREATE DATABASE {name}").leak(), Vec::new()).execute(&server).await.unwrap();
            server.close().await;
            *url = format!("{}/{name}", url.rsplit_once('/').unwrap().0);
        }
        Self { folder: tempfile::tempdir().unwrap(), database_url }
    }

    pub fn path(&self) -> PathBuf {
        self.folder.path().join("workspace")
    }

    pub async fn open(&self) -> Result<Context> {
        Ok(Context::command_line(
            assay::open_engine(self.path(), self.database_url.clone(), env!("CARGO_BIN_EXE_assay").into())
                .await?,
        ))
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        std::fs::write(self.folder.path().join(name), content).unwrap();
    }

    /// The binary, in the folder that [`write`](Self::write) writes to. `line` is split at spaces.
    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_assay"));
        command.args(line.split(' ')).current_dir(self.folder.path()).env("ASSAY_WORKSPACE", self.path());
        command.env("ASSAY_DATABASE_URL", self.database_url.as_deref().unwrap_or_default());
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub async fn run(&self, line: &str) -> Ran {
        run(self.command(line), "").await
    }
}

pub struct Ran {
    pub code: i32,
    pub json: Value,
    pub stderr: String,
}

impl Ran {
    #[track_caller]
    pub fn id(&self) -> String {
        assert_eq!(self.code, 0, "{}", self.stderr);
        self.json["id"].as_str().unwrap().to_owned()
    }
}

impl From<Output> for Ran {
    fn from(output: Output) -> Self {
        let json = serde_json::from_slice(&output.stdout).unwrap_or_default();
        Self {
            code: output.status.code().unwrap_or(-1),
            json,
            stderr: String::from_utf8(output.stderr).unwrap(),
        }
    }
}

pub async fn run(mut command: Command, stdin: &str) -> Ran {
    let mut child = command.spawn().unwrap();
    let _ = child.stdin.take().unwrap().write_all(stdin.as_bytes());
    tokio::task::spawn_blocking(|| child.wait_with_output().unwrap()).await.unwrap().into()
}

impl TestApp {
    /// Has the provider `sim`, which is metered and has no prices.
    pub async fn start(script: Value) -> Self {
        let workspace = Workspace::new().await;
        let context = workspace.open().await.unwrap();
        let key = context.create_key(CreateKey::plain("tests", KeyRole::Admin)).await.unwrap();
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let options = Options { allowed_hosts: vec!["assay.example".into()], ..Options::default() };
        let serve = http::serve(context.engine.clone(), listener, options, CancellationToken::new());
        let _server = AbortOnDropHandle::new(tokio::runtime::Handle::current().spawn(serve));

        let app = Self {
            url,
            admin_key: key.key.0,
            context,
            simulator: simulator(script).await,
            workspace,
            _server,
        };
        app.add_provider("sim", |_| {}).await;
        app
    }

    pub async fn plain() -> Self {
        Self::start(json!({})).await
    }

    pub fn request(&self, method: &str, path: &str) -> RequestBuilder {
        client().request(method.parse().unwrap(), format!("{}{path}", self.url))
    }

    pub fn post<O: Operation>(&self, input: &O) -> RequestBuilder {
        self.request("POST", O::PATH).json(input)
    }

    /// Calls an operation over HTTP, as the administrator.
    pub async fn call<O: Operation>(&self, input: O) -> Result<O::Output> {
        let response = self.post(&input).bearer_auth(&self.admin_key).send().await.unwrap();
        let status = response.status().as_u16();
        if status == 200 {
            return Ok(response.json().await.unwrap());
        }
        let error: Error = response.json().await.unwrap();
        assert_eq!(status, error.kind.http_status(), "{error}");
        Err(error)
    }

    pub async fn ok<O: Operation>(&self, input: O) -> O::Output {
        self.call(input).await.unwrap()
    }

    /// The message of an operation that must be refused.
    pub async fn refusal<O: Operation>(&self, input: O) -> String {
        self.call(input).await.err().unwrap_or_else(|| panic!("{} was not refused", O::PATH)).message
    }

    pub async fn add_provider(&self, name: &str, change: impl FnOnce(&mut ProviderSettings)) -> Provider {
        let mut settings = ProviderSettings::at(&self.simulator.base_url());
        change(&mut settings);
        self.ok(CreateProvider { name: name.into(), settings, api_key: None }).await
    }

    pub async fn set_prices(&self, model: &str, input: &str, output: &str, max_output_tokens: Option<u32>) {
        let prices =
            Prices { input: input.parse().unwrap(), output: output.parse().unwrap(), ..Prices::default() };
        let Model { id, revision, .. } = self.ok(GetModel { id: model.parse().unwrap() }).await;
        self.ok(SetModel { id, revision, prices: Some(prices), max_output_tokens }).await;
    }

    pub async fn import(&self, request: Value) -> ExperimentId {
        self.ok(import(&request.to_string())).await.id
    }

    pub async fn add_candidate(&self, experiment: ExperimentId, patch: Value) -> Candidate {
        self.ok(candidate(experiment, patch)).await
    }

    pub async fn add_scenario(&self, experiment: ExperimentId, patch: Value, checks: Value) -> Scenario {
        self.ok(parse::<CreateScenario>(
            json!({"experiment": experiment, "label": "Case", "patch": patch, "checks": checks}),
        ))
        .await
    }

    /// Starts a replay and waits for it to stop.
    pub async fn replay(&self, replay: Replay) -> Batch {
        self.finished(self.ok(StartReplay(replay)).await.job.id).await
    }

    pub async fn finished(&self, id: JobId) -> Batch {
        until(async || !self.ok(GetJob { id }).await.state.is_active()).await;
        self.ok(GetBatch { id }).await
    }

    pub async fn runs(&self, batch: &Batch) -> Vec<Run> {
        let mut runs = Vec::new();
        for listing in self.ok(ListRuns { batch: batch.job.id, from: None }).await.runs {
            runs.push(self.ok(GetRun { id: listing.id }).await);
        }
        runs
    }

    /// Replays a request once, as it is.
    pub async fn run_once(&self, request: Value, model: &str) -> Run {
        let batch = self.replay(on(self.import(request).await, model)).await;
        self.runs(&batch).await.remove(0)
    }

    pub async fn usage(&self) -> UsageReport {
        self.ok(GetUsage::default()).await
    }

    /// Adds a user, and returns the cookie of their session.
    pub async fn sign_in_as(&self, name: &str, role: Role) -> String {
        self.ok(CreateUser { name: name.into(), password: secret(PASSWORD), role }).await;
        cookie(&self.post(&SignIn { name: name.into(), password: secret(PASSWORD) }).send().await.unwrap())
    }

    pub async fn count(&self, table: &str) -> u32 {
        let query = Sql::new(format!("SELECT COUNT(*) AS n FROM {table}").leak(), Vec::new());
        query.one(&self.context.db, |row| row.get("n")).await.unwrap()
    }
}

pub fn client() -> Client {
    static CLIENT: std::sync::OnceLock<Client> = std::sync::OnceLock::new();
    let build = || {
        // Each test has a runtime of its own, so connections cannot be shared.
        let builder = assay_core::calls::client_builder().pool_max_idle_per_host(0);
        builder.no_proxy().build().unwrap()
    };
    CLIENT.get_or_init(build).clone()
}

pub async fn simulator(script: Value) -> Simulator {
    Simulator::start("127.0.0.1:0".parse().unwrap(), parse(script)).await.unwrap()
}

/// Waits for a condition. The limit only keeps a broken test from hanging.
pub async fn until(mut condition: impl AsyncFnMut() -> bool) {
    for _ in 0..6_000 {
        if condition().await {
            return;
        }
        tokio::time::sleep(Duration::from_millis(20)).await;
    }
    panic!("the condition never held");
}

pub fn parse<T: serde::de::DeserializeOwned>(value: Value) -> T {
    serde_json::from_str(&value.to_string()).unwrap()
}

pub fn chat(question: &str) -> Value {
    json!({"model": "echo", "messages": [{"role": "system", "content": "Be brief."}, {"role": "user", "content": question}]})
}

pub fn with(mut request: Value, field: &str, value: impl Into<Value>) -> Value {
    request[field] = value.into();
    request
}

pub fn be_kind() -> Value {
    json!([{"op": "replace-text", "path": "/messages/0/content", "find": "brief", "replace": "kind"}])
}

pub fn import(text: &str) -> ImportExperiment {
    ImportExperiment { text: text.into(), reference: None, response: None, options: ImportOptions::default() }
}

pub fn candidate(experiment: ExperimentId, patch: Value) -> CreateCandidate {
    parse(json!({"experiment": experiment, "label": "Change", "rationale": "**Why**", "patch": patch}))
}

pub fn on(experiment: ExperimentId, model: &str) -> Replay {
    Replay { model: Some(model.parse().unwrap()), ..Replay::of(experiment) }
}

pub fn secret(text: &str) -> Secret {
    Secret(text.into())
}

/// Shaped like a provider's key, without such a literal in the source.
pub fn fake_key() -> String {
    format!("sk-{}", "a1B2c3D4e5F6g7H8".repeat(3))
}

pub fn cookie(response: &reqwest::Response) -> String {
    response.headers()["set-cookie"].to_str().unwrap().split(';').next().unwrap().to_owned()
}

pub fn files_under(folder: &Path) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    entries.flat_map(|path| if path.is_dir() { files_under(&path) } else { vec![path] }).collect()
}

#[track_caller]
pub fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "expected `{part}` in: {text}");
}

/// A comment on one line of the right side.
pub fn draft(experiment: ExperimentId, shown: &Comparison, number: u32, text: &str) -> CreateDraft {
    let line = LineRef { side: DiffSide::Right, number };
    let Comparison { candidate, scenario, artifact, .. } = *shown;
    let anchor = Anchor { candidate, scenario, artifact, first: line, last: line, runs: shown.runs() };
    CreateDraft { experiment, anchor: Some(anchor), thread: None, text: text.into() }
}

pub fn finish(experiment: ExperimentId, kind: ReviewKind, summary: &str) -> FinishReview {
    FinishReview { experiment, kind, summary: summary.into() }
}

pub fn diff_of(experiment: ExperimentId, candidate: &Candidate, artifact: Artifact) -> GetDiff {
    GetDiff { experiment, candidate: CandidateRef::Id(candidate.id), scenario: None, artifact, runs: None }
}
