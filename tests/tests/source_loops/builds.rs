//! Which compiler and flags are used, and what a build that fails says.

use serde_json::json;

use super::*;

const SCALE: &str =
    "pub fn scale(x: &mut [f32]) {\n    for it in x {\n        *it *= crate::BY;\n    }\n}\n";

#[test]
fn the_compile_database_gives_the_compiler_and_flags_unless_they_do_not_optimise() {
    let project = Project::default();
    project.write("src/dot.c", DOT.replace("float", "REAL"));
    let options = |flags: &str| {
        let command = format!("/opt/bin/gcc-9 -DREAL=double {flags} -flto -c src/dot.c");
        let entry = json!({"directory": project.path(""), "file": "src/dot.c", "command": command});
        project.write("build/compile_commands.json", json!([entry]).to_string());
        let found = analyze(&project, "src/dot.c", &[])["loops"][0].clone();
        assert!(
            found["compiler"].as_str().unwrap().starts_with("gcc "),
            "{found}"
        );
        (found["build_options"].clone(), found["elements"].clone())
    };
    assert_eq!(options("-O2"), (json!(["-O2"]), json!(1)));
    let release = (json!(["-O3", "-mavx2", "-ffast-math"]), json!(4));
    assert_eq!(options("-O0 -g -mavx2 -ffast-math"), release);
}

#[test]
fn errors_stand_on_their_lines_in_the_terminal() {
    let c = "void f(void) {\n  for (;;) nothing++;\n}\n";
    for (name, text, flags) in [
        ("a.c", c, &GCC[..]),
        ("a b.cpp", c, &CLANG[..]),
        ("a.rs", "pub fn f() {\n    nothing();\n}\n", &[]),
        ("a.f90", "subroutine f\n  use nothing\nend\n", &[]),
    ] {
        let errors = messages(&analyze_text(name, text, flags));
        assert!(
            errors.len() == 1 && errors[0].starts_with("2: error"),
            "{errors:?}"
        );
        assert!(errors[0].contains("nothing"), "{errors:?}");
    }
}

#[test]
fn a_module_is_compiled_with_its_crate_and_cargo_runs_only_with_leave() {
    let project = Project::default();
    let manifest =
        "[package]\nname = \"my-app\"\nedition = \"2021\"\n[profile.release]\nlto = true\n";
    project.write("Cargo.toml", manifest);
    project.write("src/lib.rs", "pub mod maths;\nconst BY: f32 = 3.0;\n");
    project.write("src/maths.rs", SCALE);
    let is_vectorised = |file: &Value| {
        let found = &file["loops"][0];
        found["function"] == "my_app::maths::scale"
            && found["first_line"] == 2
            && found["lanes"] == 4
    };
    let file = analyze(&project, "src/maths.rs", &[]);
    assert!(is_vectorised(&file), "{file}");

    let witness = project.path("ran");
    project.write(
        "Cargo.toml",
        format!("{manifest}[dependencies]\nconstants.path = \"constants\"\n"),
    );
    project.write(
        "constants/Cargo.toml",
        "[package]\nname = \"constants\"\nedition = \"2021\"\n",
    );
    project.write("constants/src/lib.rs", "pub const BY: f32 = 3.0;\n");
    project.write("src/lib.rs", "pub mod maths;\nuse constants::BY;\n");
    project.write(
        "build.rs",
        format!("fn main() {{ std::fs::write({witness:?}, \"\").unwrap() }}"),
    );
    project.write("kernel-lens.toml", "tools.cargo = \"cargo\"\n");
    let said = messages(&analyze(&project, "src/maths.rs", &[]));
    assert!(
        said.iter().any(|it| it.contains("--cargo cargo")),
        "{said:?}"
    );
    assert!(!witness.exists());

    let mut command = project.command();
    command.env("XDG_CACHE_HOME", project.path(".cache"));
    command.args(["analyze", "src/maths.rs", "--format=json", "--cargo=cargo"]);
    let report: Value = serde_json::from_slice(&command.output().unwrap().stdout).unwrap();
    assert!(is_vectorised(&report["files"][0]), "{report}");
    assert!(witness.exists() && !project.path("target").exists());
}
