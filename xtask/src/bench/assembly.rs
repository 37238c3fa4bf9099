//! The benchmarks on assembly.

use std::path::Path;
use std::process::Command;
use std::time::Duration;

use anyhow::{Result, ensure};
use kernel_lens_tests::lsp::Session;
use serde_json::json;

use super::measure::{in_turns, percentile, process, timed};
use super::{Bar, Bench, inputs};

pub const CPU: &str = "znver3";
const VISIBLE_LINES: u32 = 100;

fn analyze(bench: &Bench, file: &Path) -> Command {
    let mut command = bench.command();
    command.args(["analyze", "--cpu", CPU]).arg(file);
    command
}

fn llvm_mca(file: &Path) -> Result<Command> {
    let mut command = Command::new(kernel_lens::engine::llvm_program("llvm-mca")?);
    command.args(["-mtriple=x86_64", &format!("-mcpu={CPU}")]);
    command.arg(file);
    Ok(command)
}

pub fn start(bench: &mut Bench) -> Result<()> {
    let file = crate::root().join("fixtures/cases/stencil_nested.s");
    let times = in_turns(31, [(llvm_mca(&file)?, 5), (analyze(bench, &file), 5)])?;
    let work = "llvm-mca over us on one loop";
    bench.compare(work, times, "ms", Bar::AtLeast(8.0));
    let text = inputs::file(5000)?;
    let ours = analyze(bench, &bench.write("cold.s", &text)?);
    let peer = llvm_mca(&bench.write("regions.s", &inputs::with_regions(&text))?)?;
    let times = in_turns(11, [(peer, 1), (ours, 5)])?;
    let work = "llvm-mca over us on the loops of 5,000 lines, from cold";
    bench.compare(work, times, "ms", Bar::AtLeast(30.0));
    match which::which("osaca") {
        Ok(osaca) => {
            let time = process(
                Command::new(osaca)
                    .args(["--arch", "ZEN3", "--ignore-unknown"])
                    .arg(&file),
                5,
            )?
            .time;
            println!("     OSACA on the same loop: {time:.0} ms");
        }
        Err(_) => println!("     OSACA is not on PATH"),
    }
    Ok(())
}

/// Types into a file's loops as a user would: a new instruction, a key at a time.
pub struct Typist {
    pub uri: String,
    /// The first instruction of each loop.
    places: Vec<u32>,
    keys: usize,
}

const TYPED: &str = "addq $12, %r8;";

impl Typist {
    pub fn open(bench: &Bench, session: &mut Session) -> Result<Typist> {
        Typist::open_text(bench, session, &inputs::file(5000)?)
    }

    fn open_text(bench: &Bench, session: &mut Session, text: &str) -> Result<Typist> {
        let uri = session.open_file(&bench.write(&format!("edited-{}.s", text.len()), text)?);
        ensure!(
            !session.hints_in(&uri, 0..1000).is_empty(),
            "there are no hints"
        );
        let places = (0..)
            .zip(text.lines())
            .filter(|(_, line)| line.starts_with("testl"))
            .map(|(number, _)| number);
        Ok(Typist {
            uri,
            places: places.collect(),
            keys: 0,
        })
    }

    pub fn line(&self) -> u32 {
        self.places[self.keys / (TYPED.len() + 1) * 37 % self.places.len()]
    }

    /// Presses one key, or deletes what was typed, and waits for the visible lines' hints.
    pub fn press(&mut self, session: &mut Session) -> Result<f64> {
        let (line, column) = (self.line(), (self.keys % (TYPED.len() + 1)) as u32);
        self.keys += 1;
        let mut hints = Default::default();
        let time = timed(|| {
            match TYPED.get(column as usize..=column as usize) {
                Some(key) => session.edit(&self.uri, (line, column), (line, column), key),
                None => session.edit(&self.uri, (line, 0), (line, column), ""),
            }
            let first = line.saturating_sub(VISIBLE_LINES / 2);
            hints = session.hints_in(&self.uri, first..first + VISIBLE_LINES);
        });
        // After the first key the line is no instruction, so its loop's hint shows that it is fresh.
        let label = hints.get(&(line - 1)).map_or("", String::as_str);
        ensure!(
            column != 0 || label.contains('≥'),
            "the hint `{label}` is not fresh"
        );
        Ok(time)
    }
}

