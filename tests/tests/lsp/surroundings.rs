//! No figure stays on show as current after a file that it depends on has changed. The editor here
//! reports no change on disk, so the server must notice each by itself.

use std::fs::{self, File};

use super::*;

const KERNEL: &str = include_str!("../tile.cl");

fn size(floats: u32) -> String {
    format!("#define SIZE {floats}\n")
}

/// Opens a kernel below one line, which must give it 16 floats, and expects 32 after the change.
#[track_caller]
fn check(project: &Project, first_line: &str, change: impl FnOnce()) {
    let options = json!({"gpu": "gfx90a", "hints": {"kernelLines": false}});
    let mut session = Builder::new(project.command())
        .initialization_options(options)
        .start();
    let uri = session.open_file(&project.write("k.cl", format!("{first_line}\n{KERNEL}")));
    fresh_hint(&mut session, &uri, 1, "LDS 64 ");
    change();
    fresh_hint(&mut session, &uri, 1, "LDS 128 ");
}

#[test]
fn a_header_named_by_a_flag_or_a_macro_or_with_an_odd_extension() {
    for first_line in [
        "// kernel-lens: -include size.table",
        "#include \"size.table\"",
        "#include JOINED(si, ze.table)",
    ] {
        let project = Project::default();
        let macros = "defines = ['TEXT(a)=#a', 'QUOTED(a)=TEXT(a)', 'JOINED(a,b)=QUOTED(a##b)']";
        project.write("kernel-lens.toml", macros);
        project.write("size.table", size(16));
        check(&project, first_line, || {
            drop(project.write("size.table", size(32)))
        });
    }
}

#[test]
fn a_header_replaced_with_the_same_size_and_time() {
    let project = Project::default();
    let header = project.write("size.h", size(16));
    let set_time = || {
        File::open(&header)
            .unwrap()
            .set_modified(std::time::UNIX_EPOCH)
            .unwrap()
    };
    set_time();
    check(&project, "#include \"size.h\"", || {
        project.write("size.h", size(32));
        set_time();
    });
}

#[test]
fn a_header_that_a_new_one_shadows() {
    for first_line in ["#include <in/size.h>", "#include NAME(in/si, ze.h)"] {
        let project = Project::default();
        let settings = "includes = ['first', 'second']\ndefines = ['NAME(a,b)=<a##b>']";
        project.write("kernel-lens.toml", settings);
        project.write("second/in/size.h", size(16));
        check(&project, first_line, || {
            drop(project.write("first/in/size.h", size(32)))
        });
    }
}

#[test]
fn a_deleted_folder() {
    let project = Project::default();
    project.write("kernel-lens.toml", "includes = ['first', 'second']");
    project.write("first/size.h", size(16));
    project.write("second/size.h", size(32));
    let delete = || fs::remove_dir_all(project.path("first")).unwrap();
    check(&project, "#include <size.h>", delete);
}

#[test]
fn the_last_of_many_headers_in_the_last_of_many_folders() {
    let project = Project::default();
    let folders: Vec<String> = (0..80).map(|number| format!("folder{number}")).collect();
    project.write("kernel-lens.toml", format!("includes = {folders:?}"));
    for number in 0..60 {
        let next = format!("#include <{}.h>\n", number + 1);
        project.write(&format!("folder79/{number}.h"), next);
    }
    project.write("folder79/60.h", size(16));
    check(&project, "#include <0.h>", || {
        drop(project.write("folder79/60.h", size(32)))
    });
}

#[test]
fn a_changed_config_file() {
    let project = Project::default();
    project.write("kernel-lens.toml", "defines = ['SIZE=16']");
    check(&project, "", || {
        drop(project.write("kernel-lens.toml", "defines = ['SIZE=32']"))
    });
}

#[test]
fn a_nasm_include_named_by_a_macro_counts_saved_or_not() {
    let project = Project::default();
    let body = project.write("parts/body.txt", "imul rax, rax\n");
    let text = "%strcat NAME \"parts/\", \"body.txt\"\ntop:\n%include NAME\ndec edi\njnz top\n";
    let mut session = Builder::new(project.command()).start();
    let uri = session.open_file(&project.write("a.asm", text));
    fresh_hint(&mut session, &uri, 1, "3.0");
    project.write("parts/body.txt", "imul rax, rax\n".repeat(2));
    fresh_hint(&mut session, &uri, 1, "6.0");
    let body = session.open_file(&body);
    session.set_text(&body, &"imul rax, rax\n".repeat(3));
    fresh_hint(&mut session, &uri, 1, "9.0");
}
