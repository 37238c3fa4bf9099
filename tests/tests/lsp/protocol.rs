//! What the protocol's specification demands, and what it lets an editor leave out.

use std::process::{Command, Stdio};

use kernel_lens_tests::lsp::{self, document, place, span};

use super::*;

fn error_code(session: &mut Session, method: &str, parameters: Value) -> Value {
    let id = session.send_request(method, parameters);
    session.response(id)["error"]["code"].take()
}

/// An editor that offers nothing for documents.
fn bare(project: &Project) -> Builder {
    builder(project).capability("textDocument", json!({}))
}

#[test]
fn every_request_gets_the_reply_of_its_phase() {
    let project = Project::default();
    let mut session = builder(&project).spawn();
    let methods = ["$/foo", "no/such", "kernelLens/isa"];
    for method in methods.iter().chain(&["shutdown"]) {
        assert_eq!(error_code(&mut session, method, json!({})), -32002);
    }
    session.request("initialize", json!({ "capabilities": {} }));
    session.notify("$/foo", json!({}));
    for (method, code) in methods.iter().zip([-32601, -32601, -32602]) {
        assert_eq!(error_code(&mut session, method, json!({})), code);
    }
    session.request("shutdown", json!({}));
    for method in methods.iter().chain(&["shutdown"]) {
        assert_eq!(error_code(&mut session, method, json!({})), -32600);
    }
    session.notify("exit", json!({}));
    assert!(session.exit_status().success());
}

#[test]
fn no_parameters_may_be_written_in_any_way() {
    let project = Project::default();
    for nothing in [json!(null), json!({}), json!([])] {
        let mut session = builder(&project).spawn();
        let capabilities = json!({ "workspace": { "configuration": true } });
        session.request("initialize", json!({ "capabilities": capabilities }));
        for method in ["initialized", "workspace/didChangeConfiguration"] {
            session.notify(method, nothing.clone());
            let asks = |message: &Value| message["method"] == "workspace/configuration";
            session.message_when("the settings are asked for", asks);
        }
        session.request("shutdown", nothing.clone());
        session.notify("exit", nothing);
        assert!(session.exit_status().success());
    }
}

#[test]
fn hovers_come_in_the_first_known_format() {
    let project = Project::default();
    for (formats, kind) in [
        (json!(null), "plaintext"),
        (json!(["plaintext", "markdown"]), "plaintext"),
        (json!(["a later format", "markdown"]), "markdown"),
    ] {
        let mut session = builder(&project)
            .parameter("trace", json!("a later level"))
            .capability("textDocument.hover.contentFormat", formats)
            .capability(
                "textDocument.inlayHint.resolveSupport.properties",
                json!(["tooltip"]),
            )
            .start();
        let uri = session.open_file(&project.write("chain.s", CHAIN));
        let hover = session.request("textDocument/hover", place(&uri, 1, 0))["contents"].take();
        let hints = session.request("textDocument/inlayHint", span(&uri, (1, 0), (1, 9)));
        assert_eq!(
            session.request("inlayHint/resolve", hints[0].clone())["tooltip"],
            hover
        );
        assert_eq!(hover["kind"], kind);
        assert!(contains(&hover["value"], "imulq"), "{hover}");
        for markup in ["`", "**"] {
            assert_eq!(contains(&hover["value"], markup), kind == "markdown");
        }
    }
}

#[test]
fn an_editor_without_action_literals_gets_commands() {
    let project = Project::default();
    let path = project.write("tile.cl", TILE);
    let mut session = bare(&project)
        .capability("workspace.applyEdit", json!(true))
        .start();
    assert_eq!(session.capabilities["codeActionProvider"], true);
    let uri = session.open_file(&path);
    let command = session.actions(&uri, (1, 0), (1, 0)).remove(0);
    let offered = &session.capabilities["executeCommandProvider"]["commands"];
    assert!(offered.as_array().unwrap().contains(&command["command"]));
    session.request("workspace/executeCommand", command.clone());
    let asked = session.message_when("an edit comes", |it| it["method"] == "workspace/applyEdit");
    let edit = &asked["params"]["edit"]["changes"][&uri][0];
    assert!(contains(&edit["newText"], "reqd_work_group_size"));
    session.edit(&uri, (0, 0), (0, 0), "\n");
    assert_eq!(
        error_code(&mut session, "workspace/executeCommand", command),
        -32803
    );

    let mut cannot_edit = bare(&project).start();
    cannot_edit.open_file(&path);
    assert_eq!(cannot_edit.actions(&uri, (1, 0), (1, 0)), [] as [Value; 0]);
    assert_eq!(
        cannot_edit.actions(&uri, (0, 0), (0, 0))[0]["command"],
        "kernel-lens.sweep"
    );
}

