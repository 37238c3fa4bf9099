//! `--profile`, on what perf and callgrind really record.

use std::collections::BTreeMap;
use std::time::{Duration, SystemTime};

use regex::Regex;

use super::*;

type CountsByLine = BTreeMap<u64, u64>;

/// Runs a tool in the project, whose folder is also the home of perf's copies of programs.
fn tool(project: &Project, words: &str) -> String {
    let mut words = words.split(' ');
    let mut command = project.command_for(words.next().unwrap());
    finish(command.args(words).env("HOME", project.path("")))
        .exits(0)
        .stdout
}

fn copy_fixture(project: &Project, name: &str) -> String {
    let text = std::fs::read_to_string(fixture("profiles").join(name)).unwrap();
    project.write(name, &text);
    text
}

/// `dot.s` is made first, as a file that is newer than its profile gets a warning.
fn built() -> Project {
    let project = Project::default();
    copy_fixture(&project, "dot.c");
    tool(&project, "gcc -O2 -S dot.c");
    tool(&project, "gcc -O2 -g dot.c -o dot");
    project.write("dot.objdump", tool(&project, "objdump -d dot"));
    project
}

fn analyze(project: &Project, words: &str) -> Value {
    let mut analyze = command(project, &format!("analyze --format json {words}"));
    finish(analyze.env("HOME", project.path("")))
        .exits(0)
        .json()["files"][0]
        .take()
}

fn main_counts(file: &Value) -> CountsByLine {
    let entries = file["profile"].as_array().unwrap();
    let of_main = entries
        .iter()
        .filter(|entry| entry["event"] == entries[0]["event"]);
    of_main
        .map(|it| (it["line"].as_u64().unwrap(), it["count"].as_u64().unwrap()))
        .collect()
}

fn profile_warning(file: &Value) -> &str {
    let mut diagnostics = file["diagnostics"].as_array().unwrap().iter();
    diagnostics
        .find(|it| it["code"] == "profile")
        .map_or("", |it| it["message"].as_str().unwrap())
}

/// Each of these has all that `expected` has in the hot function, in its loop.
fn assert_machine_code_has(
    project: &Project,
    profile: &str,
    names: &[&str],
    expected: &CountsByLine,
) {
    for name in names {
        let file = analyze(project, &format!("{name} --profile {profile} --top 1"));
        let hottest = &file["loops"][0];
        assert_eq!(hottest["function"], "dot", "{name}, {profile}");
        let total = file["recording"]["totals"][0]["count"].as_f64().unwrap();
        let in_function = expected.range(3..=8).map(|(_, count)| count).sum::<u64>() as f64 / total;
        let share = hottest["profile_share"].as_f64().unwrap();
        assert!(
            (0.9 * in_function..=in_function + 1e-9).contains(&share),
            "{name}, {profile}: {share}"
        );
    }
}

#[test]
fn perf_data_gives_perfs_own_samples_by_line() {
    let project = built();
    project.write("twice.sh", "./dot 10000 & ./dot 10000; wait");
    tool(
        &project,
        "perf record -e cpu-clock:u -g -o perf.data sh twice.sh",
    );
    let report = tool(
        &project,
        "perf report --stdio -n --no-children -g none --sort srcline",
    );
    let row = Regex::new(r"(?m)% +(\d+) +dot\.c:(\d+)").unwrap();
    let mut expected = CountsByLine::new();
    for (_, [samples, line]) in row.captures_iter(&report).map(|it| it.extract()) {
        *expected.entry(line.parse().unwrap()).or_default() += samples.parse::<u64>().unwrap();
    }
    assert!(!expected.is_empty(), "{report}");
    let file = analyze(&project, "dot.c --profile perf.data");
    assert_eq!(
        (main_counts(&file), &file["profile"][0]["event"]),
        (expected.clone(), &"cpu-clock:u".into())
    );
    project.write("report.txt", report);
    assert_eq!(
        main_counts(&analyze(&project, "dot.c --profile report.txt")),
        expected
    );
    assert_machine_code_has(
        &project,
        "perf.data",
        &["dot", "dot.s", "dot.objdump"],
        &expected,
    );

    expected.retain(|line, _| (3..=8).contains(line));
    for flags in ["--stdio", "--stdio --print-line -n", "--stdio2 -n"] {
        project.write(
            "annotated.txt",
            tool(&project, &format!("perf annotate {flags} dot")),
        );
        assert_eq!(
            main_counts(&analyze(&project, "dot.c --profile annotated.txt")),
            expected,
            "{flags}"
        );
        assert_machine_code_has(&project, "annotated.txt", &["dot.s"], &expected);
        let own = main_counts(&analyze(&project, "annotated.txt"));
        assert_eq!(own.values().sum::<u64>(), expected.values().sum::<u64>());
    }
}

