//! A profile's counts in the editor.

use kernel_lens_tests::lsp::{self, document, place};

use super::*;

/// The multiplication of `CHAIN` has 60%, its decrement 10%, and a line of another file 30%.
const PROFILE: &str =
    "events: Ir Dr\nfl=/ci/src/chain.s\nfn=chain\n3 6000 7\n4 1000\nfl=/ci/lib/other.s\n1 3000\n";

fn with_profile(project: &Project, profile: &str) -> (Session, String) {
    let path = project.write("src/chain.s", CHAIN);
    let settings = json!({ "cpu": "skylake", "profile": project.write("profile", profile) });
    let mut session = builder(project).settings(settings).start();
    let uri = session.open_file(&path);
    (session, uri)
}

#[test]
fn counts_follow_edits_and_are_marked_once_the_code_differs() {
    let project = Project::default();
    let (mut session, uri) = with_profile(&project, PROFILE);
    assert!(fresh_hint(&mut session, &uri, 2, "60%  ").contains("lat 3"));
    assert!(has(&session.hints(&uri), 1, "70% in loop  3.0 cy/iter"));
    let hover = session.hover(&uri, 2, 2).unwrap();
    for part in ["Throughput", "**60%** of `Ir`", "6,000", "Dr"] {
        assert!(hover.contains(part), "{hover}");
    }

    session.edit(&uri, (0, 0), (0, 0), "# A comment.\n\n");
    assert!(has(&session.hints(&uri), 4, "60%  "));
    session.edit(&uri, (4, 1), (4, 5), "add");
    let hints = session.hints(&uri);
    assert!(
        has(&hints, 4, "60% (stale)") && has(&hints, 5, "10% (stale)"),
        "{hints:?}"
    );
    session.edit(&uri, (4, 0), (5, 0), "");
    let hints = session.hints(&uri);
    assert!(
        has(&hints, 4, "10% (stale)") && !hints.values().any(|it| it.contains("60%")),
        "{hints:?}"
    );

    // A new recording is of the saved text, and is noticed with no word from the editor.
    let edited = format!("\n{CHAIN}");
    session.set_text(&uri, &edited);
    project.write("src/chain.s", edited);
    project.write("profile", "events: Ir\nfl=chain.s\n6 1\n");
    fresh_hint(&mut session, &uri, 5, "100%  ");
}

#[test]
fn the_hottest_lines_are_listed_across_files() {
    let project = Project::default();
    let other = lsp::uri(&project.write("lib/other.s", "pause\n"));
    let (mut session, uri) = with_profile(&project, PROFILE);
    session.edit(&uri, (0, 0), (0, 0), "\n");
    fresh_hint(&mut session, &uri, 3, "60%");
    let hottest = session.request("kernelLens/hottest", document(&uri));
    let row = |it: &Value| json!([it["uri"], it["line"], it["summary"], it["text"]]);
    let expected = json!([
        [uri, 3, "60%", "imulq %rcx, %rax"],
        [other, 0, "30%", "pause"],
        [uri, 4, "10%", "decq %rdi"]
    ]);
    assert_eq!(
        Value::from_iter(hottest.as_array().unwrap().iter().map(row)),
        expected
    );
}

#[test]
fn samples_are_shown_against_time() {
    let samples = "Sample_Timestamp,Instruction,Instruction_Comment\n\
                   0,s_waitcnt vmcnt(0),chain.s:3\n1,s_waitcnt vmcnt(0),chain.s:3\n1,s_nop,chain.s:4\n2,s_nop,chain.s:4\n";
    let project = Project::default();
    let (mut session, uri) = with_profile(&project, samples);
    fresh_hint(&mut session, &uri, 2, "50%, waits for memory");
    let rows = session.request("kernelLens/report", place(&uri, 0, 0))["profile"]["rows"].take();
    assert_eq!(
        json!([rows[0]["overTime"], rows[1]["overTime"]]),
        json!([[1.0, 0.5, 0.0], [0.0, 0.5, 1.0]])
    );
}

#[test]
fn a_bad_profile_costs_only_its_counts() {
    let project = Project::default();
    let (mut session, uri) = with_profile(&project, "something else");
    assert!(contains(
        &diagnostic(&mut session, &uri, "profile")["message"],
        "no known format"
    ));
    assert!(has(&session.hints(&uri), 1, "3.0 cy/iter"));
    let id = session.send_request("kernelLens/hottest", document(&uri));
    assert!(contains(
        &session.response(id)["error"]["message"],
        "no known format"
    ));
}
