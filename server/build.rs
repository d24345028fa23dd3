//! Builds the browser half and embeds it, with the styles, compressed, in the binary.

use std::{
    env,
    error::Error,
    fmt::Write as _,
    fs,
    hash::{DefaultHasher, Hash, Hasher},
    io::Write as _,
    path::{Path, PathBuf},
    process::Command,
};

use flate2::{Compression, write::GzEncoder};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const TARGET: &str = "wasm32-unknown-unknown";

fn main() -> Result<()> {
    let root = PathBuf::from(env::var("CARGO_MANIFEST_DIR")?).join("..");
    let out = PathBuf::from(env::var("OUT_DIR")?);
    println!("cargo::rerun-if-changed=../style");

    let mut assets = vec![
        ("assay.css", stylesheet(&root.join("style"))?),
        ("icon.svg", fs::read(root.join("style/icon.svg"))?),
    ];
    // `cargo leptos watch` builds the browser half itself, and clippy runs nothing.
    if env::var_os("CARGO_FEATURE_WATCH").is_none() && env::var_os("CLIPPY_ARGS").is_none() && has_target()? {
        build_frontend(&root, &out)?;
        assets.push(("assay.js", fs::read(out.join("assay.js"))?));
        assets.push(("assay.wasm", fs::read(out.join("assay_bg.wasm"))?));
    }

    let level = if env::var("PROFILE")? == "debug" { Compression::fast() } else { Compression::best() };
    let mut version = DefaultHasher::new();
    let mut entries = String::new();
    for (name, bytes) in assets {
        bytes.hash(&mut version);
        let file = out.join(format!("{name}.gz"));
        let mut encoder = GzEncoder::new(fs::File::create(&file)?, level);
        encoder.write_all(&bytes)?;
        encoder.finish()?;
        write!(entries, "({name:?}, include_bytes!({file:?})),")?;
    }
    let version = version.finish();
    let code =
        format!("const VERSION: &str = \"{version:016x}\"; static GZIPPED: &[(&str, &[u8])] = &[{entries}];");
    Ok(fs::write(out.join("assets.rs"), code)?)
}

fn stylesheet(folder: &Path) -> Result<Vec<u8>> {
    let mut files = fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    files.retain(|file| file.extension().is_some_and(|extension| extension == "css"));
    files.sort();
    Ok(files.iter().map(fs::read).collect::<std::io::Result<Vec<_>>>()?.concat())
}

fn has_target() -> Result<bool> {
    let sysroot = Command::new(env::var("RUSTC")?).args(["--print", "sysroot"]).output()?.stdout;
    let targets = Path::new(String::from_utf8(sysroot)?.trim()).join("lib/rustlib");
    if targets.join(TARGET).exists() {
        return Ok(true);
    }
    println!("cargo::rerun-if-changed={}", targets.display());
    println!(
        "cargo::warning=building without the browser half: the command line and the API will work, but pages will \
         not respond. Run `rustup target add {TARGET}` and build again, or use scripts/run."
    );
    Ok(false)
}

fn build_frontend(root: &Path, out: &Path) -> Result<()> {
    for source in ["app", "frontend", "model", "Cargo.toml", "Cargo.lock"] {
        println!("cargo::rerun-if-changed=../{source}");
    }
    // OUT_DIR is TARGET/PROFILE/build/PACKAGE/out. The outer build holds TARGET/PROFILE's lock.
    let profile_folder = out.ancestors().nth(3).ok_or("OUT_DIR is not inside a target folder")?;
    let target_folder = profile_folder.with_file_name("frontend");
    let profile = match profile_folder.file_name().and_then(|name| name.to_str()) {
        Some("debug") => "wasm-dev",
        Some("quick") => "wasm-quick",
        _ => "wasm-release",
    };
    // Hydration breaks unless both halves agree on erasure. The server's other flags are not for WebAssembly.
    let flags =
        if env::var_os("CARGO_CFG_ERASE_COMPONENTS").is_some() { "--cfg\x1ferase_components" } else { "" };
    let status = Command::new(env::var("CARGO")?)
        .current_dir(root)
        .args(["build", "--locked", "--package", "assay-frontend", "--target", TARGET, "--profile", profile])
        .arg("--target-dir")
        .arg(&target_folder)
        .env("CARGO_ENCODED_RUSTFLAGS", flags)
        .status()?;
    if !status.success() {
        return Err("the browser half did not build".into());
    }
    wasm_bindgen_cli_support::Bindgen::new()
        .input_path(target_folder.join(TARGET).join(profile).join("assay_frontend.wasm"))
        .out_name("assay")
        .web(true)?
        .remove_name_section(true)
        .generate(out)?;
    Ok(())
}
