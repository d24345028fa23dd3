#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::io::Result<std::process::ExitCode> {
    if std::env::args_os().nth(1).is_some_and(|command| command == assay_core::script::HOST_COMMAND) {
        return assay_core::script::host().map(|()| std::process::ExitCode::SUCCESS);
    }
    let runtime = tokio::runtime::Runtime::new()?;
    let exit = runtime.block_on(assay::cli::main());
    // A read of stdin cannot be cancelled, and would hold `assay mcp` after a signal.
    runtime.shutdown_background();
    Ok(exit)
}
