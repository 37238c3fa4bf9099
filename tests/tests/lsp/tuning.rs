//! "Time this kernel" and "Tune" in an editor without our plugins. Those have tests of their own.

use super::*;

fn execute(session: &mut Session, command: &str, argument: Value) -> Value {
    let parameters = json!({"command": format!("kernel-lens.{command}"), "arguments": [argument]});
    let id = session.send_request("workspace/executeCommand", parameters);
    session.response(id)
}

/// The texts of the edit that the server asks for, each with its line.
fn requested_edit(session: &mut Session, uri: &str) -> Vec<(u64, String)> {
    let request = session.message_when("an edit comes", |it| it["method"] == "workspace/applyEdit");
    let edits = request["params"]["edit"]["changes"][uri]
        .as_array()
        .unwrap()
        .iter();
    let placed = |edit: &Value| {
        (
            edit["range"]["start"]["line"].as_u64().unwrap(),
            edit["newText"].as_str().unwrap().into(),
        )
    };
    edits.map(placed).collect()
}

#[test]
fn a_kernel_without_a_launch_gets_a_comment_with_which_it_runs() {
    let project = Project::default();
    let text = "#define SCALE 4\n__kernel void k(int n, __global int *x) { x[get_global_id(0)] *= SCALE; }\n";
    let (mut session, uri) = with_file(&project, "k.cl", text);
    fresh_hint(&mut session, &uri, 1, "VGPR");
    let actions = session.actions(&uri, (1, 0), (1, 0));
    let tune = actions
        .iter()
        .find(|action| action["title"] == "Tune")
        .unwrap();
    let refused = execute(
        &mut session,
        "tune",
        tune["command"]["arguments"][0].clone(),
    );
    assert!(
        contains(&refused["error"]["message"], "missing: `n` (int)"),
        "{refused}"
    );
    let comment =
        "// kernel-lens sweep: -D SCALE=1,2,4,8,16 --arg n=1024 --arg 'x=random(n)' --global n\n";
    assert_eq!(requested_edit(&mut session, &uri), [(1, comment.into())]);

    session.edit(&uri, (1, 0), (1, 0), comment);
    let view = &execute(&mut session, "time", json!({"uri": uri, "line": 1}))["result"];
    assert_eq!(
        (&view["done"], &view["winner"]),
        (&json!(1), &Value::Null),
        "{view}"
    );
    assert!(view["rows"][0]["timeMs"].is_number());
    session.message_when("the table is shown", |it| {
        contains(&it["params"]["message"], "* fastest of 1")
    });
}

#[test]
fn the_fastest_values_go_where_the_file_decides_them() {
    let project = Project::default();
    let text =
        "#define A 1\nconstant int B = 2;\nkernel void k(global int *x) { *x = A + B + C; }\n";
    let (mut session, uri) = with_file(&project, "k.cl", text);
    let values = [["A", "5"], ["B", "6"], ["C", "7"], ["local_x", "64"]];
    execute(
        &mut session,
        "applyFastest",
        json!({"uri": uri, "values": values}),
    );
    let wanted =
        [(0, "#define C 7\n"), (0, "5"), (1, "6")].map(|(line, text)| (line, text.to_owned()));
    assert_eq!(requested_edit(&mut session, &uri), wanted);
    session.message_when("the rest is named", |it| {
        contains(&it["params"]["message"], "local_x=64")
    });
}
