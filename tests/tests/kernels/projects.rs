//! Kernels where projects keep them: under a compile database, in headers, and in strings.

use kernel_lens_tests::lsp::{Builder, Hints};

use super::*;

const TEMPLATE: &str = "#pragma once\ntemplate <int N> __global__ void tile(float *p) {\n\
    __shared__ float t[N * SCALE]; t[threadIdx.x] = *p; __syncthreads(); *p = t[1];\n}\n";

fn write_database(project: &Project, file: &str, command: &str) {
    let entry = json!({"directory": project.path("build"), "file": format!("../{file}"), "command": command});
    project.write("build/compile_commands.json", json!([entry]).to_string());
}

fn shows(line: u32, text: &str) -> impl Fn(&Hints) -> bool {
    move |hints| {
        hints
            .get(&line)
            .is_some_and(|it| it.contains(text) && !it.contains("stale"))
    }
}

#[test]
fn a_header_takes_its_includers_instances_and_database_entry_and_follows_changes() {
    let project = Project::default();
    project.write(".git/HEAD", "");
    let header = project.write("include/lib/tile.h", TEMPLATE);
    project.write(
        "src/main.cpp",
        "#include <lib/tile.h>\nvoid run(float *p) { tile<16><<<1, 64>>>(p); }\n",
    );
    let script = project.write(
        "hipcc",
        format!("#!/bin/sh\ntouch {}", project.path("ran").display()),
    );
    let command = |scale| {
        format!(
            "{} -I../include -DSCALE={scale} -fplugin=x.so --offload-arch=gfx942 -c ../src/main.cpp",
            script.display()
        )
    };
    write_database(&project, "src/main.cpp", &command(2));
    let report = project.analyze(&header, &[]);
    let tile = kernel(&report, "tile<16>");
    assert_eq!(
        [&tile["line"], &tile["lds_bytes"], &tile["target"]],
        [&json!(2), &json!(128), &json!("gfx942")]
    );
    assert!(
        list(&report["diagnostics"])
            .iter()
            .all(|it| it["code"] != "config"),
        "{report}"
    );

    let mut session = Builder::new(project.command()).start();
    let uri = session.open_file(&header);
    session.hints_when(&uri, shows(1, "LDS 128"));
    let hover = json!(session.hover(&uri, 1, 34)).to_string();
    assert_has(&hover, "-fplugin=x.so");
    assert_has(&hover, "main.cpp");
    write_database(&project, "src/main.cpp", &command(3));
    session.hints_when(&uri, shows(1, "LDS 192"));
    assert!(!project.path("ran").exists());
}

#[test]
fn the_database_ranks_below_the_project_file_and_a_broken_one_is_named() {
    let project = Project::default();
    project.write("k.cl", TILE);
    write_database(&project, "k.cl", "clang -DSIZE=16 -c ../k.cl");
    assert_eq!(
        kernel(&project.analyze("k.cl", &[]), "tile")["lds_bytes"],
        64
    );
    project.write("kernel-lens.toml", "defines = ['SIZE=32']");
    assert_eq!(
        kernel(&project.analyze("k.cl", &[]), "tile")["lds_bytes"],
        128
    );
    project.write("build/compile_commands.json", "[{");
    assert_has(
        message(&project.analyze("k.cl", &[]), "config"),
        "no compile database",
    );
}

#[test]
fn a_fragment_of_opencl_takes_the_macros_of_the_file_that_includes_it() {
    let project = Project::default();
    project.write("part.cl", TILE);
    project.write(
        "all.cl",
        "#define SIZE 8\n#include \"part.cl\"\nkernel void other() {}\n",
    );
    let report = project.analyze("part.cl", &[]);
    assert_eq!(column(&report["kernels"], "lds_bytes"), json!([32]));
}

#[test]
fn a_setting_instantiates_a_template() {
    let text =
        format!("// kernel-lens: -DSCALE=1 instantiations=tile<8>,tile<16>,other<1>\n{TEMPLATE}");
    for (name, gpu) in [("k.cuh", "sm_80"), ("k.hip", "gfx90a")] {
        let report = analyze_text(name, &text, &["--gpu", gpu]);
        assert_eq!(
            column(&report["kernels"], "name"),
            json!(["tile<8>", "tile<16>"]),
            "{report}"
        );
    }
}

