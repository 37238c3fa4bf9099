//! Source loops in the language server.

use kernel_lens_tests::lsp::{Builder, Hints, Session, eventually, place};
use serde_json::json;

use super::*;

fn start(project: &Project, settings: Value) -> Session {
    let mut all = json!({"cpu": "znver3", "debounceMs": 0, "compileWhileTyping": "always"});
    all.as_object_mut()
        .unwrap()
        .extend(settings.as_object().unwrap().clone());
    Builder::new(project.command()).settings(all).start()
}

fn hint(session: &mut Session, uri: &str, line: u32, start: &str) -> String {
    let is_it = |hints: &Hints| hints.get(&line).is_some_and(|it| it.starts_with(start));
    session.hints_when(uri, is_it)[&line].clone()
}

fn hover(session: &mut Session, uri: &str, line: u32, wanted: &str) -> String {
    eventually(wanted, || {
        session.hover(uri, line, 4).filter(|it| it.contains(wanted))
    })
}

#[test]
fn the_hover_leads_from_a_slow_reduction_to_a_fast_one() {
    let project = Project::default();
    let mut session = start(&project, json!({}));
    let uri = session.open_file(&project.write("dot.c", DOT));
    assert_eq!(
        hint(&mut session, &uri, 2, "3.0"),
        "3.0 cy/element, scalar x4, latency (znver3)"
    );
    let text = hover(&mut session, &uri, 2, "Cures");
    for part in [
        "reorder floating-point",
        "0.13 cycles per element",
        "release flags",
        "any x86-64",
        "mulss",
        "peak",
    ] {
        assert!(text.contains(part), "{part} in {text}");
    }
    assert_eq!(session.hover(&uri, 3, 4), None);

    let comment = text
        .split('`')
        .find(|it| it.starts_with("// kernel-lens:"))
        .unwrap();
    let actions = session.actions(&uri, (2, 0), (2, 0));
    assert!(actions[0].to_string().contains(comment), "{actions:?}");
    session.set_text(&uri, &format!("{comment}\n{DOT}"));
    let fast = hint(&mut session, &uri, 3, "0.13");
    assert!(
        fast.starts_with("0.13 cy/element (was 3.0), 8 lanes x4"),
        "{fast}"
    );
    let isa = session.request("kernelLens/isa", place(&uri, 3, 0));
    let isa = isa.as_str().unwrap();
    for part in [
        "# 5: sum += a[i] * b[i];\n",
        "# main loop: 0.13 cy/element",
        "# remainder loop",
        "vfmadd231ps",
        "retq",
    ] {
        assert!(isa.contains(part), "{part} in {isa}");
    }
    session.save(&uri);
    hint(&mut session, &uri, 3, "0.13 cy/element, 8 lanes");
}

#[test]
fn an_error_leaves_stale_figures_and_no_diagnostic() {
    let project = Project::default();
    let mut session = start(&project, json!({}));
    let uri = session.open_file(&project.write("dot.c", DOT));
    hint(&mut session, &uri, 2, "3.0");
    session.set_text(
        &uri,
        &format!("\n{}", DOT.replace("return sum", "return nothing")),
    );
    hover(&mut session, &uri, 3, "undeclared identifier");
    hint(&mut session, &uri, 3, "? 3.0");
    session.diagnostics_when(&uri, <[Value]>::is_empty);

    let broken = session.open_file(&project.write("broken.c", DOT.replace("b[i]", "c[i]")));
    hint(&mut session, &broken, 2, "no figures");
    hover(&mut session, &broken, 2, "Line 4");
}

#[test]
fn unsaved_headers_count_and_inline_assembly_has_a_hint_on_each_line() {
    let project = Project::default();
    let mut session = start(&project, json!({"compiler": "gcc"}));
    let header = session.open_file(&project.write("step.h", "#define STEP \"add %0, %0\\n\"\n"));
    let text = "#include \"step.h\"\nlong f(long x, long n) {\nasm(\"1:\\n\"\nSTEP\n\"dec %1\\n\"\n\
                \"jnz 1b\" : \"+r\"(x), \"+r\"(n));\nreturn x; }\n";
    let uri = session.open_file(&project.write("a.c", text));
    hint(&mut session, &uri, 2, "1.0 cy/iter");
    session.set_text(&header, "#define STEP \"imul %0, %0\\n\"\n");
    hint(&mut session, &uri, 2, "3.0 cy/iter");
    assert!(session.hints(&uri)[&3].contains("lat 3"));
    hover(&mut session, &uri, 3, "imul %r");
}

#[test]
fn a_slow_file_is_compiled_when_it_is_saved() {
    let project = Project::default();
    let mut session = start(&project, json!({"compileWhileTyping": "never"}));
    let uri = session.open_file(&project.write("dot.c", DOT));
    hint(&mut session, &uri, 2, "3.0");
    session.set_text(&uri, &DOT.replace("float", "int"));
    hint(&mut session, &uri, 2, "? 3.0");
    hover(&mut session, &uri, 2, "compiled when it is saved");
    session.save(&uri);
    assert!(hint(&mut session, &uri, 2, "0.").contains("(was 3.0)"));
}

#[test]
fn nothing_is_compiled_without_loops_or_when_switched_off() {
    let project = Project::default();
    let log = project.path("log");
    let script = format!(
        "#!/bin/sh\necho \"$*\" >> '{}'\nexec gcc \"$@\"\n",
        log.display()
    );
    let gcc = project.write("logging-gcc", script);
    std::fs::set_permissions(&gcc, std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
    let options = json!({"tools": {"gcc": gcc}, "compiler": "gcc", "cpu": "znver3"});
    let mut session = Builder::new(project.command())
        .initialization_options(options)
        .start();
    let off = format!("// kernel-lens: hints.source-loops=false\n{DOT}");
    for (name, text) in [("plain.c", "int f(int x) { return x; }"), ("off.c", &off)] {
        let uri = session.open_file(&project.write(name, text));
        assert!(session.hints(&uri).is_empty());
    }
    let uri = session.open_file(&project.write("dot.c", DOT));
    hover(&mut session, &uri, 2, "Cures");
    let commands = std::fs::read_to_string(log).unwrap();
    assert!(
        commands.lines().all(|it| it.ends_with("dot.c")),
        "{commands}"
    );
}
