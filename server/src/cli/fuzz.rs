//! Any text, read as each kind of settings and as each file that a command stores.

use std::collections::HashSet;
use std::path::Path;

use super::inputs;
use super::sweep::saved::Saved;
use super::sweep::t1;
use crate::analysis::Options;
use crate::analysis::Unit;
use crate::analysis::baseline::{Baseline, CheckedFile, Comparison, Origins};
use crate::analysis::sweep::{Axis, MOST_BUILDS, Plan};
use crate::config::{self, Layers, Tools};
use crate::source::Severity;

const SEEDS: [&str; 8] = [
    r#"{"ConfigurationSpace": {"TuningParameters": [{"Name": "N", "Values": "range(1, 9)"}]},
        "KernelSpecification": {"Language": "OpenCL", "KernelName": "k", "KernelFile": "k.cl",
        "ProblemSize": [64], "GridDivX": ["N"], "LocalSize": {"X": "N"}, "Arguments": [
        {"Type": "float", "MemoryType": "Vector", "Size": "max(N) * ProblemSize[0]"}]}}"#,
    "version = 1\ngpu = ['gfx90a', 'opencl:0:0']\ndefines = { TILE = 16, FAST = true }\n\
     flags = ['-O2', '-I inc', '-include a.h']\ntools.clang = './cc'\n[hints]\nloops = false\n\
     [[overrides]]\nfiles = ['src/*.{cl,cu}']\nmax-vgprs = 64\nlocal-bytes = { gemm = 1024 }\n",
    "// kernel-lens: gpu = gfx90a, sm_80 -DTILE=16 -UX '-DS=a b' max-cycles=4 dialect=att\r\n\
     /* kernel-lens: max-cycles=2.5 preludes=a.cl,b.cl local-bytes=k:8 -Xclang -load */\n",
    "-cl-std=CL2.0 -Wno-unused -mno-xnack -ffp-contract=off -isystem inc -D N=1 -Wp,-MD,x",
    r#"{"kernelLens": {"cpu": "zen3", "hints": {"kernelLines": false}, "tools.ptxas": "/x",
        "includes": ["${workspaceFolder}/inc"], "flags": ["-B."], "waveSize": 64}}"#,
    "version = 1\nfile = '../k.cl'\nlabel = 'a'\ndefines = ['N=4-64:x2,7', 'T=float']\n\
     where = ['N % 4 == 0']\nargs = ['a=random(N*2) as float', 'n=1,2']\noptions = ['', '-O1']\n[settings]\ngpu = ['gfx90a']\nincludes = 'inc'\n",
    "N=16, 4-64:x2, -32-256:+32, 1e-3",
    r#"{"version": 1, "files": {"a.s": [
        {"name": "f", "label": ".L2", "signature": "2*add jne", "target": "znver3",
         "compiler": "a", "figures": {"cycles": 1.5}},
        {"name": "f", "label": ".L3", "target": "znver3", "compiler": "b", "figures": {}},
        {"name": "k", "target": "gfx90a", "compiler": "c", "figures": {"occupancy": 8}}]}}"#,
];

#[test]
fn fuzz_settings() {
    crate::fuzzing::check(&SEEDS, |text| {
        config::tests::assert_harmless(text);
        as_range(text);
        as_sweep_file(text);
        if let Ok((saved, _)) = t1::parse(text, Path::new("/nowhere/k.json")) {
            as_sweep(saved, &Layers::default());
        }
        as_baseline(text);
    });
}

fn as_range(text: &str) {
    let Ok(axis) = Axis::parse(text) else { return };
    assert!((1..=MOST_BUILDS).contains(&axis.values.len()));
    assert_eq!(
        HashSet::<_>::from_iter(&axis.values).len(),
        axis.values.len()
    );
}

fn as_sweep_file(text: &str) {
    let mut layers = Layers::default();
    let Ok(saved) = Saved::parse(text, Path::new("/nowhere/sweep.toml"), &mut layers) else {
        return;
    };
    let settings = layers.resolve_without_file().settings;
    assert_eq!(settings.tools, Tools::default());
    as_sweep(saved, &layers);
}

fn as_sweep(saved: Saved, layers: &Layers) {
    let text = "#define N 4\n// kernel-lens sweep: --local N\nkernel void k(int n) {}".into();
    let snapshot = inputs::snapshot(
        Path::new("/nowhere/k.cl"),
        &text,
        layers,
        &Options::default(),
    );
    let snapshots = vec![(String::new(), snapshot.unwrap())];
    let plan = Plan::new(saved.description, snapshots, Vec::new(), false);
    if let Ok(selection) = plan.and_then(|plan| plan.select(None)) {
        assert!((1..=MOST_BUILDS).contains(&selection.points.len()));
    }
}

/// Nothing regresses from itself, wherever it has moved, and what is left is paired at most once.
fn as_baseline(text: &str) {
    let (baseline, unit) = (Baseline::parse(text).unwrap_or_default(), Unit::default());
    let moved = Vec::from_iter(baseline.files.keys().map(|path| format!("moved/{path}")));
    let checked = moved.iter().zip(baseline.files.values());
    let checked = Vec::from_iter(checked.map(|(path, entries)| CheckedFile {
        path,
        entries: entries.iter().collect(),
    }));
    let origins = Origins::find(&baseline, &checked, |_| false);
    for file in &checked {
        let current = Vec::from_iter(file.entries.iter().map(|&entry| (entry.clone(), &unit)));
        let compare = |current| Comparison::new(&origins.of(file), current, &[], 0.0);
        let whole = compare(&current);
        assert_eq!(whole.compared, current.len());
        assert!(
            whole
                .findings
                .iter()
                .all(|it| it.severity != Severity::Error)
        );
        let rest = &current[current.len().min(1)..];
        assert!(compare(rest).compared <= rest.len());
    }
}
