//! Many files, many edits.

use kernel_lens_tests::lsp::{self, place, span};

use super::*;

/// A seeded xorshift generator.
struct Dice(u64);

impl Dice {
    fn below(&mut self, limit: usize) -> usize {
        self.0 ^= self.0 << 13;
        self.0 ^= self.0 >> 7;
        self.0 ^= self.0 << 17;
        (self.0 % limit as u64) as usize
    }
}

/// Without the assembler, whose 200 runs would take most of the time.
fn without_assembler(project: &Project) -> Session {
    let settings = json!({ "cpu": "skylake", "gpu": "gfx90a", "assemble": false, "debounceMs": 5 });
    builder(project).settings(settings).start()
}

#[test]
fn a_storm_on_200_files_ends_as_a_fresh_start_does() {
    const LINES: [&str; 6] = [
        "\timulq %rdx, %rax\n",
        "\tvpshufb %ymm0, %ymm1, %ymm2\n",
        "\tfrobnicate # é😀\n",
        "\tjne .L1\n",
        ".rept 2\n",
        ".endr\n",
    ];
    let project = Project::default();
    let mut session = without_assembler(&project);
    let mut files: Vec<(String, Vec<&str>)> = (0..200)
        .map(|number| lsp::uri(&project.path(&format!("{number}.s"))))
        .map(|uri| (uri, CHAIN.split_inclusive('\n').collect()))
        .collect();
    for (uri, _) in &files {
        session.open(uri, CHAIN);
    }
    let kernel = session.open_file(&project.write("tile.cl", TILE));

    let mut dice = Dice(0x5eed);
    let mut requests = Vec::new();
    for round in 0..4000 {
        let (uri, lines) = &mut files[dice.below(200)];
        let at = dice.below(lines.len());
        let (removed, inserted) = (dice.below(2), LINES[dice.below(LINES.len())]);
        lines.splice(at..at + removed, [inserted]);
        session.edit(uri, (at as u32, 0), ((at + removed) as u32, 0), inserted);
        let id = match dice.below(2) {
            0 => session.send_request("textDocument/inlayHint", span(uri, (0, 0), (99, 0))),
            _ => session.send_request("textDocument/hover", place(uri, at as u32, 1)),
        };
        requests.push(id);
        match dice.below(20) {
            0 => session.save(uri),
            1 => {
                session.close(uri);
                session.open(uri, &lines.concat());
            }
            2..10 => session.notify("$/cancelRequest", json!({ "id": id })),
            _ => {}
        }
        if round % 40 == 0 {
            session.edit(&kernel, (0, 13), (0, 99), &(round + 8).to_string());
        }
    }
    session.edit(&kernel, (0, 13), (0, 99), "128");
    for id in requests {
        let error = &session.response(id)["error"];
        assert!(error.is_null() || error["code"] == -32800, "{error}");
    }

    let mut fresh = without_assembler(&project);
    for (uri, lines) in &files {
        fresh.open(uri, &lines.concat());
    }
    for (uri, _) in &files {
        assert_eq!(session.hints(uri), fresh.hints(uri));
        let expected = fresh.diagnostics_when(uri, |_| true);
        session.diagnostics_when(uri, |diagnostics| diagnostics == expected);
    }
    fresh_hint(&mut session, &kernel, 1, "LDS 512");
}

#[test]
fn memory_is_flat_over_10_000_edits() {
    let project = Project::default();
    let mut session = without_assembler(&project);
    let uri = session.open_file(&project.write("chain.s", CHAIN));
    let mut bytes_after = |edits: std::ops::Range<u32>| {
        for number in edits {
            session.edit(
                &uri,
                (2, 0),
                (2, 99),
                &format!("\timulq ${number}, %rax, %rax"),
            );
            assert!(has(&session.hints(&uri), 1, "3.0 cy/iter"));
        }
        session.resident_bytes()
    };
    let (warm, last) = (bytes_after(0..2000), bytes_after(2000..10_000));
    assert!(last < warm + (2 << 20), "from {warm} to {last} bytes");
    assert!(last < 40 << 20, "{last} bytes");
}

#[test]
fn closing_a_file_gives_its_memory_back() {
    let project = Project::default();
    let mut session = without_assembler(&project);
    let small = session.open_file(&project.write("chain.s", CHAIN));
    session.hints(&small);
    let before = session.resident_bytes();
    let function = |number| format!("f{number}:\n{}ret\n", "addq $1, %rax\n".repeat(20));
    let text = String::from_iter((0..10_000).map(function)) + CHAIN;
    let large = session.open_file(&project.write("large.s", text));
    session.hints_in(&large, 0..10);
    // What is allocated later keeps the heap from merely shrinking at its end.
    let later = session.open_file(&project.write("later.s", CHAIN));
    session.hints(&later);
    let taken = session.resident_bytes() - before;
    assert!(taken > 16 << 20, "{taken} bytes");
    session.close(&large);
    session.edit(&later, (0, 0), (0, 0), " ");
    lsp::eventually("the memory to be free", || {
        (session.resident_bytes() < before + taken / 3).then_some(())
    });
}

#[test]
fn hints_and_diagnostics_follow_keys_in_a_file_of_many_functions() {
    let project = Project::default();
    let mut session = without_assembler(&project);
    let function = |number| format!("f{number}:\n1: imulq %rdx, %rax\njne 1b\nret\n");
    let text = String::from_iter((0..100).map(function));
    let uri = session.open_file(&project.write("many.s", text));
    session.hints(&uri);
    session.edit(&uri, (202, 0), (202, 0), "imulq %rdx, %rax\n");
    let hints = session.hints_in(&uri, 190..220);
    assert!(has(&hints, 201, "6.0 cy/iter") && has(&hints, 206, "3.0 cy/iter"));
    session.edit(&uri, (202, 0), (202, 1), "x");
    assert!(has(&session.hints_in(&uri, 190..220), 201, "1 unknown"));
    assert!(session.hover(&uri, 202, 1).unwrap().contains("xmulq"));
    session.edit(&uri, (202, 0), (202, 1), "y");
    session.diagnostics_when(&uri, |all| {
        all.iter().any(|it| it.to_string().contains("ymulq"))
    });
}
