//! OpenCL through AMD's own compiler library.

use kernel_lens_tests::test_tools;

use super::*;

fn analyze(project: &Project, name: &str, flags: &[&str]) -> Value {
    let library = test_tools("comgr/lib/libamd_comgr.so")
        .display()
        .to_string();
    project.analyze(
        name,
        &[flags, &["--comgr", &library, "--set", "compiler=comgr"]].concat(),
    )
}

#[test]
fn it_compiles_with_headers_and_the_runtimes_macros() {
    let project = Project::default();
    project.write(
        "size.h",
        "#if __IMAGE_SUPPORT__ && __OPENCL_VERSION__\n#define SIZE N\n#endif\n",
    );
    project.write("k.cl", format!("#include \"size.h\"\n{TILE}"));
    for version in ["1.2", "2.0", "3.0"] {
        let version = format!("opencl-version={version}");
        let report = analyze(
            &project,
            "k.cl",
            &["--gpu", "gfx1030", "-DN=64", "--set", &version],
        );
        let tile = kernel(&report, "tile");
        assert_eq!([&tile["lds_bytes"], &tile["line"]], [256, 2]);
        assert_has(tile["compiler"].as_str().unwrap(), "comgr");
    }
}

#[test]
fn an_error_stands_at_its_line_and_an_unknown_gpu_is_one_message() {
    let project = Project::default();
    project.write("k.cl", "kernel void k() {\n  gone();\n}\n");
    assert_eq!(
        column(&analyze(&project, "k.cl", GFX90A)["diagnostics"], "line"),
        json!([2])
    );
    let report = analyze(&project, "k.cl", &["--gpu", "gfx1250"]);
    assert_eq!(column(&report["diagnostics"], "code"), json!(["toolchain"]));
    assert_has(message(&report, "toolchain"), "does not know the GPU");
}
