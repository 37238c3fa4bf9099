//! The benchmarks on OpenCL.

use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use kernel_lens_tests::lsp::{Hints, Session};
use serde_json::json;

use super::assembly::{CPU, Typist};
use super::measure::{percentile, process, timed};
use super::{Bar, Bench};
use crate::kernels::Tools;

const GPU: &str = "gfx90a";
/// What hashcat passes for MD5 on an AMD GPU, but for the folder.
const HASHCAT_DEFINES: &str = "KERNEL_STATIC XM2S(x)=#x M2S(x)=XM2S(x) LOCAL_MEM_TYPE=1 VENDOR_ID=64 CUDA_ARCH=0 \
    VECT_SIZE=1 DEVICE_TYPE=4 DGST_R0=0 DGST_R1=3 DGST_R2=2 DGST_R3=1 DGST_ELEM=4 KERN_TYPE=0 ATTACK_EXEC=11 \
    ATTACK_KERN=0 ATTACK_MODE=0";

fn kernel_hints(hints: &Hints) -> impl Iterator<Item = (&u32, &String)> {
    hints.iter().filter(|(_, label)| label.contains("SGPR"))
}

fn is_confirmed(hints: &Hints) -> bool {
    let is_final =
        |(_, label): (&u32, &String)| !label.contains("stale") && !label.contains("provisional");
    kernel_hints(hints).next().is_some() && kernel_hints(hints).all(is_final)
}

fn bare_clang(file: &Path, runs: usize) -> Result<f64> {
    let tools = Tools::find(None)?;
    Ok(process(&mut tools.direct_clang(file, GPU), runs)?.time)
}

/// Opens a file in a running server and waits for its figures.
fn open(session: &mut Session, file: &Path) -> (String, f64) {
    let mut uri = String::new();
    let time = timed(|| {
        uri = session.open_file(file);
        session.hints_when(&uri, is_confirmed);
    });
    (uri, time)
}

pub fn first_result(bench: &mut Bench) -> Result<()> {
    let file = crate::root().join("fixtures/kernels/gemm.cl");
    let (mut ours, mut bare) = (Vec::new(), Vec::new());
    for _ in 0..21 {
        bench.empty_cache();
        ours.push(open(&mut bench.server(json!({ "gpu": GPU })), &file).1);
        bare.push(bare_clang(&file, 1)?);
    }
    let (ours, bare) = (percentile(ours, 50), percentile(bare, 50));
    let work = "a first OpenCL result over clang";
    bench.compare(work, [ours, bare], "ms", Bar::AtMost(0.7));
    Ok(())
}

/// The first result fills the cache on disk, and the second comes from there.
pub fn second_result(bench: &mut Bench, file: &Path) -> Result<()> {
    let name = file.file_name().unwrap_or_default().display();
    for way in ["analyze", "check", "opening"] {
        let once = |bench: &Bench| {
            if way == "opening" {
                return Ok(open(&mut bench.server(json!({ "gpu": GPU })), file).1);
            }
            let mut command = bench.command();
            command
                .args([way, "--gpu", GPU, "--set", "budgets.max-vgprs=512"])
                .arg(file);
            process(&mut command, 1).map(|it| it.time)
        };
        let (mut first, mut second) = (Vec::new(), Vec::new());
        for _ in 0..5 {
            bench.empty_cache();
            first.push(once(bench)?);
            second.push(once(bench)?);
        }
        let times = [percentile(second, 50), percentile(first, 50)];
        let work = format!("a second {way} of {name} over the first");
        bench.compare(&work, times, "ms", Bar::AtMost(0.05));
    }
    Ok(())
}

pub fn edit_one_kernel(bench: &mut Bench, darktable: &Path) -> Result<()> {
    let file = darktable.join("basic.cl");
    let text = std::fs::read_to_string(&file)
        .with_context(|| format!("cannot read {}", file.display()))?;
    let whole = bare_clang(&file, 3)?;
    let mut session = bench.server(json!({ "gpu": GPU }));
    let (uri, _) = open(&mut session, &file);
    // An included file's kernel has its name first, and no body here.
    let hints = session.hints(&uri).into_iter();
    let kernels: Vec<u32> = hints
        .filter(|(_, label)| label.starts_with("VGPR"))
        .map(|(line, _)| line)
        .collect();
    let mut times = Vec::new();
    for &kernel in kernels.iter().step_by(7) {
        let mut lines = (0..).zip(text.lines()).skip(kernel as usize);
        let (line, _) = lines
            .find(|(_, line)| line.starts_with('{'))
            .context("a kernel without a body")?;
        let is_fresh = |hints: &Hints| {
            hints
                .get(&kernel)
                .is_some_and(|label| !label.contains("stale"))
        };
        times.push(timed(|| {
            session.edit(
                &uri,
                (line, 1),
                (line, 1),
                " if (get_global_id(2) == 7) return;",
            );
            session.hints_when(&uri, is_fresh);
        }));
        session.hints_when(&uri, is_confirmed);
    }
    let edited = percentile(times, 50);
    let work = "an edit to one kernel of basic.cl over the whole file";
    bench.compare(work, [edited, whole], "ms", Bar::AtMost(0.25));

    let time = timed(|| {
        session.edit(&uri, (0, 0), (0, 0), "// a comment\n");
        session.hints_when(&uri, is_confirmed);
    });
    let work = "an edit to a comment over the whole file";
    bench.compare(work, [time, whole], "ms", Bar::AtMost(0.25));
    Ok(())
}

pub fn during_a_compile(bench: &mut Bench, hashcat: &Path) -> Result<()> {
    let mut defines: Vec<String> = HASHCAT_DEFINES
        .split_whitespace()
        .map(String::from)
        .collect();
    defines.push(format!("INCLUDE_PATH={}", hashcat.display()));
    let mut session = bench.server(json!({ "cpu": CPU, "gpu": GPU, "defines": defines }));
    let mut typist = Typist::open(bench, &mut session)?;
    let mut p95 = |session: &mut Session| -> Result<f64> {
        let answers = |_| {
            std::thread::sleep(Duration::from_millis(3));
            let hints = typist.press(session)?;
            Ok(hints + timed(|| drop(session.hover(&typist.uri, typist.line() - 1, 1))))
        };
        Ok(percentile(
            (0..200).map(answers).collect::<Result<_>>()?,
            95,
        ))
    };
    let idle = p95(&mut session)?;
    let module = session.open_file(&hashcat.join("m00000_a0-pure.cl"));
    let busy = p95(&mut session)?;
    ensure!(
        !is_confirmed(&session.hints(&module)),
        "the compile ended before the measurement"
    );
    session.hints_when(&module, is_confirmed);
    let work = "p95 of edit, hints and hover during a hashcat compile over idle";
    bench.compare(work, [busy, idle], "ms", Bar::AtMost(2.0));
    Ok(())
}
