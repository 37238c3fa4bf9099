//! The commands, driven as a terminal or CI drives them.

mod analyze;
mod check;
mod doctor;
mod files;
mod gate;
mod mark;
mod old_files;
mod profiles;
mod sweep;
mod terminal;
mod tools;
mod tuning;

use std::collections::HashMap;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::{Command, Output};

use kernel_lens_tests::{Project, fixture};
use serde_json::Value;

/// 4 cycles on Zen 3 and Skylake, through the accumulator.
const DOT_PRODUCT: &str = "dot:
.L3:
    vmovupd (%rsi,%rax), %ymm1
    vfmadd231pd (%rdx,%rax), %ymm1, %ymm0
    addq $32, %rax
    cmpq %rdi, %rax
    jne .L3
    ret
";

/// Its LDS is `SIZE` floats.
const STAGE: &str = "#ifndef SIZE
#define SIZE 64
#endif
__kernel void stage(__global float *x) {
    __local float shared[SIZE];
    shared[get_local_id(0) % SIZE] = x[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    x[get_global_id(0)] = shared[(get_local_id(0) + 1) % SIZE];
}
";

struct Ran {
    status: i32,
    stdout: String,
    stderr: String,
}

impl From<Output> for Ran {
    fn from(output: Output) -> Ran {
        Ran {
            status: output.status.code().expect("no signal ends it"),
            stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
            stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
        }
    }
}

impl Ran {
    #[track_caller]
    fn exits(self, status: i32) -> Ran {
        assert_eq!(self.status, status, "{}{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    fn prints(self, text: &str) -> Ran {
        assert!(
            self.stdout.contains(text),
            "no {text:?} in:\n{}",
            self.stdout
        );
        self
    }

    #[track_caller]
    fn logs(self, text: &str) -> Ran {
        assert!(
            self.stderr.contains(text),
            "no {text:?} in:\n{}",
            self.stderr
        );
        self
    }

    fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap()
    }
}

/// Arguments are split at blanks.
fn command(project: &Project, arguments: &str) -> Command {
    let mut command = project.command();
    command.args(arguments.split(' '));
    command
}

fn run(project: &Project, arguments: &str) -> Ran {
    finish(&mut command(project, arguments))
}

fn finish(command: &mut Command) -> Ran {
    command
        .output()
        .unwrap_or_else(|error| panic!("{command:?}: {error}; run scripts/test"))
        .into()
}

fn project_with(files: &[(&str, &str)]) -> Project {
    let project = Project::default();
    for (name, content) in files {
        project.write(name, content);
    }
    project
}

fn read(project: &Project, name: &str) -> String {
    std::fs::read_to_string(project.path(name)).unwrap()
}

fn kernel_fixture(name: &str) -> String {
    std::fs::read_to_string(fixture("kernels").join(name)).unwrap()
}

fn script(project: &Project, name: &str, body: &str) -> PathBuf {
    // Written by another process: a child that one of our threads forks would hold the file open.
    let source = project.write(
        &format!("{name}.sh"),
        format!("#!/bin/sh\nPATH=/usr/bin:/bin\n{body}\n"),
    );
    let path = project.path(name);
    finish(Command::new("cp").arg(source).arg(&path)).exits(0);
    std::fs::set_permissions(&path, PermissionsExt::from_mode(0o755)).unwrap();
    path
}

fn csv_rows(text: &str) -> Vec<HashMap<String, String>> {
    csv::Reader::from_reader(text.as_bytes())
        .deserialize()
        .map(Result::unwrap)
        .collect()
}

fn column(rows: &[HashMap<String, String>], name: &str) -> Vec<String> {
    rows.iter().map(|row| row[name].clone()).collect()
}

fn wait_until(mut condition: impl FnMut() -> bool) {
    kernel_lens_tests::lsp::eventually("the condition holds", || condition().then_some(()));
}
