//! What is in view: headlines, quick fixes, and figures that follow the truth.

use kernel_lens_tests::fixture;
use kernel_lens_tests::lsp::{self, document, place, span};

use super::*;

fn quick_fixes(session: &mut Session, uri: &str, line: u32) -> Vec<Value> {
    let mut actions = session.actions(uri, (line, 0), (line, 0));
    actions.retain(|action| action["kind"] == "quickfix");
    actions
}

#[test]
fn a_quick_fix_gives_the_cycles_that_it_promises() {
    let project = Project::default();
    let text = ".L1:\tcvtsi2sd %rdi, %xmm0\n\tsqrtsd %xmm0, %xmm0\n\tmovsd %xmm0, (%rsi)\n\
                \tdecq %rdi\n\tjne .L1\n";
    let (mut session, uri) = with_file(&project, "root.s", &format!("{text}\tret\n"));
    let fix = quick_fixes(&mut session, &uri, 1).remove(0);
    let edit = &fix["edit"]["changes"][&uri][0];
    assert_eq!(edit["newText"], "xorps %xmm0, %xmm0\n    \t");
    let change = json!({ "range": edit["range"], "text": edit["newText"] });
    session.change(&uri, json!([change]));
    let hint = session.hints(&uri)[&0].clone();
    let cycles = hint.split(' ').next().unwrap();
    let title = format!("Zero xmm0 first ({cycles} cycles per iteration)");
    assert_eq!(fix["title"], title);
    assert!(quick_fixes(&mut session, &uri, 1).is_empty());

    // The edit would clear lanes that are stored after the loop, or change a macro's other uses.
    let in_macro = text.replace(".L1:\tcvtsi2sd %rdi, %xmm0", ".L1:\tCONVERT");
    for text in [
        format!("{text}\tmovupd %xmm0, (%rdx)\n\tret\n"),
        format!(".macro CONVERT\ncvtsi2sd %rdi, %xmm0\n.endm\n{in_macro}"),
    ] {
        session.set_text(&uri, &text);
        assert!(quick_fixes(&mut session, &uri, 4).is_empty(), "{text}");
    }
}

#[test]
fn lines_outside_loops_are_quiet_unless_a_setting_asks() {
    let project = Project::default();
    let (mut session, uri) = with_file(&project, "chain.s", CHAIN);
    assert_eq!(
        Vec::from_iter(session.hints(&uri).into_keys()),
        [1, 2, 3, 4]
    );
    session.set_text(
        &uri,
        &format!("{CHAIN}# kernel-lens: hints.outside-loops=true\n"),
    );
    assert!(has(&session.hints(&uri), 5, " cy"));
}

#[test]
fn a_spill_leads_the_hint_the_hover_and_the_panel() {
    let project = Project::default();
    let text = std::fs::read_to_string(fixture("kernels/spill.cl")).unwrap();
    let (mut session, uri) = with_file(&project, "spill.cl", &text);
    assert!(fresh_hint(&mut session, &uri, 7, "VGPR").starts_with("spills "));
    let hints = session.request("textDocument/inlayHint", span(&uri, (7, 0), (7, 99)));
    assert_eq!(hints[0]["position"]["character"], "void spill".len());

    let budget = "a group of 1,024 allows 128 VGPRs, and one of 512 would allow 256";
    let hover = session.hover(&uri, 7, 6).unwrap();
    let lead = hover.split("\n\n").nth(1).unwrap();
    assert!(
        lead.starts_with("**Spills ") && lead.contains(budget),
        "{hover}"
    );
    let panel = &session.request("kernelLens/report", place(&uri, 7, 6))["kernels"][0];
    assert!(contains(&panel["notes"][0], budget), "{panel}");
    assert!(!(hover + &panel.to_string()).contains("fewer VGPRs"));
}

#[test]
fn of_many_instantiations_one_that_spills_leads() {
    let project = Project::default();
    let uses =
        [1, 2, 3, 4, 5, 160].map(|it| format!("template __global__ void k<{it}>(float *);\n"));
    let text = "#include <hip/hip_runtime.h>\n\
                template <int N> __global__ void k(float *p) {\n\
                float v[N];\n\
                _Pragma(\"unroll\") for (int i = 0; i < N; i++) v[i] = p[threadIdx.x + 64 * i];\n\
                __syncthreads();\n\
                _Pragma(\"unroll\") for (int i = 0; i < N; i++) p[threadIdx.x + 64 * i] = v[N - 1 - i];\n\
                }\n";
    let (mut session, uri) = with_file(&project, "k.hip", &(text.to_owned() + &uses.concat()));
    session.hints_when(&uri, |hints| hints.contains_key(&1));
    let hints = session.request("textDocument/inlayHint", span(&uri, (1, 0), (1, 99)));
    let labels = Vec::from_iter(hints.as_array().unwrap().iter().map(|it| &it["label"]));
    assert!(contains(labels[0], "<160>: spills "), "{hints}");
    assert_eq!(labels[4], "2 more in the outline");
}