/// Gives the time from each of 1,000 keys to its hints.
fn keys(bench: &Bench, text: &str) -> Result<Vec<f64>> {
    let mut session = bench.server(json!({ "cpu": CPU }));
    let mut typist = Typist::open_text(bench, &mut session, text)?;
    (0..1000).map(|_| typist.press(&mut session)).collect()
}

pub fn edit(bench: &mut Bench) -> Result<()> {
    let text = inputs::file(5000)?;
    let ours = percentile(keys(bench, &text)?, 95);
    let peer = process(&mut llvm_mca(&bench.write("whole.s", &text)?)?, 3)?.time;
    let work = "llvm-mca's whole run over our p95 from a key to its hints in 5,000 lines";
    bench.compare(work, [peer, ours], "ms", Bar::AtLeast(250.0));
    let kinds = [inputs::file, inputs::file_of_macros];
    for (kind, file) in ["plain code", "macros"].into_iter().zip(kinds) {
        let times = [keys(bench, &file(50_000)?)?, keys(bench, &file(5000)?)?];
        for (name, percent) in [("median", 50), ("p95", 95)] {
            let work = format!("a key in 50,000 lines of {kind} over one in 5,000, {name}");
            let times = times.clone().map(|it| percentile(it, percent));
            bench.compare(&work, times, "ms", Bar::AtMost(2.0));
        }
    }
    Ok(())
}

pub fn scale(bench: &mut Bench) -> Result<()> {
    let cases = [
        (
            "100,000 lines over 10,000",
            inputs::file(10_000)?,
            inputs::file(100_000)?,
            13.0,
        ),
        (
            "a loop of 10,000 over one of 1,000",
            inputs::long_loop(1000)?,
            inputs::long_loop(10_000)?,
            20.0,
        ),
    ];
    for (work, small, large, most) in cases {
        let small = process(&mut analyze(bench, &bench.write("small.s", &small)?), 9)?;
        let large = process(&mut analyze(bench, &bench.write("large.s", &large)?), 5)?;
        let (times, bar) = ([large.time, small.time], Bar::AtMost(most));
        bench.compare(&format!("time for {work}"), times, "ms", bar);
        let peaks = [large.peak_megabytes, small.peak_megabytes];
        bench.compare(&format!("memory for {work}"), peaks, "MB", bar);
    }
    let text = inputs::file(900_000)?;
    let (file, megabytes) = (bench.write("huge.s", &text)?, text.len() as f64 / 1e6);
    // A child's peak counts the memory that it was started from.
    drop(text);
    for format in ["text", "json"] {
        let peak = process(analyze(bench, &file).args(["--format", format]), 1)?.peak_megabytes;
        let work = format!("peak memory of `analyze` as {format} over the file's size");
        bench.compare(&work, [peak, megabytes], "MB", Bar::AtMost(15.0));
    }
    Ok(())
}

pub fn memory(bench: &mut Bench) -> Result<()> {
    let resident = |session: &Session| session.resident_bytes() as f64 / 1e6;
    let mut session = bench.server(json!({ "cpu": CPU }));
    let mut typist = Typist::open(bench, &mut session)?;
    bench.report(
        "idle memory with 5,000 lines open",
        "MB".into(),
        resident(&session),
        Bar::AtMost(40.0),
    );
    let mut after = |edits| {
        (0..edits)
            .try_for_each(|_| typist.press(&mut session).map(drop))
            .map(|()| resident(&session))
    };
    let (early, late) = (after(1000)?, after(9000)?);
    let work = "memory after 10,000 edits over that after 1,000";
    bench.compare(work, [late, early], "MB", Bar::AtMost(1.1));
    let large = Typist::open_text(bench, &mut session, &inputs::file(100_000)?)?;
    let with_large = resident(&session);
    session.close(&large.uri);
    session.edit(&typist.uri, (0, 0), (0, 0), " ");
    std::thread::sleep(Duration::from_secs(1));
    let sizes = [resident(&session) - late, with_large - late];
    let work = "memory still held after closing 100,000 lines over what they took";
    bench.compare(work, sizes, "MB", Bar::AtMost(0.1));
    Ok(())
}
