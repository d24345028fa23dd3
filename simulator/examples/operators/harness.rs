//! Running the binary against an oracle that knows one table.

use std::{
    collections::HashMap,
    fs::File,
    path::{Path, PathBuf},
    process::{Command, Stdio},
    time::{Duration, Instant},
};

use assay_core::{
    tables::{self, Wanted},
    tasks::semantic::{Answer, Unit, index::Index},
};
use assay_model::tasks::Finding;
use assay_simulator::{
    Script, Simulator,
    oracle::{Judge, Truth, TruthFiles},
};
use serde_json::{Value, json};

pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// The defaults were chosen on other seeds.
pub const SEEDS: std::ops::RangeInclusive<u64> = 1..=10;
pub const PERFECT: Judge = Judge { seed: 0, is_perfect: true };

pub struct Bench {
    pub truth: Truth,
    files: TruthFiles,
    simulator: Simulator,
}

pub struct Ran {
    /// The column that the task added, by key.
    pub cells: HashMap<String, String>,
    pub calls: f64,
    /// In and out, as the ledger has them.
    pub tokens: f64,
    pub seconds: f64,
    pub peak_megabytes: u64,
}

pub fn data(path: &str) -> Result<PathBuf> {
    Ok(Path::new(&std::env::var("ASSAY_TEST_DATA").map_err(|_| "set ASSAY_TEST_DATA")?).join(path))
}

pub fn columns<const N: usize>(file: &Path, names: [&str; N]) -> Result<Vec<[String; N]>> {
    let mut rows = Vec::new();
    tables::read(File::open(file)?, "a table", Wanted { names: &names, required: N }, |row| {
        rows.push(std::array::from_fn(|column| row.get(column).to_owned()));
        Ok(())
    })?;
    Ok(rows)
}

pub fn means<const N: usize>(figure: impl Fn(Judge) -> Result<[f64; N]>) -> Result<[f64; N]> {
    let all = SEEDS.map(|seed| figure(Judge { seed, is_perfect: false })).collect::<Result<Vec<_>>>()?;
    Ok(std::array::from_fn(|place| all.iter().map(|figures| figures[place]).sum::<f64>() / all.len() as f64))
}

/// Precision, recall and F1.
pub fn quality(right: usize, found: usize, truth: usize) -> [f64; 3] {
    [(right, found), (right, truth), (2 * right, found + truth)]
        .map(|(part, whole)| part as f64 / whole.max(1) as f64)
}

pub fn pair_answer(units: (Unit, Unit), statements: impl Iterator<Item = ([u32; 2], f64)>) -> Answer {
    let finding = |(rows, confidence): ([u32; 2], f64)| Finding {
        rows: rows.into(),
        value: None,
        confidence: confidence as f32,
        reason: String::new(),
    };
    Answer { hand: vec![Some(units.0), Some(units.1)], findings: statements.map(finding).collect() }
}

impl Bench {
    pub async fn of(folder: &str, table: &str, columns: &[&str]) -> Result<Self> {
        let (folder, columns) = (data(folder)?, columns.iter().map(|&name| name.to_owned()).collect());
        Self::new(TruthFiles { table: folder.join(table), truth: folder.join("truth.csv"), columns }).await
    }

    pub async fn new(files: TruthFiles) -> Result<Self> {
        let script = Script { oracle: Some(files.clone()), ..Script::default() };
        Ok(Self {
            truth: Truth::read(&files)?,
            simulator: Simulator::start("127.0.0.1:0".parse()?, script).await?,
            files,
        })
    }

    /// With a unit for each row.
    pub fn index(&self, neighbours: usize) -> Index {
        Index::new(
            self.truth.rows.len(),
            |row| self.truth.rows[row].iter().map(|cell| cell.1.as_str()),
            None,
            neighbours,
        )
    }

    /// One task with its defaults, in a new workspace. `embeddings` is a provider's base URL.
    pub fn run(&self, kind: &str, output: &str, judge: Judge, embeddings: Option<&str>) -> Result<Ran> {
        let folder = tempfile::tempdir()?;
        let command = |arguments: &[&str]| -> Result<Command> {
            let mut command = Command::new(std::env::var("ASSAY_BIN")?);
            command
                .args(arguments)
                .current_dir(&folder)
                .env("ASSAY_WORKSPACE", "workspace")
                .env_remove("ASSAY_DATABASE_URL");
            Ok(command)
        };
        let assay = |arguments: &[&str]| -> Result<Value> {
            let output = command(arguments)?.output()?;
            serde_json::from_slice(&output.stdout).map_err(|_| String::from_utf8_lossy(&output.stderr).into())
        };
        let model = if judge.is_perfect {
            "sim:oracle-perfect".to_owned()
        } else {
            format!("sim:oracle-{}", judge.seed)
        };
        let mut file = format!(
            "name = 'Bench'\nkey = 'key'\n[[tasks]]\nid = 'task'\nkind = '{kind}'\nmodel = '{model}'\ncolumns = {}\n\
             prompt = 'Two rows are the same if they describe one thing.'\n",
            json!(self.files.columns),
        );
        let own = self.simulator.base_url();
        for (provider, url, model) in [("sim", own.as_str(), model.as_str())]
            .into_iter()
            .chain(embeddings.map(|url| ("near", url, "near:vectors")))
        {
            assay(&["provider", "add", provider, "--base-url", url])?;
            assay(&["model", "set", model, "--input-price", "0.01", "--output-price", "0.01"])?;
        }
        file.extend(embeddings.map(|_| "embedding_model = 'near:vectors'"));
        std::fs::write(folder.path().join("pipeline.toml"), file)?;

        let started = Instant::now();
        let pipeline =
            assay(&["pipeline", "create", "pipeline.toml", "--table", &self.files.table.to_string_lossy()])?;
        let (report, mut peak_megabytes) = (folder.path().join("report.json"), 0);
        let mut run = command(&[
            "pipeline",
            "run",
            pipeline["id"].as_str().ok_or("no pipeline")?,
            "--out",
            "out.csv",
            "--concurrency",
            "64",
        ])?;
        let mut child = run.stdout(File::create(&report)?).stderr(Stdio::null()).spawn()?;
        while child.try_wait()?.is_none() {
            let status = std::fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap_or_default();
            let peak = status
                .lines()
                .find_map(|line| line.strip_prefix("VmHWM:")?.split_whitespace().next()?.parse::<u64>().ok());
            peak_megabytes = peak_megabytes.max(peak.unwrap_or(0) / 1_000);
            std::thread::sleep(Duration::from_millis(5));
        }
        let (seconds, report): (_, Value) =
            (started.elapsed().as_secs_f64(), serde_json::from_reader(File::open(report)?)?);
        if !child.wait()?.success() {
            return Err(format!("the run did not complete: {report}").into());
        }
        let spent = |name: &str| report["steps"][0]["spending"][name].as_f64().unwrap_or_default();
        let cells =
            columns(&folder.path().join("out.csv"), ["key", output])?.into_iter().map(Into::into).collect();
        Ok(Ran {
            cells,
            calls: spent("calls"),
            tokens: spent("input_tokens") + spent("output_tokens"),
            seconds,
            peak_megabytes,
        })
    }
}
