//! The runner against tools that misbehave.

use std::path::Path;
use std::time::{Duration, Instant};

use super::*;

fn new_run() -> Run {
    Run::new(&Cancel::default()).unwrap()
}

fn shell(run: &Run, script: &str) -> Result<Output, RunError> {
    run.output(Path::new("/bin/sh"), &["-c".into(), script.into()])
}

fn limit_message(run: &Run, script: &str) -> String {
    match shell(run, script) {
        Err(RunError::Limit(message)) => message,
        other => panic!("no limit: {other:?}"),
    }
}

fn wait_until(condition: impl Fn() -> bool) {
    let started = Instant::now();
    while !condition() {
        assert!(
            started.elapsed() < Duration::from_secs(60),
            "it never happened"
        );
        std::thread::sleep(Duration::from_millis(5));
    }
}

/// A zombie has ended too; whether it is reaped is up to the machine's first process.
fn has_ended(id: &str) -> bool {
    std::fs::read_to_string(format!("/proc/{}/stat", id.trim()))
        .map_or(true, |stat| stat.contains(") Z "))
}

#[test]
fn gives_both_streams_and_the_status() {
    let output = shell(&new_run(), "echo out; echo err >&2; exit 3").unwrap();
    assert_eq!(
        (output.success, &output.stdout[..], &output.stderr[..]),
        (false, &b"out\n"[..], "err\n")
    );
}

#[test]
fn temporary_files_go_with_the_folder() {
    let run = new_run();
    let made = String::from_utf8(shell(&run, "mktemp").unwrap().stdout).unwrap();
    let folder = run.folder().to_owned();
    assert!(Path::new(made.trim()).starts_with(&folder));
    drop(run);
    assert!(!folder.exists());
}

#[test]
fn a_tool_that_hangs_is_stopped() {
    let mut run = new_run();
    run.limits.time = Duration::from_millis(1);
    assert!(limit_message(&run, "sleep 1000").contains("time limit"));
}

#[test]
fn a_tool_that_waits_for_a_named_pipe_is_stopped() {
    // The first waits to open it, the second to read it.
    for script in ["mkfifo pipe; cat pipe", "mkfifo pipe; cat 0<> pipe"] {
        assert!(limit_message(&new_run(), script).contains("/pipe; a pipe"));
    }
    assert!(shell(&new_run(), "sleep 0.3 | cat").unwrap().success);
}

#[test]
fn a_flood_is_stopped_wherever_it_goes() {
    let mut run = new_run();
    run.limits.output_bytes = 2 << 20;
    run.limits.message_bytes = 1 << 20;
    assert!(limit_message(&run, "yes; sleep 1000").contains("2 MiB of output"));
    assert!(limit_message(&run, "yes > file").contains("2 MiB of output"));
    assert!(limit_message(&run, "yes >&2").contains("1 MiB of messages"));
}

#[test]
fn memory_is_capped_and_priority_is_low() {
    let mut run = new_run();
    run.limits.memory_bytes = 64 << 20;
    let allocate = |size| {
        shell(
            &run,
            &format!("dd if=/dev/zero of=/dev/null count=1 bs={size}"),
        )
        .unwrap()
    };
    assert!(allocate("1M").success);
    assert!(!allocate("128M").success);
    let niceness = String::from_utf8(shell(&run, "nice").unwrap().stdout).unwrap();
    assert!(niceness.trim().parse::<i32>().unwrap() >= process::NICENESS);
}

#[test]
fn a_crash_names_the_tool_and_its_first_message() {
    let Err(RunError::Failed(message)) = shell(&new_run(), "echo oops >&2; kill -SEGV $$") else {
        panic!("a crash is a failure");
    };
    assert!(
        message.starts_with("sh crashed with signal 11 (oops)"),
        "{message}"
    );
}

#[test]
fn cancelling_kills_the_tool_and_its_children() {
    let cancel = Cancel::default();
    let run = Run::new(&cancel).unwrap();
    let child = run.folder().join("child");
    std::thread::scope(|scope| {
        let tool = scope.spawn(|| shell(&run, "sleep 1000 & echo $! > new; mv new child; wait"));
        wait_until(|| child.exists());
        cancel.cancel();
        assert_eq!(tool.join().unwrap().unwrap_err(), RunError::Cancelled);
    });
    wait_until(|| has_ended(&std::fs::read_to_string(&child).unwrap()));
    assert_eq!(shell(&run, "true").unwrap_err(), RunError::Cancelled);
}

#[test]
fn what_a_tool_leaves_running_ends_with_it() {
    let output = shell(&new_run(), "sleep 1000 & echo $!").unwrap();
    wait_until(|| has_ended(&String::from_utf8_lossy(&output.stdout)));
}

#[test]
fn only_so_many_run_at_once() {
    let run = new_run();
    let count = || {
        let output = shell(&run, "touch $$; sleep 0.1; ls | wc -l; rm $$").unwrap();
        String::from_utf8_lossy(&output.stdout)
            .trim()
            .parse::<usize>()
            .unwrap()
    };
    std::thread::scope(|scope| {
        let tools: Vec<_> = (0..12).map(|_| scope.spawn(count)).collect();
        for tool in tools {
            assert!(tool.join().unwrap() <= cancel::default_most_at_once());
        }
    });
}

#[test]
fn only_abandoned_folders_are_swept_up() {
    let temporary = tempfile::tempdir().unwrap();
    let make = |name: String| {
        let path = temporary.path().join(name);
        std::fs::create_dir(&path).unwrap();
        path
    };
    let nobody = i32::MAX;
    let abandoned = make(format!("kernel-lens-run-{nobody}-a"));
    let locked = make(format!("kernel-lens-run-{nobody}-b"));
    let ours = make(format!("kernel-lens-run-{}-c", std::process::id()));
    let foreign = make(format!("kernel-lens-{nobody}-d"));
    let lock = std::fs::File::open(&locked).unwrap();
    lock.lock().unwrap();
    folder::sweep_up(temporary.path());
    assert_eq!(
        [abandoned, locked, ours, foreign].map(|path| path.exists()),
        [false, true, true, true]
    );
}

#[test]
fn a_tool_that_stands_by_gets_its_input_later_or_ends_unused() {
    let (run, sh) = (new_run(), Path::new("/bin/sh"));
    let counter = run.stand_by(sh, &["-c".into(), "wc -c".into()]).unwrap();
    let output = counter.output(&vec![0; 1 << 20]).unwrap();
    assert_eq!(output.stdout.trim_ascii(), b"1048576");

    let script = "echo $$ > new; mv new id; sleep 1000";
    let unused = run.stand_by(sh, &["-c".into(), script.into()]).unwrap();
    wait_until(|| run.folder().join("id").exists());
    drop(unused);
    assert!(has_ended(
        &std::fs::read_to_string(run.folder().join("id")).unwrap()
    ));
}

#[test]
fn a_tool_that_never_reads_its_input_is_stopped() {
    let mut run = new_run();
    run.limits.time = Duration::from_millis(1);
    let script = ["-c".into(), "sleep 1000".into()];
    let deaf = run.stand_by(Path::new("/bin/sh"), &script).unwrap();
    assert!(matches!(
        deaf.output(&vec![0; 1 << 20]),
        Err(RunError::Limit(_))
    ));
}
