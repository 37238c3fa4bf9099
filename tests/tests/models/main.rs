//! The CPU models: the x86 and Arm cores, `model show`, overrides, `model import`, and timing.

mod arm;
mod import;
mod show;
#[cfg(all(target_arch = "x86_64", target_os = "linux"))]
mod timing;
mod x86;

use std::process::Output;

use kernel_lens_tests::Project;
use serde_json::Value;

/// The report on `body`, with `;` between its instructions, as a loop's.
fn region(project: &Project, cpu: &str, body: &str) -> Value {
    project.write("body.s", body.replace("; ", "\n"));
    project.analyze("body.s", &["--cpu", cpu])["loops"][0].clone()
}

/// What a command that succeeds prints.
fn printed(output: Output) -> String {
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    String::from_utf8(output.stdout).unwrap()
}

/// What a command that cannot do its job says.
fn refusal(output: Output) -> String {
    assert_eq!(output.status.code(), Some(2));
    String::from_utf8(output.stderr).unwrap()
}

#[track_caller]
fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "no `{part}` in:\n{text}");
}