#[test]
fn a_large_inlined_function_shows_its_own_lines() {
    let project = Project::default();
    let text = "static float series(float x) {\n\
                float y = 1;\n\
                for (int i = 0; i < 24; i++) y = y * y * x + i;\n\
                return y;\n\
                }\n\
                kernel void k(global float *p) {\n\
                p[get_global_id(0)] = series(p[get_global_id(0)]);\n\
                }\n";
    let (mut session, uri) = with_file(&project, "k.cl", text);
    fresh_hint(&mut session, &uri, 2, " inst in k");
    let of_call = session.hover(&uri, 6, 0).unwrap();
    assert!(
        of_call.contains("3     for (int i = 0; i < 24;"),
        "{of_call}"
    );
    assert!(session.hover(&uri, 2, 0).unwrap().contains("v_fma"));
}

#[test]
fn the_outline_of_a_file_that_was_just_opened_has_its_kernels() {
    let project = Project::default();
    let (mut session, uri) = with_file(&project, "tile.cl", TILE);
    // On a loaded machine the compile can outlast the wait, and then the answer is empty.
    let outline = lsp::eventually("the outline has the kernel", || {
        let outline = session.request("textDocument/documentSymbol", document(&uri));
        Some(outline).filter(|outline| outline[0].is_object())
    });
    assert!(outline.to_string().contains("LDS 256"), "{outline}");
}

#[test]
fn a_file_that_is_loaded_again_shows_no_change_since_the_last_save() {
    let project = Project::default();
    let (mut session, uri) = with_file(&project, "tile.cl", TILE);
    fresh_hint(&mut session, &uri, 1, "LDS 256");
    session.set_text(&uri, &TILE.replace("64", "32"));
    fresh_hint(&mut session, &uri, 1, "LDS 128 -128");
    let changed = TILE.replace("64", "128");
    project.write("tile.cl", &changed);
    session.set_text(&uri, &changed);
    fresh_hint(&mut session, &uri, 1, "LDS 512 scratch");
}

#[test]
fn a_picked_gpu_goes_first_for_its_own_language_only() {
    let project = Project::default();
    let settings = json!({"gpu": ["gfx90a", "sm_80"], "pickedGpus": {"cuda": ["sm_90"]}});
    let mut session = Builder::new(project.command()).settings(settings).start();
    let mut targets = |name: &str, text: &str| {
        let uri = session.open_file(&project.write(name, text));
        session.request("kernelLens/targets", document(&uri))["current"].clone()
    };
    assert_eq!(targets("a.cu", ""), json!(["sm_90", "sm_80"]));
    assert_eq!(targets("a.cl", ""), json!(["gfx90a", "sm_80"]));
    assert_eq!(
        targets("b.cu", "// kernel-lens: gpu=sm_75\n"),
        json!(["sm_75"])
    );
}

#[test]
fn a_bad_key_is_marked_in_its_config_file_until_it_is_mended() {
    let project = Project::default();
    let config = lsp::uri(&project.write("kernel-lens.toml", "cpu = \"znver3\"\ngpus = 1\n"));
    let (mut session, uri) = with_file(&project, "chain.s", CHAIN);
    let mark = diagnostic(&mut session, &config, "config");
    assert_eq!(mark["range"]["start"]["line"], 1);
    assert!(contains(&mark["message"], "`gpus`"), "{mark}");
    project.write("kernel-lens.toml", "cpu = \"znver3\"\n");
    session.save(&uri);
    session.diagnostics_when(&config, <[_]>::is_empty);
}

#[test]
fn a_wrong_clang_gets_one_message_that_names_its_setting() {
    for wrong in ["/usr/bin/gcc", "/nonexistent/clang"] {
        let project = Project::default();
        let mut session = builder(&project)
            .capability("experimental.kernelLens", json!(true))
            .initialization_options(json!({"tools": {"clang": wrong}}))
            .start();
        let uri = session.open_file(&project.write("tile.cl", TILE));
        let names_tool = |message: &Value| message["params"]["wrongTool"].is_object();
        let status = &session.message_when("the status names the tool", names_tool)["params"];
        assert_eq!(status["wrongTool"]["setting"], "tools.clang");
        assert!(status["missingToolchain"].is_null());
        let all = session.diagnostics_when(&uri, |all| !all.is_empty());
        assert!(
            all.len() == 1 && contains(&all[0]["message"], wrong),
            "{all:?}"
        );
    }
}