#[test]
fn another_build_never_lends_its_lines() {
    let project = built();
    tool(
        &project,
        "perf record -e cpu-clock:u -o perf.data ./dot 10000",
    );
    let before = main_counts(&analyze(&project, "dot.c --profile perf.data"));
    tool(&project, "gcc -O1 -g dot.c -o dot");
    assert_eq!(
        main_counts(&analyze(&project, "dot.c --profile perf.data")),
        before
    );
    std::fs::remove_dir_all(project.path(".debug")).unwrap();
    assert!(
        profile_warning(&analyze(&project, "dot.c --profile perf.data")).contains("was rebuilt")
    );

    tool(&project, "gcc -O2 dot.c -o dot");
    tool(
        &project,
        "perf record -e cpu-clock:u -o perf.data ./dot 10000",
    );
    assert!(
        profile_warning(&analyze(&project, "dot.c --profile perf.data"))
            .contains("build it with -g")
    );
    let whole = std::fs::read(project.path("perf.data")).unwrap();
    project.write("cut.data", &whole[..whole.len() / 2]);
    run(&project, "analyze dot.s --profile cut.data")
        .exits(2)
        .logs("cut.data: it is cut off");
}

#[test]
fn callgrind_gives_its_own_instructions_by_line() {
    let project = built();
    tool(
        &project,
        "valgrind --tool=callgrind --dump-instr=yes --cache-sim=yes --callgrind-out-file=out ./dot 100",
    );
    let annotated = tool(
        &project,
        "callgrind_annotate --auto=no --show=Ir --context=99 --show-percs=no out dot.c",
    );
    let (_, listing) = annotated.split_once("-- User-annotated source").unwrap();
    let rows = listing
        .lines()
        .skip_while(|row| !row.contains("#include"))
        .filter(|row| !row.contains("=> "));
    let count = |row: &str| row.split_whitespace().next()?.replace(',', "").parse().ok();
    let expected: CountsByLine = (1..=25)
        .zip(rows)
        .filter_map(|(line, row)| Some((line, count(row)?)))
        .collect();
    assert!(expected[&6] > 100 * 4096, "{listing}");
    let file = analyze(&project, "dot.c --profile out");
    assert_eq!(
        (main_counts(&file), &file["profile"][0]["event"]),
        (expected.clone(), &"Ir".into())
    );
    assert_machine_code_has(&project, "out", &["dot", "dot.objdump"], &expected);
}

#[test]
fn the_warning_on_a_cold_loop_becomes_a_note() {
    let project = built();
    project.write("out", "events: Ir\nfl=dot.s\nfn=dot\n1 40\n");
    let severity = |flags: &str| {
        let file = analyze(&project, &format!("dot.s --function dot{flags}"));
        file["diagnostics"][0]["severity"].clone()
    };
    assert_eq!(severity(""), "warning");
    assert_eq!(severity(" --profile out"), "info");
}

#[test]
fn nsight_compute_shows_bank_conflicts_and_wasted_sectors() {
    let project = Project::default();
    let source = copy_fixture(&project, "transpose.cu");
    copy_fixture(&project, "transpose.ncu.csv");
    let analyze = || {
        run(
            &project,
            "analyze transpose.cu --gpu sm_90 --profile transpose.ncu.csv",
        )
        .exits(0)
        .stdout
    };
    let has_row =
        |text: &str, row: &str| assert!(Regex::new(row).unwrap().is_match(text), "{row} in {text}");
    let text = analyze();
    has_row(&text, r"\b7 +23% +1,290 +32-way bank conflict");
    has_row(
        &text,
        r"\b13 +37% +2,038 +uncoalesced, 88% of sectors wasted",
    );
    has_row(&text, r"\b4 +15% +860 +waits for memory");

    project.write("transpose.cu", format!("// Two\n// lines.\n{source}"));
    let moved = analyze();
    has_row(&moved, r"\b9 +23% +1,290 +32-way bank conflict");
    assert!(!moved.contains("has changed"));
    project.write(
        "transpose.cu",
        source.replace("in[row * n + i]", "in[i * n + row]"),
    );
    has_row(&analyze(), "The code has changed since the profile");
}

