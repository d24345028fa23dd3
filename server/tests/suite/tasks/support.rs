pub use assay_model::{JobId, operations::prelude::*};
pub use serde_json::{Value, json};

pub use crate::support::*;

/// Three shops in two or three spellings each, and two others.
pub const SHOPS: &str = "id,name,city\n\
    a1,Blue Door Bakery,Leeds\nb1,Harbour Books,Hull\na2,BLUE DOOR BAKERY,leeds\nc1,Moss & Fern,York\n\
    b2,Harbour Books.,Hull\nd1,Kiln Pottery,Bath\na3,Blue-Door Bakery,Leeds\nc2,Moss & Fern,York\ne1,Quay Cycles,Poole\n";

/// Each name twice, once in capitals.
pub fn twins(pairs: usize) -> String {
    let mut rng = fastrand::Rng::with_seed(1);
    let names: Vec<String> = (0..pairs).map(|_| (0..12).map(|_| rng.lowercase()).collect()).collect();
    let rows = names.iter().cloned().chain(names.iter().map(|name| name.to_uppercase()));
    format!("name\n{}\n", Vec::from_iter(rows).join("\n"))
}

pub fn cluster_task() -> Value {
    json!({"id": "same", "kind": "sem_cluster", "model": "sim:oracle", "prompt": "The same shop."})
}

pub fn python(kind: &str, code: &str) -> Value {
    json!({"id": "own", "kind": kind, "function": {"code": code}})
}

pub fn spec(table: &DataTable, tasks: Value) -> PipelineSpec {
    parse(json!({"name": "Shops", "table": table.id, "key": table.suggested_key, "tasks": tasks}))
}

impl TestApp {
    pub async fn priced(script: Value) -> Self {
        let app = Self::start(script).await;
        app.set_prices("sim:oracle", "1", "1", None).await;
        app
    }

    pub async fn table(&self, text: &str) -> DataTable {
        self.ok(ImportTable { name: "shops.csv".into(), text: text.into() }).await
    }

    pub async fn pipeline(&self, text: &str, tasks: Value) -> Pipeline {
        self.ok(CreatePipeline { spec: spec(&self.table(text).await, tasks) }).await
    }

    pub async fn run_with(&self, pipeline: &Pipeline, options: Value) -> PipelineRun {
        self.ended(
            self.ok(RunPipeline { id: pipeline.id, version: None, options: parse(options) }).await.job.id,
        )
        .await
    }

    pub async fn run_tasks(&self, text: &str, tasks: Value) -> PipelineRun {
        self.run_with(&self.pipeline(text, tasks).await, json!({})).await
    }

    pub async fn ended(&self, id: JobId) -> PipelineRun {
        until(async || !self.ok(GetJob { id }).await.state.is_active()).await;
        self.ok(GetPipelineRun { id }).await
    }

    /// The last step's result as a file.
    pub async fn download(&self, run: &PipelineRun, query: &str) -> Vec<u8> {
        let path = format!("/download/results/{}/{}?{query}", run.job.id, run.steps.last().unwrap().task);
        let response = self.request("GET", &path).bearer_auth(&self.admin_key).send().await.unwrap();
        assert_eq!(response.status(), 200, "{:?}", run.job.message);
        response.bytes().await.unwrap().into()
    }

    pub async fn result(&self, run: &PipelineRun, query: &str) -> String {
        String::from_utf8(self.download(run, query).await).unwrap()
    }

    pub async fn upload_table(&self, name: &str, bytes: &[u8]) -> Value {
        let head =
            format!("--edge\r\nContent-Disposition: form-data; name=\"file\"; filename=\"{name}\"\r\n\r\n");
        let request = self
            .request("POST", "/upload/table")
            .header("content-type", "multipart/form-data; boundary=edge");
        let body = [head.as_bytes(), bytes, b"\r\n--edge--\r\n"].concat();
        request.bearer_auth(&self.admin_key).body(body).send().await.unwrap().json().await.unwrap()
    }

    pub async fn why(&self, run: &PipelineRun, left: &str, right: &str) -> PairExplanation {
        self.ok(ExplainPair { run: run.job.id, task: "same".into(), left: left.into(), right: right.into() })
            .await
    }

    /// The body of every request to the model.
    pub fn hands(&self) -> Vec<Value> {
        self.simulator
            .requests()
            .iter()
            .map(|request| serde_json::from_slice(&request.body).unwrap())
            .collect()
    }
}

pub fn states(run: &PipelineRun) -> Vec<StepState> {
    run.steps.iter().map(|step| step.state).collect()
}
