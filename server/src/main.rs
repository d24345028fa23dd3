#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::io::Result<std::process::ExitCode> {
    let runtime = tokio::runtime::Runtime::new()?;
    let exit = runtime.block_on(assay::cli::main());
    // A read of stdin cannot be cancelled, and would hold `assay mcp` after a signal.
    runtime.shutdown_background();
    Ok(exit)
}