#[test]
fn notes_and_symbol_kinds_follow_the_capabilities() {
    let project = Project::default();
    project.write("first.h", "/* é😀 */ int twice(int x) { return x; }\n");
    let path = project.write(
        "k.cl",
        "#include \"first.h\"\nint twice(int x) { return x; }\n",
    );
    let error = |mut session: Session| {
        let uri = session.open_file(&path);
        diagnostic(&mut session, &uri, "compiler")
    };
    let related = error(builder(&project).start())["relatedInformation"].take();
    let start = json!({ "line": 0, "character": 14 });
    let is_at_name = |note: &Value| note["location"]["range"]["start"] == start;
    assert!(
        related.as_array().unwrap().iter().any(is_at_name),
        "{related}"
    );
    let plain = error(bare(&project).start());
    assert!(plain["relatedInformation"].is_null());
    assert!(
        contains(&plain["message"], "first.h: previous definition"),
        "{plain}"
    );

    let mut session = bare(&project).start();
    let uri = session.open_file(&project.write("chain.s", CHAIN));
    let symbols = session.request("textDocument/documentSymbol", document(&uri));
    assert_eq!([&symbols[0]["kind"], &symbols[1]["kind"]], [12, 3]);
}

#[test]
fn relative_settings_follow_the_workspace_folders() {
    let project = Project::default();
    let folder = |name| json!([{ "uri": lsp::uri(&project.path(name)), "name": name }]);
    project.write("first/include/body.inc", "addq %rcx, %rax\n");
    project.write("later/include/body.inc", "imulq %rcx, %rax\n");
    let text = "f:\n.L1:\n.include \"body.inc\"\n\tdecq %rdi\n\tjne .L1\n";
    let mut session = builder(&project)
        .settings(json!({ "cpu": "skylake", "includes": ["include"] }))
        .parameter("workspaceFolders", folder("first"))
        .start();
    assert_eq!(
        session.capabilities["workspace"]["workspaceFolders"]["changeNotifications"],
        true
    );
    let uri = session.open_file(&project.write("later/src/f.s", text));
    fresh_hint(&mut session, &uri, 1, "1.0 cy/iter");
    for (event, cycles) in [
        (
            json!({ "added": folder("later"), "removed": [] }),
            "3.0 cy/iter",
        ),
        (
            json!({ "added": [], "removed": folder("later") }),
            "1.0 cy/iter",
        ),
    ] {
        session.notify(
            "workspace/didChangeWorkspaceFolders",
            json!({ "event": event }),
        );
        fresh_hint(&mut session, &uri, 1, cycles);
    }
}

#[test]
fn a_header_counts_under_any_of_its_names() {
    let project = Project::default();
    let real = project.write("body.inc", "addq %rcx, %rax\n");
    std::os::unix::fs::symlink(&real, project.path("link.inc")).unwrap();
    let link = lsp::uri(&project.path("link.inc"));
    let text = "f:\n.L1:\n.include \"body.inc\"\n\tdecq %rdi\n\tjne .L1\n";
    let (mut session, uri) = with_file(&project, "f.s", text);
    fresh_hint(&mut session, &uri, 1, "1.0 cy/iter");
    session.open(&link, "imulq %rcx, %rax\n");
    fresh_hint(&mut session, &uri, 1, "3.0 cy/iter");
    session.close(&link);
    fresh_hint(&mut session, &uri, 1, "1.0 cy/iter");
    project.write("body.inc", "imulq %rcx, %rax\n".repeat(2));
    let changes = json!({ "changes": [{ "uri": link, "type": 2 }] });
    session.notify("workspace/didChangeWatchedFiles", changes);
    fresh_hint(&mut session, &uri, 1, "6.0 cy/iter");
}

#[test]
fn the_server_ends_with_the_editors_process() {
    let project = Project::default();
    let mut editor = Command::new("cat").stdin(Stdio::piped()).spawn().unwrap();
    let mut session = builder(&project)
        .parameter("processId", json!(editor.id()))
        .start();
    editor.wait().unwrap();
    assert_eq!(session.exit_status().code(), Some(1));
}

#[test]
fn a_log_that_nobody_reads_stalls_nothing() {
    let project = Project::default();
    let mut command = project.command();
    command.stderr(Stdio::piped());
    let mut session = Builder::new(command).start();
    (0..3000).for_each(|_| session.send_frame(b"malformed"));
    let uri = session.open_file(&project.write("chain.s", CHAIN));
    assert!(has(&session.hints(&uri), 1, "cy/iter"));
    assert!(session.shut_down().success());
}
