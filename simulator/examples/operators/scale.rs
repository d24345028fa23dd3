//! Time and memory, from reading the file to writing the result. The oracle's own time is in it too.

use std::{
    fs::File,
    io::{BufWriter, Write},
    path::Path,
};

use assay_simulator::oracle::{Judge, TruthFiles};
use fastrand::Rng;

use crate::{
    clusters::score_run,
    harness::{Bench, Result, columns, data},
};

pub async fn run() -> Result<()> {
    report("MusicBrainz", &Bench::of("musicbrainz-20k", "records.csv", &[]).await?)?;
    let folder = tempfile::tempdir()?;
    for rows in [20_000, 200_000, 1_000_000] {
        let files = TruthFiles {
            table: folder.path().join("table.csv"),
            truth: folder.path().join("truth.csv"),
            columns: Vec::new(),
        };
        generate(rows, &files.table, &files.truth)?;
        report("Generated", &Bench::new(files).await?)?;
    }
    Ok(())
}

fn report(name: &str, bench: &Bench) -> Result<()> {
    let ran = bench.run("sem_cluster", "cluster", Judge { seed: 1, is_perfect: false }, None)?;
    let (rows, f1) = (bench.truth.facts.len(), score_run(bench, &ran)[2]);
    println!(
        "| {name} | {rows} | {:.1} s | {} MB | {} | {f1:.3} |",
        ran.seconds, ran.peak_megabytes, ran.calls
    );
    Ok(())
}

/// Songs made of MusicBrainz's words at their own frequencies. Half have copies, with typing errors and missing cells.
fn generate(rows: usize, table: &Path, truth: &Path) -> Result<()> {
    let songs = columns(&data("musicbrainz-20k/records.csv")?, ["title", "artist", "album"])?;
    let words = songs.iter().flatten().flat_map(|text| text.split(|sign: char| !sign.is_alphabetic()));
    let (words, mut rng) = (Vec::from_iter(words.filter(|word| !word.is_empty())), Rng::with_seed(1));
    let mut made: Vec<(usize, String)> = Vec::new();
    while made.len() < rows {
        let song = made.len();
        let cells = [4, 2, 3].map(|most| {
            Vec::from_iter((0..rng.usize(2..=most)).map(|_| words[rng.usize(..words.len())])).join(" ")
        });
        let numbers = format!("{},{}", rng.u32(90..600), rng.u32(1960..2025));
        for _ in 0..if rng.bool() { 1 } else { rng.usize(2..=5) } {
            let dropped = rng.usize(1..8);
            let typed = cells.iter().enumerate().map(|(place, cell)| {
                cell.chars()
                    .filter(|_| place != dropped)
                    .map(|sign| if rng.usize(..40) == 0 { rng.lowercase() } else { sign })
                    .collect::<String>()
            });
            made.push((song, format!("{},{numbers}", Vec::from_iter(typed).join(","))));
        }
    }
    made.truncate(rows);
    rng.shuffle(&mut made);
    let (mut table, mut truth) = (BufWriter::new(File::create(table)?), BufWriter::new(File::create(truth)?));
    writeln!(table, "key,title,artist,album,length,year").and(writeln!(truth, "key,cluster"))?;
    for (key, (song, cells)) in made.iter().enumerate() {
        writeln!(table, "r{key},{cells}").and(writeln!(truth, "r{key},{song}"))?;
    }
    Ok(table.flush().and(truth.flush())?)
}
