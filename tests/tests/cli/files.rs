//! No command loses a file, and no file's text acts on the terminal.

use std::fs::File;
use std::os::unix::fs::{FileTypeExt, symlink};
use std::os::unix::process::CommandExt;
use std::process::Stdio;

use super::*;

const SWEEP: &str = "sweep k.cl --gpu gfx90a --format csv";

fn names(project: &Project) -> Vec<String> {
    let entries = std::fs::read_dir(project.path("")).unwrap();
    let mut names = Vec::from_iter(entries.map(|it| it.unwrap().file_name().display().to_string()));
    names.sort();
    names
}

/// Stands in for a full disk: no file may grow past `bytes`.
fn with_size_limit(command: &mut Command, bytes: u64) -> Ran {
    let limit = libc::rlimit {
        rlim_cur: bytes,
        rlim_max: bytes,
    };
    let apply = move || match unsafe { libc::setrlimit(libc::RLIMIT_FSIZE, &limit) } {
        0 => Ok(()),
        _ => Err(std::io::Error::last_os_error()),
    };
    finish(unsafe { command.pre_exec(apply) })
}

#[test]
fn a_graph_replaces_only_a_graph() {
    let kept = [
        ("d1.txt", DOT_PRODUCT),
        ("tile.h", "#define TILE 8\n"),
        ("kernel-lens.toml", "cpu = 'skylake'\n"),
        ("own.dot", "digraph dependencies { a -> b }\n"),
    ];
    let project = project_with(&kept);
    project.write("a.s", DOT_PRODUCT);
    for (name, content) in kept {
        run(&project, &format!("analyze --export-graph {name} a.s")).exits(2);
        assert_eq!(read(&project, name), content);
    }
    run(&project, "analyze --export-graph d1.txt --force d1.txt")
        .exits(2)
        .logs("being analysed");
    for flags in ["new.dot", "new.dot", "own.dot --force"] {
        run(&project, &format!("analyze a.s --export-graph {flags}")).exits(0);
    }
    assert!(read(&project, "own.dot").contains("vfmadd231pd"));
}

#[test]
fn links_and_streams_are_written_through() {
    let project = project_with(&[("k.cl", STAGE), ("log.csv", "earlier\n")]);
    symlink("/proc/self/fd/1", project.path("stdout")).unwrap();
    let log = File::options().append(true).open(project.path("log.csv"));
    let mut sweep = command(
        &project,
        &format!("{SWEEP} -DSIZE=8,16 --out stdout --force"),
    );
    finish(sweep.stdout(log.unwrap())).exits(0);
    let log = read(&project, "log.csv");
    assert_eq!(csv_rows(log.strip_prefix("earlier\n").unwrap()).len(), 2);

    symlink("later.csv", project.path("dangling")).unwrap();
    run(&project, &format!("{SWEEP} --out dangling")).exits(0);
    assert_eq!(csv_rows(&read(&project, "later.csv")).len(), 1);
    assert!(project.path("stdout").is_symlink() && project.path("dangling").is_symlink());

    let pipe = project.path("pipe");
    finish(Command::new("mkfifo").arg(&pipe)).exits(0);
    let reader = std::thread::spawn(|| std::fs::read_to_string(pipe).unwrap());
    run(&project, &format!("{SWEEP} -DSIZE=8,16 --out pipe")).exits(0);
    assert_eq!(csv_rows(&reader.join().unwrap()).len(), 2);
    assert!(
        project
            .path("pipe")
            .metadata()
            .unwrap()
            .file_type()
            .is_fifo()
    );
}

#[test]
fn marking_keeps_hard_links() {
    let project = project_with(&[("a.s", DOT_PRODUCT)]);
    std::fs::hard_link(project.path("a.s"), project.path("b.s")).unwrap();
    run(&project, "mark a.s --in-place").exits(0);
    assert!(read(&project, "b.s").contains("OSACA-BEGIN"));
    run(&project, "mark b.s --in-place --remove").exits(0);
    assert_eq!(read(&project, "a.s"), DOT_PRODUCT);
}

#[test]
fn rows_without_a_header_are_appended() {
    let project = project_with(&[("k.cl", STAGE)]);
    let sweep = |flags| run(&project, &format!("{SWEEP} --out rows.csv {flags}"));
    sweep("-DSIZE=8").exits(0);
    sweep("-DSIZE=32,16 --no-header").exits(0);
    sweep("-DSIZE=4 -DOTHER=1 --no-header")
        .exits(2)
        .logs("columns");
    let rows = csv_rows(&read(&project, "rows.csv"));
    assert_eq!(column(&rows, "SIZE"), ["8", "32", "16"]);
}