#[test]
fn kernels_in_strings_stand_on_the_lines_of_their_host() {
    let code = format!("#define SIZE 8\n{TILE}");
    let template = "kernel void ${name}() {}";
    for (name, text) in [
        (
            "a.py",
            format!("import pyopencl\nk = \"\"\"\n{code}\"\"\"\nt = '''{template}'''\n"),
        ),
        (
            "a.rs",
            format!("use ocl;\nconst K: &str = r#\"\n{code}\"#;\n"),
        ),
        (
            "a.cpp",
            format!("#include <CL/cl.h>\nauto kernel = R\"cl(\n{code})cl\";\n"),
        ),
    ] {
        let report = analyze_text(name, text, GFX90A);
        let tile = kernel(&report, "tile");
        assert_eq!([&tile["line"], &tile["lds_bytes"]], [4, 32], "{name}");
        assert_eq!(report["diagnostics"], json!([]), "{name}");
    }
}

#[test]
fn each_string_of_a_host_is_a_program_of_its_own() {
    let project = Project::default();
    let string = |size| format!("k = '''#define SIZE {size}\n{TILE}'''\n");
    let cuda = "c = r'''extern \"C\" __global__ void c(int *p) { *p = 1; }'''\n";
    let mut session = Builder::new(project.command()).start();
    let uri =
        session.open_file(&project.write("a.py", format!("{cuda}{}{}", string(8), string(16))));
    let second = 4 + TILE.lines().count() as u32;
    session.hints_when(&uri, |hints| {
        hints.contains_key(&0) && shows(2, "LDS 32")(hints) && shows(second, "LDS 64")(hints)
    });
}

#[test]
fn a_missing_header_of_the_host_makes_an_estimate() {
    let text =
        "#include <mpi.h>\n__global__ void k(int *p) { *p = 1; }\nint main() { MPI_Init(0, 0); }\n";
    let report = analyze_text("k.hip", text, GFX90A);
    assert_eq!(kernel(&report, "k")["caveats"], json!(["estimate"]));
    assert_eq!(column(&report["diagnostics"], "line"), json!([1]));
}

#[test]
fn an_unknown_launch_size_marks_the_occupancy_only_where_it_matters() {
    let text = |size| format!("#define SIZE {size}\n{TILE}");
    let caveats = |size, flags: &[&str]| {
        kernel(&analyze_text("k.cl", text(size), flags), "tile")["caveats"].clone()
    };
    assert_eq!(caveats(16, GFX90A), json!([]));
    assert_eq!(caveats(4096, GFX90A), json!(["upper-bound"]));
    assert_eq!(
        caveats(4096, &["--gpu", "gfx90a", "--set", "work-group-size=64"]),
        json!([])
    );
}

#[test]
fn an_nvidia_machine_analyses_opencl_for_its_own_gpu() {
    let project = Project::default();
    let script = project.write("script", "#!/bin/sh\necho 8.9\n");
    printed(
        Command::new("install")
            .arg("-D")
            .arg(script)
            .arg(project.path("bin/nvidia-smi")),
    );
    let mut command = project.command();
    let path = format!(
        "{}:{}",
        project.path("bin").display(),
        std::env::var("PATH").unwrap()
    );
    command
        .env_remove("KERNEL_LENS_IGNORE_MACHINE")
        .env("PATH", path);
    command.args(["analyze", "--format", "json", "-DSIZE=8"]);
    let report = json_of(command.arg(project.write("k.cl", TILE)));
    assert_eq!(kernel(&report["files"][0], "tile")["target"], "sm_89");
}

#[test]
fn a_program_that_is_no_clang_gets_one_message() {
    let report = analyze_text("k.cl", TILE, &["--clang", "g++"]);
    assert_eq!(column(&report["diagnostics"], "code"), json!(["toolchain"]));
    assert_has(message(&report, "toolchain"), "is not clang");
}
