//! Hints, hovers and actions for kernels.

use kernel_lens_tests::lsp::{Builder, Hints, Session};

use super::*;

fn open(project: &Project, name: &str, text: &str, gpus: &[&str]) -> (Session, String) {
    let mut session = Builder::new(project.command())
        .initialization_options(json!({"gpu": gpus}))
        .start();
    let uri = session.open_file(&project.write(name, text));
    (session, uri)
}

/// The text after an action whose edit inserts at one place.
fn applied(text: &str, action: &Value) -> String {
    let changes = action["edit"]["changes"]
        .as_object()
        .expect("plain changes");
    let edit = &changes.values().next().unwrap()[0];
    let place = |key| edit["range"]["start"][key].as_u64().unwrap() as usize;
    let line_start: usize = text
        .split_inclusive('\n')
        .take(place("line"))
        .map(str::len)
        .sum();
    let mut text = text.to_owned();
    text.insert_str(
        line_start + place("character"),
        edit["newText"].as_str().unwrap(),
    );
    text
}

#[test]
fn hints_and_hovers_tell_the_kernel_and_each_line() {
    let project = Project::default();
    let (mut session, uri) = open(
        &project,
        "gemm.cl",
        &sample("gemm.cl"),
        &["gfx90a", "gfx1030"],
    );
    let has_peak = |hints: &Hints| hints.values().any(|label| label.ends_with("peak"));
    let hints = session.hints_when(&uri, has_peak);
    let matches = |line, pattern| regex::Regex::new(pattern).unwrap().is_match(&hints[&line]);
    assert!(
        matches(4, r"^VGPR \d+ SGPR \d+ LDS 2K scratch 0 occ \d/8$"),
        "{hints:?}"
    );
    assert!(matches(16, r"^\d+ inst, \d+ live VGPR, peak$"), "{hints:?}");

    let both = || {
        session
            .hover(&uri, 4, 6)
            .filter(|text| text.contains("gfx1030"))
    };
    let hover = kernel_lens_tests::lsp::eventually("both targets are in the hover", both);
    for part in [
        "gfx90a",
        "AGPRs",
        "VGPR spills",
        "wave size",
        "code size",
        "clang ",
        "per SIMD",
    ] {
        assert_has(&hover, part);
    }
    let hover = session.hover(&uri, 16, 14).unwrap();
    for part in [
        " vector, ",
        " LDS, ",
        " wait",
        "ds_read",
        "the kernel's peak",
    ] {
        assert_has(&hover, part);
    }
}

#[test]
fn a_figure_that_is_less_than_exact_says_so_in_its_hint() {
    let project = Project::default();
    let (mut session, uri) = open(&project, "k.cl", &sample("traps.cl"), &["gfx90a"]);
    let hints = session.hints_when(&uri, |hints| !hints.is_empty());
    assert_has(&hints[&0], "occ ≤8/8");
    assert_eq!(hints[&6], "no figures: missing is undefined");
    assert_has(&hints[&8], "scratch ≥");
    assert_has(&session.hover(&uri, 6, 16).unwrap(), "`missing`");
    let (mut session, uri) = open(&project, "k.cu", &sample("saxpy.cu"), &["sm_80"]);
    session.hints_when(&uri, |hints| {
        hints.values().any(|hint| hint.starts_with("~ REG"))
    });
}

#[test]
fn each_action_applies_once_and_the_result_compiles() {
    let project = Project::default();
    let mut text = "kernel void k(global float4 *p) {\r\n\
                    \tfor (int i = 0; i < 4; i++)\r\n\t\tp[get_global_id(1)] += p[i];\r\n}\r\n"
        .to_owned();
    let (mut session, uri) = open(&project, "k.cl", &text, &["gfx90a"]);
    let mut titles = Vec::new();
    while let Some(action) = session
        .actions(&uri, (1, 1), (1, 1))
        .first()
        .filter(|_| titles.len() < 9)
    {
        titles.push(action["title"].as_str().unwrap().to_owned());
        text = applied(&text, action);
        session.set_text(&uri, &text);
    }
    let expected = [
        "Add #pragma unroll to this loop",
        "Add reqd_work_group_size(16, 16, 1) to k",
        "Add work_group_size_hint(16, 16, 1) to k",
        "Add vec_type_hint(float4) to k",
    ];
    assert_eq!(titles, expected);
    assert_has(&text, "{\r\n\t#pragma unroll\r\n\tfor");
    assert!(session.actions(&uri, (2, 1), (2, 1)).is_empty());
    let report = analyze_text("k.cl", text, &[]);
    assert_eq!(
        (&report["diagnostics"], list(&report["kernels"]).len()),
        (&json!([]), 1)
    );
}

#[test]
fn no_edit_breaks_code_that_macros_have_a_hand_in() {
    let each = "for (int i = 0; i < 4; i++) x[i] += 1;";
    let text = format!(
        "#define KEEP _Pragma(\"nounroll\")\n#define TWICE(body) body body\n\
         #define SIZE __attribute__((amdgpu_flat_work_group_size(64, 64)))\n\
         kernel SIZE void k(global int *x) {{\nTWICE(\n{each}\n)\nKEEP\n{each}\n{each}\n}}\n"
    );
    let project = Project::default();
    let (mut session, uri) = open(&project, "k.cl", &text, &["gfx90a"]);
    let mut unrolled = Vec::new();
    for line in [5, 8, 9] {
        for action in session.actions(&uri, (line, 0), (line, 0)) {
            let edited = applied(&text, &action);
            unrolled.extend(edited.contains("#pragma unroll").then_some(line));
            assert_eq!(analyze_text("k.cl", edited, &[])["diagnostics"], json!([]));
        }
    }
    assert_eq!(unrolled, [9]);
}

#[test]
fn a_change_counts_from_the_same_overload() {
    let text = |size: u32| {
        let body = "t[threadIdx.x] = *p; __syncthreads(); *p = t[1]; }";
        format!(
            "__global__ void k(int *p) {{ __shared__ int t[{size}]; {body}\n\
             __global__ void k(float *p) {{ __shared__ float t[100]; {body}\n"
        )
    };
    let project = Project::default();
    let (mut session, uri) = open(&project, "k.cu", &text(10), &["sm_80"]);
    session.hints_when(&uri, |hints| !hints.is_empty());
    session.set_text(&uri, &text(20));
    let has_change = |hints: &Hints| {
        hints
            .get(&0)
            .is_some_and(|label| label.contains("SMEM 80 +40"))
    };
    assert_has(&session.hints_when(&uri, has_change)[&1], "SMEM 400 stack");
}
