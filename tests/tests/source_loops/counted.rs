//! Elements per iteration, held against the trips that each machine loop really makes.
//!
//! The compiler's own assembly gets a counter at every label, and runs at two sizes. The trips that
//! the larger size adds to each loop, times its elements, must be the source iterations that it adds.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;

use kernel_lens_tests::{Project, fixture, toolchain};

/// The difference is a multiple of every unrolling, so that remainders run alike at both.
const SIZES: [i64; 2] = [1000, 1000 + 3 * 1024];
const ROWS: i64 = 8;

#[derive(Debug, Default)]
struct Tally {
    right: Vec<String>,
    unknown: Vec<String>,
    wrong: Vec<String>,
}

fn output_of(command: &mut Command) -> String {
    let output = command.output().expect("the program starts");
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    String::from_utf8(output.stdout).unwrap()
}

/// Gives the assembly with a counter after each label of its code, and those labels.
fn instrument(assembly: &str) -> (String, Vec<&str>) {
    let (mut text, mut labels) = (String::new(), Vec::new());
    for line in assembly.lines() {
        text.extend([line, "\n"]);
        let label = line.split(':').next().unwrap();
        let number = label.strip_prefix(".LBB").or(label.strip_prefix(".L"));
        if number.is_some_and(|it| it.starts_with(|first: char| first.is_ascii_digit())) {
            // Nothing here touches the flags or the stack.
            let count = format!("counts+{}(%rip)", 8 * labels.len());
            text += &format!(
                "mov %rax, spare(%rip); mov {count}, %rax; lea 1(%rax), %rax\n\
                 mov %rax, {count}; mov spare(%rip), %rax\n"
            );
            labels.push(label);
        }
    }
    (text, labels)
}

/// The program prints the counters that a call of each function has moved, at each size.
fn driver(functions: &[&str], counters: usize) -> String {
    let each =
        |pattern: &str| String::from_iter(functions.iter().map(|it| pattern.replace('@', it)));
    let [small, large] = SIZES;
    format!(
        "#include <stdio.h>\n#include <string.h>\nlong counts[{counters}], spare;\n\
         _Alignas(64) char a[1 << 19], b[1 << 19], c[1 << 19];\n{}\n\
         void run(const char *name, void f(), long n, long sign) {{\n\
           memset(a, 1, sizeof a); memset(b, 1, sizeof b); memset(c, 0, sizeof c); a[n] = 0;\n\
           memset(counts, 0, sizeof counts); f(a, b, c, n, {ROWS}L);\n\
           for (int i = 0; i < {counters}; i++)\n\
             if (counts[i]) printf(\"%s %d %ld\\n\", name, i, sign * counts[i]);\n}}\n\
         int main() {{ {} }}",
        each("void @();"),
        each(&format!(
            "run(\"@\", @, {small}, -1); run(\"@\", @, {large}, 1);"
        )),
    )
}

fn tally(family: &str, compiler: &Path, flags: &[&str]) -> Tally {
    let (project, path) = (Project::default(), fixture("source-loops/counted.c"));
    let source = std::fs::read_to_string(&path).unwrap();
    let heads = source
        .lines()
        .filter(|it| it.contains("(ARRAYS(") || it.contains("(DISTINCT("));
    let functions =
        Vec::from_iter(heads.filter_map(|it| it.split('(').next()?.split(' ').next_back()));
    assert!(functions.len() >= 50);

    let mut compile = project.command_for(compiler);
    if family == "clang" {
        compile.args([
            "--no-default-config",
            "--target=x86_64-linux-gnu",
            "-fno-integrated-as",
        ]);
    }
    let assembly = output_of(compile.args(flags).args(["-S", "-o", "-"]).arg(&path));
    let (instrumented, labels) = instrument(&assembly);
    project.write("counted.s", instrumented);
    project.write("main.c", driver(&functions, labels.len()));
    output_of(
        project
            .command_for("gcc")
            .args(["-std=gnu11", "-w", "main.c", "counted.s", "-lm"]),
    );
    let mut added: BTreeMap<(String, &str), i64> = BTreeMap::new();
    for line in output_of(&mut project.command_for(project.path("a.out"))).lines() {
        let [function, index, count] = Vec::from_iter(line.split(' '))[..] else {
            panic!("{line}");
        };
        let label = labels[index.parse::<usize>().unwrap()];
        *added.entry((function.into(), label)).or_default() += count.parse::<i64>().unwrap();
    }

    project.write(
        "kernel-lens.toml",
        format!("compiler = {family:?}\nflags = {flags:?}"),
    );
    project.write("counted.c", &source);
    let report =
        output_of(
            project
                .command()
                .args(["analyze", "counted.c", "--format=csv", "--cpu=znver4"]),
        );
    let header = Vec::from_iter(report.lines().next().unwrap().split(','));
    let rows = report
        .lines()
        .skip(1)
        .map(|row| BTreeMap::from_iter(header.iter().copied().zip(row.split(','))));
    let rows = Vec::from_iter(rows);

    let mut tally = Tally::default();
    for function in functions {
        let trips = |row: &BTreeMap<&str, &str>| {
            added
                .get(&(function.into(), row["name"]))
                .map_or(0, |it| *it)
        };
        let running = Vec::from_iter(
            rows.iter()
                .filter(|it| it["function"] == function && trips(it) != 0),
        );
        let done = running
            .iter()
            .map(|row| Some(trips(row) * row["elements"].parse::<i64>().ok()?));
        let expected = (SIZES[1] - SIZES[0])
            * if function.starts_with("nest") {
                ROWS
            } else {
                1
            };
        let list = match done.sum::<Option<i64>>() {
            None | Some(0) => &mut tally.unknown,
            Some(done) if done == expected => &mut tally.right,
            Some(_) => &mut tally.wrong,
        };
        list.push(function.into());
    }
    tally
}

/// `KERNEL_LENS_TEST_FLAGS` adds flags that not every machine can run, such as `-march=x86-64-v3`.
fn check(family: &str, compiler: PathBuf) {
    let more = std::env::var("KERNEL_LENS_TEST_FLAGS").unwrap_or_default();
    let tallies = ["-O2", "-O3"].map(|level| {
        let flags = Vec::from_iter([level].into_iter().chain(more.split_whitespace()));
        let tally = tally(family, &compiler, &flags);
        let Tally {
            right,
            unknown,
            wrong,
        } = &tally;
        println!(
            "{family} {flags:?}: {} right, unknown {unknown:?}, wrong {wrong:?}",
            right.len()
        );
        tally
    });
    for Tally {
        right,
        unknown,
        wrong,
    } in tallies
    {
        assert!(
            wrong.is_empty() && 9 * unknown.len() <= right.len(),
            "{wrong:?} {unknown:?}"
        );
    }
}

#[test]
fn elements_match_counted_trips_under_gcc() {
    check("gcc", "gcc".into());
}

#[test]
fn elements_match_counted_trips_under_clang() {
    check("clang", toolchain("bin/clang"));
}
