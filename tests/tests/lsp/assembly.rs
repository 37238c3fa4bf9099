//! The features on assembly, and what holds for any document: positions and settings.

use kernel_lens_tests::lsp::{self, document, place, span};

use super::*;

/// Sends the edits of an action back, as an editor does when it applies them.
fn apply(session: &mut Session, uri: &str, edit: &Value) {
    let mut edits = edit["changes"][uri].as_array().unwrap().clone();
    edits.sort_by_key(|edit| edit["range"]["start"]["line"].as_u64());
    let change = |edit: &Value| json!({ "range": edit["range"], "text": edit["newText"] });
    session.change(uri, edits.iter().rev().map(change).collect());
}

#[test]
fn hints_and_hovers_follow_the_unsaved_text() {
    let project = Project::default();
    let (mut session, uri) = with_file(&project, "chain.s", CHAIN);
    let hints = session.hints(&uri);
    assert_eq!(hints[&1], "3.0 cy/iter, latency via rax (skylake)");
    assert_eq!(hints[&2], "1.0 cy  lat 3  carried");

    session.edit(&uri, (3, 0), (3, 0), "\timulq %rdx, %rax\n");
    assert!(has(&session.hints(&uri), 1, "6.0 cy/iter"));
    assert_eq!(
        Vec::from_iter(session.hints_in(&uri, 2..4).into_keys()),
        [2, 3]
    );
    let hover = session.hover(&uri, 1, 0).unwrap();
    for part in [
        "6.0 cycles per iteration",
        "total",
        "Carried chain",
        "Critical path",
    ] {
        assert!(hover.contains(part), "{hover}");
    }
    assert!(session.hover(&uri, 2, 3).unwrap().contains("p1"));
    assert_eq!(session.hover(&uri, 0, 0), None);
    assert!(session.shut_down().success());
}

#[test]
fn pointing_at_a_hint_shows_the_hover() {
    let project = Project::default();
    let resolved = "textDocument.inlayHint.resolveSupport.properties";
    let mut session = builder(&project)
        .capability(resolved, json!(["tooltip"]))
        .start();
    let uri = session.open_file(&project.write("chain.s", CHAIN));
    let hints = session.request("textDocument/inlayHint", span(&uri, (1, 0), (1, 9)));
    let hint = session.request("inlayHint/resolve", hints[0].clone());
    assert_eq!(hint["tooltip"]["value"], session.hover(&uri, 1, 0).unwrap());
}

#[test]
fn diagnostics_come_and_go_with_edits() {
    let project = Project::default();
    let shuffles = (1..=8).map(|n| format!("\tvpshufb %ymm0, %ymm15, %ymm{n}\n"));
    let text = format!(
        ".L1:\n{}\tdecq %rdi\n\tjne .L1\n",
        String::from_iter(shuffles)
    );
    let (mut session, uri) = with_file(&project, "shuffle.s", &text);
    assert_eq!(
        session.hints(&uri)[&0],
        "8.0 cy/iter, shuffles (p5) (skylake)"
    );
    let pressure = diagnostic(&mut session, &uri, "port-pressure");
    assert!(contains(&pressure["message"], "p5"), "{pressure}");

    session.edit(&uri, (1, 0), (9, 0), "\tfrobnicate %rax\n");
    let unknown = diagnostic(&mut session, &uri, "unknown-instruction");
    assert_eq!(
        unknown["range"]["start"],
        json!({ "line": 1, "character": 1 })
    );

    session.close(&uri);
    session.diagnostics_when(&uri, <[_]>::is_empty);
}

#[test]
fn a_marker_action_is_applied_and_undone() {
    let project = Project::default();
    let (mut session, uri) = with_file(&project, "chain.s", CHAIN);
    let titled = |actions: &[Value], text: &str| {
        let found = actions.iter().find(|it| contains(&it["title"], text));
        found.unwrap_or_else(|| panic!("no {text} in {actions:?}"))["edit"].clone()
    };
    let before = session.hints(&uri);
    let actions = session.actions(&uri, (2, 0), (2, 0));
    let edits = actions.iter().filter(|it| it["edit"].is_object());
    assert_eq!(edits.count(), 3);
    titled(&actions, "ebx");
    apply(&mut session, &uri, &titled(&actions, "OSACA"));
    assert!(has(&session.hints(&uri), 2, "3.0 cy/iter"));

    let actions = session.actions(&uri, (3, 0), (3, 0));
    apply(&mut session, &uri, &titled(&actions, "Remove"));
    assert_eq!(session.hints(&uri), before);

    let mut removal = span(&uri, (2, 0), (2, 0));
    removal["style"] = "none".into();
    let id = session.send_request("kernelLens/markers", removal);
    assert_eq!(
        session.response(id)["error"]["message"],
        "This file has no markers."
    );
}

