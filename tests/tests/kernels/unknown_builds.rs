//! Files whose build is not known: the first message names what is missing, and fixes supply it.

use kernel_lens_tests::lsp::Builder;

use super::*;

const KERNEL: &str = "R\"(\n#include \"config/limits.h\"\n\
    kernel void k(global T *p) {\n  local real tile[TILE * MOST];\n  tile[get_local_id(0)] = scaled(*p);\n\
    barrier(CLK_LOCAL_MEM_FENCE);\n  *p = sub_group_reduce_add(tile[1]);\n}\n)\"\n";

fn project() -> Project {
    let project = Project::default();
    project.write("CMakeLists.txt", "");
    project.write("include/config/limits.h", "#define MOST 2\n");
    project.write("kernels/common.opencl", "R\"(\ntypedef float real;\n)\"\n");
    project.write(
        "kernels/blas/a.opencl",
        "R\"(\nstatic real scaled(real x) { return 2 * x; }\n)\"\n",
    );
    project.write("host/k.cpp", "const int TILE = 24;\n");
    project.write("kernels/blas/k.opencl", KERNEL);
    project
}

#[test]
fn quick_fixes_alone_lead_to_figures() {
    let project = project();
    let mut session = Builder::new(project.command()).start();
    let uri = session.open_file(&project.path("kernels/blas/k.opencl"));
    let (mut text, mut last) = (KERNEL.to_owned(), Value::Null);
    for fix in [
        "Look for config/limits.h in ../../include",
        "OpenCL C 2.0",
        "Join common.opencl, a.opencl",
        "Define T, TILE",
    ] {
        let first = session.diagnostics_when(&uri, |all| {
            all.first().is_some_and(|it| it["message"] != last)
        })[0]
            .clone();
        last = first["message"].clone();
        let request = json!({"textDocument": {"uri": uri}, "range": first["range"], "context": {"diagnostics": []}});
        let action = session.request("textDocument/codeAction", request)[0].clone();
        assert_has(action["title"].as_str().unwrap(), fix);
        assert_eq!(action["kind"], "quickfix");
        let edits = action["edit"].to_string();
        let comment = edits
            .split("// ")
            .nth(1)
            .unwrap()
            .split(['"', '\\'])
            .next()
            .unwrap();
        assert_has(last.as_str().unwrap(), comment);
        text = text.replacen("R\"(", &format!("// {comment}\nR\"("), 1);
        session.set_text(&uri, &text);
    }
    session.hints_when(&uri, |hints| {
        hints.values().any(|it| it.contains("LDS 192"))
    });
}

#[test]
fn preludes_on_the_command_line_are_a_list() {
    let preludes = "preludes=kernels/common.opencl,kernels/blas/a.opencl";
    let flags = [
        "--set",
        preludes,
        "-Iinclude",
        "-DT=float",
        "-DTILE=4",
        "--set",
        "opencl-version=3.0",
    ];
    let report = project().analyze("kernels/blas/k.opencl", &flags);
    assert_eq!(kernel(&report, "k")["lds_bytes"], 32);
}

#[test]
fn the_cause_comes_first_and_its_consequences_are_left_out() {
    let uses = "p[0] = WIDTH;\n".repeat(200);
    let report = analyze_text(
        "k.cl",
        format!("kernel void k(global T *q, global int *p) {{\n{uses}}}\n"),
        &[],
    );
    assert_eq!(column(&report["diagnostics"], "line"), json!([1]));
    assert_has(message(&report, "compiler"), "-DT=float -DWIDTH=1");
}

#[test]
fn kernels_that_a_condition_leaves_out_name_its_macro() {
    let text = "\n#if defined(WITH_GEMM)\nkernel void k(global int *p) { *p = 1; }\n#endif\n";
    let report = analyze_text("k.cl", text, &[]);
    assert_eq!(column(&report["diagnostics"], "line"), json!([2]));
    assert_has(message(&report, "compiler"), "kernel-lens: -DWITH_GEMM=1");
}

#[test]
fn the_host_code_tells_preludes_and_macros_apart_from_slips() {
    let project = Project::default();
    project.write("CMakeLists.txt", "");
    project.write("k/a_ops.cl", "int op(int a, int b) { return a; }\n");
    project.write(
        "k/ops.cl",
        "#ifdef ADD\nint op(int a) { return a + 1; }\n#endif\n",
    );
    project.write(
        "host.py",
        "source = read('k/ops.cl') + read('k/sum.cl')\noptions = '-Dstart=3'\n",
    );
    let mut text = "kernel void k(global int *p) { *p = op(start); }\n".to_owned();
    for settings in ["preludes=ops.cl", "-DADD=1", "-Dstart=3"] {
        project.write("k/sum.cl", &text);
        let report = project.analyze("k/sum.cl", &[]);
        assert_has(
            message(&report, "compiler"),
            &format!("`kernel-lens: {settings}`"),
        );
        text += &format!("// kernel-lens: {settings}\n");
    }
    project.write("k/sum.cl", text.replace("(start)", "(strat)"));
    let report = project.analyze("k/sum.cl", &[]);
    assert!(!message(&report, "compiler").contains("kernel-lens:"));
}

#[test]
fn code_that_needs_a_newer_cpp_says_which() {
    let text = "template <class T> concept small = sizeof(T) < 8;\n\
        __global__ void k(int *p) { *p = small<int>; }\n";
    let report = analyze_text("k.hip", text, &[]);
    assert_has(
        message(&report, "compiler"),
        "`kernel-lens: flags=-std=c++20`",
    );
    let report = analyze_text(
        "k.hip",
        format!("// kernel-lens: flags=-std=c++20\n{text}"),
        &[],
    );
    assert_eq!(kernel(&report, "k")["scratch_bytes"], 0);
}

#[test]
fn variables_of_an_unknown_type_are_not_taken_for_macros() {
    let text = "kernel void k(global int *p) {\n  T R = 1;\n\
        switch (*p) { case FIRST: *p = R; case SECOND: *p += 2; }\n}\n";
    let report = analyze_text("k.cl", text, &[]);
    let fix = "`kernel-lens: -DT=float -DFIRST=1 -DSECOND=2`";
    assert_has(message(&report, "compiler"), fix);
}

#[test]
fn an_unknown_attribute_is_defined_as_nothing() {
    let text = "WIDE_GROUPS\nkernel void k(global int *p) { *p = 1; }\n";
    let report = analyze_text("k.cl", text, &[]);
    assert_has(
        message(&report, "compiler"),
        "`kernel-lens: -DWIDE_GROUPS=`",
    );
    let report = analyze_text(
        "k.cl",
        format!("// kernel-lens: -DWIDE_GROUPS=\n{text}"),
        &[],
    );
    assert_eq!(kernel(&report, "k")["scratch_bytes"], 0);
}
