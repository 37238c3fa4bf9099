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

#[test]
fn a_header_is_compiled_through_the_file_that_uses_it_most() {
    let project = Project::default();
    project.write("Makefile", "");
    let header = "template <class T> T total(const T *x, Size n) {\nT sum = 0;\n\
                  for (Size i = 0; i < n; i++)\nsum += x[i];\nreturn sum;\n}\n";
    project.write("include/total.hpp", header);
    let start = "using Size = long;\n#include \"total.hpp\"\n";
    project.write("include/idle.cpp", start);
    let call = "float of_floats(float *x, long n) { return total(x, n); }\n";
    project.write("src/user.cpp", format!("{start}{call}"));
    for (compiler, expected) in [(GCC, "of_floats 3-4 4"), (CLANG, "of_floats 3-4 8")] {
        let file = analyze(&project, "include/total.hpp", &compiler);
        assert_eq!(main_loops(&file), [expected], "{file}");
        assert_eq!(file["loops"][0]["trials"][0]["cures"][0], "reassociation");
    }
}

#[test]
fn the_modules_of_fortran_are_compiled_from_their_sources() {
    let project = Project::default();
    project.write("Makefile", "");
    project.write(
        "base/kinds.f90",
        "MODULE Kinds\ninteger, parameter :: wp = 8\nEND MODULE\n",
    );
    project.write(
        "base/a.F90",
        "module grid ! cells\nuse :: kinds\nreal(wp) :: u(1000)\nend\n",
    );
    project.write(
        "src/step.f90",
        "subroutine step\nuse grid, only: u\ndo i = 1, 1000\nu(i) = 3 * u(i)\nend do\nend\n",
    );
    let file = analyze(&project, "src/step.f90", &[]);
    assert_eq!(main_loops(&file), ["step 3-5 2"], "{file}");
    assert_eq!(file["loops"][0]["trials"][0]["cures"], json!(["processor"]));
    assert!(!project.path("base/kinds.mod").exists() && !project.path("kinds.mod").exists());

    project.write("base/kinds.f90", "module kinds\nuse absent\nend\n");
    let said = messages(&analyze(&project, "src/step.f90", &[]));
    assert!(
        said[0].contains("kinds.f90:2") && said[0].contains("absent.mod"),
        "{said:?}"
    );
}

#[test]
fn code_for_another_isa_is_compiled_for_that_one() {
    let text = "#include <arm_neon.h>\nvoid twice(float *x, long n) {\nfor (long i = 0; i < n; i += 4)\n\
                vst1q_f32(x + i, vmulq_n_f32(vld1q_f32(x + i), 3));\n}\n";
    let file = analyze_text("a.c", text, &[]);
    assert_eq!(main_loops(&file), ["twice 3-4 1"], "{file}");
    assert_eq!(file["loops"][0]["caveats"], json!([]));
    let said = messages(&file);
    assert!(said.len() == 1 && said[0].contains("znver3"), "{said:?}");
}
