//! Scheduling and panics, with a stand-in for the analysis: no real input makes it panic.

mod editing;

use std::io::{BufReader, PipeReader, PipeWriter, Write};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use serde_json::{Value, json};

use super::transport::frames::{Frames, frame};
use crate::analysis::{Analyzer, Job, Report, Snapshot, Urgency};
use crate::config::Layers;

static STARTED: AtomicUsize = AtomicUsize::new(0);
static CANCELLED: AtomicUsize = AtomicUsize::new(0);

/// Does what the text's first word says.
fn stand_in(_: &mut Analyzer, snapshot: &Snapshot) -> (Report, Vec<Job>) {
    let job = |work| Job {
        key: 1,
        title: "Working".into(),
        urgency: Urgency::Background,
        work,
    };
    let jobs = match snapshot.text.split(' ').next() {
        Some("panic") => panic!("in the quick half"),
        Some("panic-in-job") => vec![job(Box::new(|_| panic!("in a job")))],
        Some("endless-job") => vec![job(Box::new(|cancel| {
            STARTED.fetch_add(1, Ordering::SeqCst);
            wait_until(|| cancel.is_cancelled());
            CANCELLED.fetch_add(1, Ordering::SeqCst);
            None
        }))],
        _ => Vec::new(),
    };
    (Report::default(), jobs)
}

fn wait_until(holds: impl Fn() -> bool) {
    let deadline = std::time::Instant::now() + Duration::from_secs(60);
    while !holds() {
        assert!(std::time::Instant::now() < deadline, "waited in vain");
        std::thread::sleep(Duration::from_millis(1));
    }
}

struct Editor {
    input: PipeWriter,
    output: Frames<BufReader<PipeReader>>,
    version: u32,
}

impl Editor {
    const URI: &str = "untitled:test.s";

    fn start() -> Editor {
        let (server_input, input) = std::io::pipe().unwrap();
        let (output, server_output) = std::io::pipe().unwrap();
        let server_input = BufReader::new(server_input);
        std::thread::spawn(|| super::run(Layers::default(), stand_in, server_input, server_output));
        let mut editor = Editor {
            input,
            output: Frames::new(BufReader::new(output)),
            version: 0,
        };
        editor.send(json!({ "id": 1, "method": "initialize", "params": { "capabilities": {} } }));
        editor.receive();
        let document = json!({ "uri": Self::URI, "languageId": "", "version": 0, "text": "" });
        editor.notify("textDocument/didOpen", json!({ "textDocument": document }));
        editor
    }

    fn send(&mut self, mut message: Value) {
        message["jsonrpc"] = "2.0".into();
        self.input.write_all(&frame(&message.to_string())).unwrap();
    }

    fn notify(&mut self, method: &str, parameters: Value) {
        self.send(json!({ "method": method, "params": parameters }));
    }

    fn receive(&mut self) -> Value {
        serde_json::from_slice(&self.output.next().unwrap().unwrap()).unwrap()
    }

    fn set_text(&mut self, text: &str) {
        self.version += 1;
        let document = json!({ "uri": Self::URI, "version": self.version });
        let change = json!({ "textDocument": document, "contentChanges": [{ "text": text }] });
        self.notify("textDocument/didChange", change);
    }

    fn diagnostics_for(&mut self, text: &str) -> String {
        self.set_text(text);
        loop {
            let published = &self.receive()["params"];
            if published["version"] == self.version {
                return published["diagnostics"].to_string();
            }
        }
    }

    /// Returns once the quick half has seen the latest text.
    fn hover(&mut self) {
        let position = json!({ "line": 0, "character": 0 });
        let place = json!({ "textDocument": { "uri": Self::URI }, "position": position });
        self.send(json!({ "id": 2, "method": "textDocument/hover", "params": place }));
        while self.receive()["id"] != 2 {}
    }
}

#[test]
fn a_panic_costs_one_diagnostic_until_the_next_edit() {
    let mut editor = Editor::start();
    for text in ["panic", "panic-in-job"] {
        assert_eq!(editor.diagnostics_for(text).matches("is a bug").count(), 1);
        assert_eq!(editor.diagnostics_for("fine"), "[]");
    }
}

#[test]
fn a_job_goes_on_while_its_key_is_wanted() {
    let counts = || {
        (
            STARTED.load(Ordering::SeqCst),
            CANCELLED.load(Ordering::SeqCst),
        )
    };
    let mut editor = Editor::start();
    editor.set_text("endless-job");
    wait_until(|| counts() == (1, 0));

    editor.set_text("endless-job with the same key");
    editor.hover();
    assert_eq!(counts(), (1, 0));

    editor.set_text("fine");
    wait_until(|| counts() == (1, 1));

    editor.set_text("endless-job");
    wait_until(|| counts() == (2, 1));
    drop(editor);
    wait_until(|| counts() == (2, 2));
}
