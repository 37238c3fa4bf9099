//! What a faulty editor sends: the server goes on.

use kernel_lens_tests::lsp::{self, document, place, span};

use super::*;

#[test]
fn malformed_frames_cost_only_themselves() {
    let project = Project::default();
    let (mut session, uri) = with_file(&project, "chain.s", CHAIN);
    let expected = session.hints(&uri);
    let too_deep = "[".repeat(100_000);
    for (body, code) in [
        (&b"{not json"[..], -32700),
        (b"", -32700),
        (b"\xff\xfe\x00", -32700),
        (too_deep.as_bytes(), -32700),
        (b"[]", -32600),
        (b"42", -32600),
        (br#"{"jsonrpc":"1.0","id":"x","method":"shutdown"}"#, -32600),
        (br#"{"jsonrpc":"2.0","id":{},"method":"shutdown"}"#, -32600),
        (br#"{"jsonrpc":"2.0","id":"x","method":"no/such"}"#, -32601),
        (
            br#"{"jsonrpc":"2.0","id":"x","method":"textDocument/hover","params":7}"#,
            -32602,
        ),
    ] {
        session.send_frame(body);
        session.message_when("it is refused", |it| it["error"]["code"] == code);
        assert_eq!(session.hints(&uri), expected);
    }
    for bytes in [
        "garbage with no header",
        "Content-Type: text/plain\r\n\r\n{}",
        "Content-Length: -1\r\n\r\n{}",
        "Content-Length: 99999999999999999999\r\n\r\n{}",
        "Content-Length: 3\r\n\r\n{\"too\":\"long\"}",
        "Content-Length: 30\r\n\r\n{\"too\":\"short\"}",
    ] {
        session.send_bytes(bytes.as_bytes());
        assert_eq!(session.hints(&uri), expected, "{bytes}");
    }
}

#[test]
fn half_a_surrogate_pair_keeps_the_text_in_step() {
    let project = Project::default();
    let (mut session, uri) = with_file(&project, "chain.s", CHAIN);
    let mut change = span(&uri, (2, 0), (2, 0));
    change["textDocument"]["version"] = 2.into();
    change["contentChanges"] = json!([{ "range": change["range"], "text": "/*HALF*/" }]);
    let message = json!({ "jsonrpc": "2.0", "method": "textDocument/didChange", "params": change });
    session.send_frame(message.to_string().replace("HALF", r"\ud83d").as_bytes());
    session.edit(&uri, (2, 6), (2, 10), "add");
    assert!(has(&session.hints(&uri), 2, "lat 1"));
}

#[test]
fn odd_uris_work_and_come_back_as_they_were_sent() {
    let project = Project::default();
    let mut session = builder(&project).start();
    let folder = lsp::uri(&project.path(""));
    for uri in [
        "untitled:Untitled-1".to_owned(),
        "git:/a/chain.s?%7B%22ref%22%3A%22HEAD%22%7D".to_owned(),
        "no scheme at all".to_owned(),
        format!("{folder}a b/[é] 100%.s"),
        format!("{folder}%5bother%5d%20%E6%97%A5.s"),
        format!("{folder}c#/why?.s"),
    ] {
        session.open(&uri, &format!("{CHAIN}\tfrobnicate\n"));
        assert!(has(&session.hints(&uri), 1, "3.0 cy/iter"), "{uri}");
        diagnostic(&mut session, &uri, "unknown-instruction");
        let actions = session.actions(&uri, (2, 0), (2, 0));
        assert!(actions[0]["edit"]["changes"][&uri].is_array(), "{uri}");
    }
    let respelled = format!("{folder}a%20b/%5B%C3%A9%5D%20100%25.s");
    assert!(has(&session.hints(&respelled), 1, "3.0 cy/iter"));
}

#[test]
fn kernels_compile_under_odd_uris() {
    let project = Project::default();
    let mut session = builder(&project).start();
    let odd = lsp::uri(&project.path("not saved; yet/[é] 100%.cl"));
    for uri in ["untitled:Untitled-1", &odd] {
        session.open(uri, TILE);
        fresh_hint(&mut session, uri, 1, "LDS 256");
    }
}

#[test]
fn edits_out_of_range_land_at_the_nearest_place() {
    let project = Project::default();
    let (mut session, uri) = with_file(&project, "chain.s", CHAIN);
    session.edit(&uri, (2, 9999), (2, u32::MAX), "; imulq %rcx, %rax");
    assert!(has(&session.hints(&uri), 1, "6.0 cy/iter"));
    session.edit(&uri, (9999, 5), (8888, 0), "\timulq %rcx, %rdx\n");
    let hover = session.hover(&uri, 6, 2).unwrap();
    assert!(hover.contains("imulq %rcx, %rdx"), "{hover}");
    let negative = json!({ "line": -1, "character": -1 });
    let range = json!({ "start": negative, "end": negative });
    session.change(&uri, json!([{ "range": range, "text": "\n" }]));
    assert!(has(&session.hints(&uri), 2, "6.0 cy/iter"));

    assert_eq!(session.hover(&uri, u32::MAX, u32::MAX), None);
    assert_eq!(session.hints_in(&uri, 500..600), Hints::new());
    assert_eq!(session.actions(&uri, (900, 0), (800, 0)), [] as [Value; 0]);
}

#[test]
fn requests_for_closed_files_get_nothing() {
    let project = Project::default();
    let (mut session, uri) = with_file(&project, "chain.s", CHAIN);
    session.close(&uri);
    session.close(&uri);
    session.edit(&uri, (0, 0), (0, 0), "x");
    session.save(&uri);
    assert_eq!(session.hints(&uri), Hints::new());
    assert_eq!(session.hover(&uri, 2, 1), None);
    assert!(session.actions(&uri, (2, 0), (2, 0)).is_empty());
    assert!(
        session
            .request("textDocument/documentSymbol", document(&uri))
            .is_null()
    );
    let id = session.send_request("kernelLens/report", place(&uri, 0, 0));
    assert!(contains(
        &session.response(id)["error"]["message"],
        "not open"
    ));

    session.open(&uri, "");
    session.open(&uri, CHAIN);
    assert!(has(&session.hints(&uri), 1, "3.0 cy/iter"));
}

#[test]
fn an_editor_that_answers_nothing_is_served_and_can_exit() {
    let project = Project::default();
    let mut session = builder(&project).silent().start();
    let uri = session.open_file(&project.write("chain.s", CHAIN));
    assert!(has(&session.hints(&uri), 1, "cy/iter"));
    session.save(&uri);
    let is_refresh = |it: &Value| it["method"] == "workspace/inlayHint/refresh";
    session.message_when("a refresh is asked for", is_refresh);
    assert!(session.shut_down().success());

    let mut rude = builder(&project).start();
    rude.notify("exit", Value::Null);
    assert_eq!(rude.exit_status().code(), Some(1));
}
