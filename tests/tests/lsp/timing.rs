//! "Time this loop", and models that change under a running server.

use super::*;

#[test]
fn a_timing_is_shown_until_its_loop_is_edited() {
    let project = Project::default();
    let (mut session, uri) = with_file(&project, "chain.s", CHAIN);
    let actions = session.actions(&uri, (2, 0), (2, 0));
    let action = actions
        .iter()
        .find(|it| it["title"] == "Time this loop")
        .unwrap();
    // A busy machine may refuse a timing several times in a row.
    let mut answers =
        (0..20).map(|_| session.request("workspace/executeCommand", action["command"].clone()));
    assert!(answers.any(|it| contains(&it, "Measured on this CPU")));
    session.hints_when(&uri, |hints| has(hints, 1, ", measured "));

    session.edit(&uri, (0, 0), (0, 0), "\n");
    assert!(has(&session.hints(&uri), 2, ", measured "));
    session.edit(&uri, (3, 0), (3, 0), "\tnop\n");
    assert_eq!(
        session.hints(&uri)[&2],
        "3.0 cy/iter, latency via rax (skylake)"
    );
}

#[test]
fn a_running_server_takes_up_a_new_model_file() {
    let project = Project::default();
    let (mut session, uri) = with_file(&project, "chain.s", CHAIN);
    assert!(has(&session.hints(&uri), 1, "3.0 cy/iter"));
    let model = "kernel-lens model 1\ncores skylake\nimul r64,r64 : latency=7\n";
    project.write(".config/kernel-lens/models/mine.model", model);
    session.hints_when(&uri, |hints| has(hints, 1, "7.0 cy/iter"));
}

#[test]
fn a_source_loop_shows_the_timing_of_its_machine_loop() {
    let project = Project::default();
    let text = "void *walk(void **p, long n) {\n  while (n--) p = *p;\n  return p;\n}\n";
    let (mut session, uri) = with_file(&project, "walk.c", text);
    fresh_hint(&mut session, &uri, 1, "cy/");
    let command =
        json!({"command": "kernel-lens.timeLoop", "arguments": [{"uri": uri, "line": 1}]});
    let mut answers = (0..20).map(|_| session.request("workspace/executeCommand", command.clone()));
    assert!(answers.any(|it| contains(&it, "per iteration of the main loop")));
    session.hints_when(&uri, |hints| has(hints, 1, ", measured "));
}