#[test]
fn a_sweep_stopped_before_its_first_row_keeps_the_old_rows() {
    let project = project_with(&[("k.cl", STAGE), ("old.csv", "precious")]);
    let (real, started) = (
        kernel_lens_tests::toolchain("bin/clang"),
        project.path("started"),
    );
    let body = format!(
        "case \"$*\" in *SIZE=13*) touch {started:?}; sleep 1000;; esac\nexec {real:?} \"$@\""
    );
    let child = command(
        &project,
        &format!("{SWEEP} -DSIZE=13 --out old.csv --force"),
    )
    .env("KERNEL_LENS_CLANG", script(&project, "clang", &body))
    .stderr(Stdio::piped())
    .spawn()
    .unwrap();
    wait_until(|| started.exists());
    unsafe { libc::kill(child.id() as i32, libc::SIGINT) };
    Ran::from(child.wait_with_output().unwrap())
        .exits(2)
        .logs("before the first row");
    assert_eq!(read(&project, "old.csv"), "precious");
}

#[test]
fn parallel_saves_keep_every_file_and_core() {
    let project = project_with(&[("a.s", DOT_PRODUCT), ("b.s", DOT_PRODUCT)]);
    let cores = ["skylake", "znver3", "znver4"];
    let start = |(name, cpu)| {
        command(
            &project,
            &format!("check {name} --cpu {cpu} --save-baseline base.json"),
        )
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap()
    };
    let pairs = cores.iter().flat_map(|cpu| [("a.s", cpu), ("b.s", cpu)]);
    for child in Vec::from_iter(pairs.map(start)) {
        Ran::from(child.wait_with_output().unwrap()).exits(0);
    }
    let saved: Value = read(&project, "base.json").parse().unwrap();
    for name in ["a.s", "b.s"] {
        let entries = saved["files"][name].as_array().unwrap();
        assert!(entries.iter().map(|entry| &entry["target"]).eq(cores));
    }
    assert_eq!(names(&project), ["a.s", "b.s", "base.json"]);
}

#[test]
fn a_failed_write_changes_nothing() {
    let project = project_with(&[("a.s", DOT_PRODUCT), ("b.s", DOT_PRODUCT)]);
    std::fs::hard_link(project.path("b.s"), project.path("c.s")).unwrap();
    for arguments in [
        "mark a.s --in-place",
        "mark b.s --in-place",
        "analyze a.s --export-graph a.dot",
        "check a.s --save-baseline base.json",
    ] {
        let limit = DOT_PRODUCT.len() as u64 + 4;
        with_size_limit(&mut command(&project, arguments), limit)
            .exits(2)
            .logs("cannot write");
        assert_eq!(names(&project), ["a.s", "b.s", "c.s"]);
        assert_eq!(
            [read(&project, "a.s"), read(&project, "b.s")],
            [DOT_PRODUCT; 2]
        );
    }
}

#[test]
fn a_full_temporary_folder_is_no_compile_error() {
    let project = project_with(&[("k.cl", STAGE)]);
    let real = kernel_lens_tests::toolchain("bin/clang");
    let body = format!(
        "case \"$*\" in *gfx90a*) echo 'fatal error: error in backend: IO failure on output \
         stream: No space left on device' >&2; exit 1;; esac\nexec {real:?} \"$@\""
    );
    let mut analyze = command(&project, "analyze k.cl --gpu gfx90a");
    finish(analyze.env("KERNEL_LENS_CLANG", script(&project, "clang", &body)))
        .exits(2)
        .prints("set TMPDIR");
}

#[test]
fn names_and_labels_stay_text() {
    let name = "x\n::error::\x1b]0;t\x07\u{9b}y";
    let project = Project::default();
    project.write(
        &format!("{name}.s"),
        DOT_PRODUCT.replace("dot:", "\"d\x1b[2J\x07\":"),
    );
    project.write(&format!("{name}.cl"), STAGE);
    project.write(&format!("{name}.asm"), [0; 64]);
    let mut runs = Vec::new();
    for format in ["text", "csv", "json"] {
        runs.push(run(&project, &format!("analyze . --format {format}")));
        let mut sweep = command(&project, &format!("sweep --format {format} --label {name}"));
        runs.push(finish(sweep.arg(format!("{name}.cl"))));
    }
    for format in ["text", "github", "sarif"] {
        runs.push(run(
            &project,
            &format!("check . --set max-cycles=1 --format {format}"),
        ));
    }
    runs.push(run(&project, "analyze . --export-graph -"));
    runs.push(run(&project, &format!("mark a.s {name}")));
    for ran in runs {
        let output = ran.stdout + &ran.stderr;
        assert!(!output.is_empty());
        assert!(!output.contains(['\x1b', '\x07', '\u{9b}']), "{output:?}");
        assert!(!output.contains("\n::error::"), "{output:?}");
    }
}