#[test]
fn symbols_and_the_report_hold_the_figures() {
    let project = Project::default();
    let (mut session, uri) = with_file(&project, "chain.s", CHAIN);
    let function = &session.request("textDocument/documentSymbol", document(&uri))[0];
    assert_eq!(function["name"], "chain");
    assert_eq!(function["children"][0]["name"], ".L1");
    assert!(contains(&function["children"][0]["detail"], "3.0 cy/iter"));

    let report = &session.request("kernelLens/report", place(&uri, 0, 0))["loop"];
    let expected = json!({ "name": "latency via rax", "cycles": 3.0, "limits": true });
    assert_eq!(report["bounds"][0], expected);
    assert_eq!(report["table"]["rows"][0]["text"], "imulq %rcx, %rax");

    let mut plain = builder(&project)
        .capability("textDocument", json!({}))
        .start();
    plain.open(&uri, CHAIN);
    let symbols = plain.request("textDocument/documentSymbol", document(&uri));
    assert!(
        contains(&symbols[1]["name"], ".L1: 3.0 cy/iter"),
        "{symbols}"
    );
}

#[test]
fn columns_are_in_the_negotiated_encoding() {
    let project = Project::default();
    let text = "\u{feff}/* é😀 */ addq %rcx, %rax\r\n";
    for (encoding, start) in [("utf-8", 16), ("utf-16", 11), ("utf-32", 10)] {
        let offer = json!([encoding, "utf-16"]);
        let mut session = builder(&project)
            .capability("general.positionEncodings", offer)
            .start();
        assert_eq!(session.capabilities["positionEncoding"], encoding);
        let uri = lsp::uri(&project.path("wide.s"));
        session.open(&uri, text);
        session.edit(&uri, (0, start), (0, start + 3), "imul");
        let hint = &session.request("textDocument/inlayHint", span(&uri, (0, 0), (1, 0)))[0];
        assert!(contains(&hint["label"], "lat 3"), "{encoding}: {hint}");
        assert_eq!(hint["position"]["character"], start + 16);
    }
}

#[test]
fn settings_apply_without_a_restart() {
    let project = Project::default();
    let (mut session, uri) = with_file(&project, "chain.s", CHAIN);
    fresh_hint(&mut session, &uri, 1, "skylake");
    let targets = session.request("kernelLens/targets", document(&uri));
    assert_eq!(
        (&targets["setting"], &targets["pinned"]),
        (&json!("cpu"), &json!(false))
    );
    let choices = targets["choices"].to_string();
    assert!(choices.contains("znver3") && !choices.contains("neoverse"));

    let pushed = json!({ "settings": { "kernelLens": { "cpu": "znver3" } } });
    session.notify("workspace/didChangeConfiguration", pushed);
    fresh_hint(&mut session, &uri, 1, "znver3");

    session.settings = json!({ "cpu": "haswell" });
    session.notify(
        "workspace/didChangeConfiguration",
        json!({ "settings": null }),
    );
    fresh_hint(&mut session, &uri, 1, "haswell");

    let config = lsp::uri(&project.write("kernel-lens.toml", "cpu = 'znver2'"));
    let changes = json!({ "changes": [{ "uri": config, "type": 1 }] });
    session.notify("workspace/didChangeWatchedFiles", changes);
    fresh_hint(&mut session, &uri, 1, "znver2");
    assert_eq!(
        session.request("kernelLens/targets", document(&uri))["pinned"],
        true
    );

    project.write("kernel-lens.toml", "cpu = 'znver4'\ncpus = 1");
    session.save(&config);
    fresh_hint(&mut session, &uri, 1, "znver4");
    diagnostic(&mut session, &uri, "config");
}

#[test]
fn lisp_and_headers_are_left_alone() {
    let project = Project::default();
    for (name, text) in [
        ("real.cl", ";;; A package.\n(defun square (x) (* x x))\n"),
        (
            "common.h",
            "inline float twice(float x) { return x * SCALE; }\n",
        ),
        ("main.cpp", "int main() { return 0; }\n"),
        ("kernel-lens.toml", "cpu = 'znver3'\n"),
    ] {
        let (mut session, uri) = with_file(&project, name, text);
        assert_eq!(
            session.diagnostics_when(&uri, |_| true),
            [] as [Value; 0],
            "{name}"
        );
        assert_eq!(session.hints(&uri), Hints::new(), "{name}");
    }
}
