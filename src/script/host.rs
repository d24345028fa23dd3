//! The process that runs one function: it reads lines of JSON, and answers each.

use std::{
    io::{self, Write},
    sync::atomic::{AtomicU64, Ordering},
    time::Duration,
};

use assay_model::tasks::Setting;
use serde::Serialize;
use starlark::{
    environment::{GlobalsBuilder, LibraryExtension, Module},
    eval::Evaluator,
    syntax::AstModule,
    values::{Heap, OwnedFrozenValue, Value, dict::AllocDict},
};
use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, System};

use super::{Batch, Fault, Setup, dates, dialect, helpers};

/// Calls and turns of loops, in one call of the function.
const MAX_STEPS: u64 = 1_000_000;
const MAX_SECONDS: u64 = 5;
const MAX_MEMORY_MIB: u64 = 512;
const MAX_RESULT_BYTES: usize = 1 << 20;
const WATCH_EVERY: Duration = Duration::from_millis(25);
/// Nothing is freed while a heap lives.
const CALLS_PER_HEAP: usize = 32;

/// What the language lacks of Python's built-ins, in the language itself.
const PRELUDE: &str = "
Row = dict[str, str]
def sum(values, start = 0):
    for value in values:
        start += value
    return start
";

/// Rises with each call, and is odd while the function is at work.
static PROGRESS: AtomicU64 = AtomicU64::new(0);

/// Serves on stdin and stdout, until stdin ends.
pub fn host() -> io::Result<()> {
    std::thread::spawn(watch);
    let mut lines = io::stdin().lines();
    let setup: Setup = serde_json::from_str(&lines.next().transpose()?.unwrap_or_default())?;
    let function = match watched(|| load(&setup)) {
        Ok(function) => function,
        Err(message) => return answer(&Err::<(), _>(Fault { call: None, message })),
    };
    answer(&Ok::<_, Fault>(()))?;
    for line in lines {
        let (batch, mut results): (Batch<String>, _) = (serde_json::from_str(&line?)?, Vec::new());
        let outcome = batch.chunks(CALLS_PER_HEAP).try_for_each(|calls| {
            Module::with_temp_heap(|module| {
                calls.iter().try_for_each(|rows| {
                    watched(|| call(&module, &function, &setup, rows)).map(|value| results.push(value))
                })
            })
        });
        answer(&outcome.map(|()| &results).map_err(|message| Fault { call: Some(results.len()), message }))?;
    }
    Ok(())
}

fn load(setup: &Setup) -> Result<OwnedFrozenValue, String> {
    let code = &setup.function.code;
    let explain = |error: starlark::Error| dialect::explain(&error, code);
    let ast = AstModule::parse(dialect::FILE, code.clone(), &dialect::DIALECT).map_err(explain)?;
    let name = dialect::check(&ast, setup)?;
    let extensions = [
        LibraryExtension::SetType,
        LibraryExtension::Map,
        LibraryExtension::Filter,
        LibraryExtension::Json,
        LibraryExtension::Typing,
    ];
    let globals = GlobalsBuilder::extended_by(&extensions).with(helpers::text).with(dates::dates).build();
    let evaluate = |ast, import: &dyn Fn(&Module)| {
        Module::with_temp_heap(|module| {
            import(&module);
            Evaluator::new(&module).eval_module(ast, &globals)?;
            starlark::Result::Ok(module.freeze()?)
        })
    };
    let prelude = AstModule::parse("prelude", PRELUDE.to_owned(), &dialect::DIALECT)
        .and_then(|ast| evaluate(ast, &|_| ()));
    let prelude = prelude.map_err(explain)?;
    let module = evaluate(ast, &|module| module.import_public_symbols(&prelude)).map_err(explain)?;
    module.get_any_visibility(&name).map(|(function, _)| function).map_err(|error| error.to_string())
}

fn call(
    module: &Module,
    function: &OwnedFrozenValue,
    setup: &Setup,
    rows: &[Vec<String>],
) -> Result<serde_json::Value, String> {
    let heap = module.heap();
    let row = |cells: &Vec<String>| {
        heap.alloc(AllocDict(setup.columns.iter().map(String::as_str).zip(cells.iter().map(String::as_str))))
    };
    let named =
        Vec::from_iter(setup.settings.iter().map(|(name, setting)| (name.as_str(), alloc(heap, setting))));
    let mut evaluator = Evaluator::new(module);
    evaluator.set_max_tick_count(MAX_STEPS).map_err(|error| error.to_string())?;
    let result = evaluator.eval_function(
        heap.access_owned_frozen_value(function),
        &Vec::from_iter(rows.iter().map(row)),
        &named,
    );
    let result = result.map_err(|error| match evaluator.get_total_tick_count() >= MAX_STEPS {
        true => dialect::at_line(&error, "the function was stopped after a million steps"),
        false => dialect::explain(&error, &setup.function.code),
    })?;
    match result.to_json().map_err(|error| format!("its result cannot be stored: {error}"))? {
        text if text.len() > MAX_RESULT_BYTES => {
            Err("its result is larger than the limit of 1 MiB".to_owned())
        }
        text => serde_json::from_str(&text).map_err(|error| format!("its result cannot be stored: {error}")),
    }
}

fn alloc<'v>(heap: Heap<'v>, setting: &Setting) -> Value<'v> {
    match setting {
        Setting::Boolean(value) => Value::new_bool(*value),
        Setting::Integer(value) => heap.alloc(*value),
        Setting::Number(value) => heap.alloc(*value),
        Setting::Text(value) => heap.alloc(value.as_str()),
    }
}

fn answer(outcome: &impl Serialize) -> io::Result<()> {
    let mut stdout = io::stdout().lock();
    writeln!(stdout, "{}", serde_json::to_string(outcome)?).and_then(|()| stdout.flush())
}

fn watched<T>(work: impl FnOnce() -> T) -> T {
    PROGRESS.fetch_add(1, Ordering::Relaxed);
    let outcome = work();
    PROGRESS.fetch_add(1, Ordering::Relaxed);
    outcome
}

/// Ends the process once one call takes too long or too much memory.
fn watch() {
    let (mut system, process) = (System::new().ok(), sysinfo::Pid::from_u32(std::process::id()));
    let (mut seen, mut stuck_for) = (0, Duration::ZERO);
    let message = loop {
        std::thread::sleep(WATCH_EVERY);
        let progress = PROGRESS.load(Ordering::Relaxed);
        stuck_for =
            if progress == seen && progress % 2 == 1 { stuck_for + WATCH_EVERY } else { Duration::ZERO };
        seen = progress;
        let memory = ProcessRefreshKind::nothing().without_tasks().with_memory();
        let used = system.as_mut().and_then(|system| {
            system.refresh_processes_specifics(ProcessesToUpdate::Some(&[process]), false, memory);
            Some(system.process(process)?.memory())
        });
        if used > Some(MAX_MEMORY_MIB << 20) {
            break format!("the function was stopped: it needs more than {MAX_MEMORY_MIB} MiB of memory");
        }
        if stuck_for.as_secs() >= MAX_SECONDS {
            break format!("the function was stopped: one call took more than {MAX_SECONDS} s");
        }
    };
    let _ = answer(&Err::<(), _>(Fault { call: None, message }));
    std::process::exit(1);
}