#[test]
fn a_profile_that_does_not_fit_says_so() {
    let profile = "events: Ir\nfl=/ci/src/dot.s\nfn=dot\n3 40\n";
    let project = project_with(&[
        ("src/dot.s", DOT_PRODUCT),
        ("lib/a.s", DOT_PRODUCT),
        ("lib/dot.s", "nop"),
        ("out", profile),
    ]);
    assert_eq!(
        main_counts(&analyze(&project, "src/dot.s --profile out")),
        [(3, 40)].into()
    );
    let miss = "matches no line here; most of its counts are in /ci/src/dot.s";
    assert!(profile_warning(&analyze(&project, "lib/dot.s --profile out")).ends_with(miss));
    let many = run(&project, "analyze lib --profile out")
        .exits(0)
        .logs(miss);
    assert!(!many.stdout.contains(miss));
    let some = run(&project, "analyze . --profile out").exits(0);
    assert!(!(some.stdout + &some.stderr).contains(miss));

    let source = std::fs::File::open(project.path("src/dot.s")).unwrap();
    source
        .set_modified(SystemTime::now() + Duration::from_secs(600))
        .unwrap();
    assert_eq!(
        analyze(&project, "src/dot.s --profile out")["recording"]["stale"],
        true
    );
    for (name, cause) in [
        ("lib/a.s", "no known format"),
        ("lib", "not a regular file"),
        ("gone", "No such file"),
    ] {
        run(&project, &format!("analyze src --profile {name}"))
            .exits(2)
            .logs(cause);
    }
    project.write("kernel-lens.toml", "profile = 'gone'");
    assert!(profile_warning(&analyze(&project, "src/dot.s")).contains("No such file"));
    assert!(
        !run(&project, "check src")
            .exits(0)
            .stdout
            .contains("profile")
    );
}

#[test]
fn a_source_loop_has_the_share_of_what_it_inlines_and_ranks_by_it() {
    let source = "\
static inline unsigned mix(unsigned x) {
    return ((x * x + 3) * x + 5) * x;
}
__attribute__((noinline)) unsigned hot(unsigned x, int n) {
    for (int i = 0; i < n; i++)
        x = mix(x);
    return x;
}
__attribute__((noinline)) double cold(double x, int n) {
    for (int i = 0; i < n; i++)
        x = 1.5 / (2.5 + 3.5 / x);
    return x;
}
int main(int count, char **words) { return hot(count, 50000000) + cold(count, count) < 0; }
";
    let project = project_with(&[("a.c", source)]);
    tool(&project, "gcc -O2 -g a.c -o a");
    tool(&project, "perf record -e cpu-clock:u -o perf.data ./a");
    assert_eq!(
        analyze(&project, "a.c --top 1")["loops"][0]["first_line"],
        10
    );
    let file = analyze(&project, "a.c --top 1 --profile perf.data");
    let hottest = &file["loops"][0];
    assert_eq!(
        (&hottest["first_line"], &hottest["role"]),
        (&5.into(), &"main".into())
    );
    assert!(hottest["profile_share"].as_f64() > Some(0.9), "{hottest}");
    assert!(main_counts(&file).contains_key(&2));
}

#[test]
fn a_thread_trace_lands_on_amdgpu_assembly_by_the_order_of_its_instructions() {
    let code = [
        "global_load_dword v1, v[2:3], off",
        "s_waitcnt vmcnt(0)",
        "s_endpgm",
    ];
    let mut trace =
        "CodeObj,Vaddr,Instruction,Hitcount,Latency,Stall,Idle,Source\n1,0,; k,0,0,0,0,k\n"
            .to_owned();
    for (index, (text, latency)) in code.iter().zip([8, 400, 4]).enumerate() {
        trace += &format!(
            "1,{},\"{text}\",1,{latency},{},0,\n",
            8 * index,
            latency - 4
        );
    }
    let text = format!("k:\n\t{}\n", code.join("\n\t"));
    let project = project_with(&[("k.s", &text), ("stats.csv", &trace)]);
    let file = analyze(&project, "k.s --gpu gfx90a --profile stats.csv");
    assert_eq!(main_counts(&file), [(2, 8), (3, 400), (4, 4)].into());
    assert_eq!(file["profile"][1]["cause"], "waits for memory");
}
