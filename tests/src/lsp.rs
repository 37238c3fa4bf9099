//! An editor that drives the real server over stdio. Columns are UTF-16 unless a test negotiates
//! otherwise, and lines count from 0.

use std::collections::{BTreeMap, HashMap};
use std::io::{BufRead, BufReader, Write};
use std::ops::Range;
use std::path::Path;
use std::process::{Child, ChildStdin, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

/// Only a hang takes this long, however loaded the machine.
const PATIENCE: Duration = Duration::from_secs(120);

/// Labels by line.
pub type Hints = BTreeMap<u32, String>;

pub fn uri(path: &Path) -> String {
    format!("file://{}", path.display())
}

/// Polls until `look` finds what it looks for.
pub fn eventually<T>(what: &str, mut look: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + PATIENCE;
    loop {
        if let Some(found) = look() {
            return found;
        }
        assert!(Instant::now() < deadline, "waited in vain until {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}

pub struct Builder {
    command: Command,
    parameters: Value,
    settings: Value,
    answers_requests: bool,
}

impl Builder {
    /// `command` is the binary without arguments. The editor can do what VS Code and Neovim can.
    pub fn new(command: Command) -> Builder {
        let capabilities = json!({
            "workspace": { "configuration": true, "inlayHint": { "refreshSupport": true } },
            "window": { "workDoneProgress": true },
            "textDocument": {
                "codeAction": { "codeActionLiteralSupport": { "codeActionKind": { "valueSet": [] } } },
                "documentSymbol": {
                    "hierarchicalDocumentSymbolSupport": true,
                    "symbolKind": { "valueSet": [] },
                },
                "hover": { "contentFormat": ["markdown"] },
                "publishDiagnostics": { "relatedInformation": true },
            },
        });
        Builder {
            command,
            parameters: json!({ "capabilities": capabilities }),
            settings: Value::Null,
            answers_requests: true,
        }
    }

    /// Sets one capability, named as in `workspace.inlayHint.refreshSupport`.
    pub fn capability(mut self, name: &str, value: Value) -> Builder {
        let all = &mut self.parameters["capabilities"];
        *name.split('.').fold(all, |parent, key| &mut parent[key]) = value;
        self
    }

    /// Sets one parameter of `initialize`.
    pub fn parameter(mut self, name: &str, value: Value) -> Builder {
        self.parameters[name] = value;
        self
    }

    pub fn initialization_options(self, options: Value) -> Builder {
        self.parameter("initializationOptions", options)
    }

    /// The `kernelLens` section.
    pub fn settings(mut self, settings: Value) -> Builder {
        self.settings = settings;
        self
    }

    /// An editor that leaves all the server's requests unanswered.
    pub fn silent(mut self) -> Builder {
        self.answers_requests = false;
        self
    }

    /// A server that has been sent nothing yet.
    pub fn spawn(&mut self) -> Session {
        let command = self.command.arg("lsp").stdin(Stdio::piped());
        let mut child = (command.stdout(Stdio::piped()).spawn()).expect("the server starts");
        let mut output = BufReader::new(child.stdout.take().expect("a pipe"));
        let (sender, incoming) = mpsc::channel();
        std::thread::spawn(move || {
            while read_message(&mut output).is_some_and(|message| sender.send(message).is_ok()) {}
        });
        Session {
            input: child.stdin.take(),
            child,
            incoming,
            last_id: 0,
            versions: HashMap::new(),
            diagnostics: HashMap::new(),
            unclaimed: Vec::new(),
            settings: self.settings.clone(),
            answers_requests: self.answers_requests,
            capabilities: Value::Null,
        }
    }

    /// Returns once the server has been given the settings.
    pub fn start(mut self) -> Session {
        let mut session = self.spawn();
        let has_settings = self.parameters["capabilities"]["workspace"]["configuration"] == true;
        session.capabilities =
            session.request("initialize", self.parameters)["capabilities"].take();
        session.notify("initialized", json!({}));
        if has_settings {
            let asks = |message: &Value| message["method"] == "workspace/configuration";
            session.message_when("the settings are asked for", asks);
        }
        session
    }
}

pub struct Session {
    child: Child,
    input: Option<ChildStdin>,
    incoming: Receiver<Value>,
    last_id: u64,
    versions: HashMap<String, u64>,
    /// The last `publishDiagnostics` of each document.
    diagnostics: HashMap<String, Value>,
    /// The other messages that no wait has taken yet.
    unclaimed: Vec<Value>,
    /// What the editor answers when it is asked for the `kernelLens` section.
    pub settings: Value,
    answers_requests: bool,
    /// The server's.
    pub capabilities: Value,
}

impl Session {
    pub fn open(&mut self, uri: &str, text: &str) {
        self.versions.insert(uri.into(), 1);
        let document = json!({ "uri": uri, "languageId": "", "version": 1, "text": text });
        self.notify("textDocument/didOpen", json!({ "textDocument": document }));
    }

    /// Gives the file's URI.
    pub fn open_file(&mut self, path: &Path) -> String {
        let text = std::fs::read_to_string(path).expect("a readable file");
        self.open(&uri(path), &text);
        uri(path)
    }

    /// Replaces the text between two (line, column) places.
    pub fn edit(&mut self, uri: &str, start: (u32, u32), end: (u32, u32), text: &str) {
        self.change(uri, json!([{ "range": range(start, end), "text": text }]));
    }

    pub fn set_text(&mut self, uri: &str, text: &str) {
        self.change(uri, json!([{ "text": text }]));
    }

    pub fn change(&mut self, uri: &str, changes: Value) {
        let version = self.versions.entry(uri.into()).or_default();
        *version += 1;
        let document = json!({ "uri": uri, "version": *version });
        let parameters = json!({ "textDocument": document, "contentChanges": changes });
        self.notify("textDocument/didChange", parameters);
    }

    pub fn save(&mut self, uri: &str) {
        self.notify("textDocument/didSave", document(uri));
    }

    pub fn close(&mut self, uri: &str) {
        self.notify("textDocument/didClose", document(uri));
    }

    pub fn hints(&mut self, uri: &str) -> Hints {
        self.hints_in(uri, 0..i32::MAX as u32)
    }

    pub fn hints_in(&mut self, uri: &str, lines: Range<u32>) -> Hints {
        let parameters = span(uri, (lines.start, 0), (lines.end - 1, 9999));
        let hints = self.request("textDocument/inlayHint", parameters);
        let entry = |hint: &Value| {
            let line = hint["position"]["line"].as_u64().expect("a line") as u32;
            (line, hint["label"].as_str().expect("a label").to_owned())
        };
        hints.as_array().into_iter().flatten().map(entry).collect()
    }

    /// Asks again after each refresh, as an editor does, until the hints are as expected.
    pub fn hints_when(&mut self, uri: &str, expected: impl Fn(&Hints) -> bool) -> Hints {
        let is_refresh = |message: &Value| message["method"] == "workspace/inlayHint/refresh";
        loop {
            self.unclaimed.retain(|message| !is_refresh(message));
            let hints = self.hints(uri);
            if expected(&hints) {
                return hints;
            }
            self.message_when(&format!("a refresh follows {hints:?}"), is_refresh);
        }
    }

    pub fn hover(&mut self, uri: &str, line: u32, column: u32) -> Option<String> {
        let hover = self.request("textDocument/hover", place(uri, line, column));
        hover["contents"]["value"].as_str().map(str::to_owned)
    }

    pub fn actions(&mut self, uri: &str, start: (u32, u32), end: (u32, u32)) -> Vec<Value> {
        let mut parameters = span(uri, start, end);
        parameters["context"] = json!({ "diagnostics": [] });
        let actions = self.request("textDocument/codeAction", parameters);
        actions.as_array().cloned().unwrap_or_default()
    }

    /// Waits until the diagnostics of the document's current version are as expected.
    pub fn diagnostics_when(
        &mut self,
        uri: &str,
        expected: impl Fn(&[Value]) -> bool,
    ) -> Vec<Value> {
        loop {
            let published = self.diagnostics.get(uri).cloned().unwrap_or_default();
            let is_current =
                published["version"].is_null() || published["version"] == self.versions[uri];
            match published["diagnostics"].as_array() {
                Some(list) if is_current && expected(list) => return list.clone(),
                _ => self.receive(&format!("other diagnostics follow {published}")),
            }
        }
    }

    /// Takes the first such message from the server, be it past or to come.
    pub fn message_when(&mut self, what: &str, expected: impl Fn(&Value) -> bool) -> Value {
        let mut searched = 0;
        loop {
            if let Some(found) = self.unclaimed[searched..].iter().position(&expected) {
                return self.unclaimed.remove(searched + found);
            }
            searched = self.unclaimed.len();
            self.receive(what);
        }
    }

    /// The result of a request that must succeed.
    pub fn request(&mut self, method: &str, parameters: Value) -> Value {
        let id = self.send_request(method, parameters);
        let mut response = self.response(id);
        assert!(response["error"].is_null(), "{method}: {response}");
        response["result"].take()
    }

    pub fn send_request(&mut self, method: &str, parameters: Value) -> u64 {
        self.last_id += 1;
        self.send(json!({ "id": self.last_id, "method": method, "params": parameters }));
        self.last_id
    }

    pub fn response(&mut self, id: u64) -> Value {
        let answers = |message: &Value| message["id"] == id && message["method"].is_null();
        self.message_when(&format!("request {id} is answered"), answers)
    }

    pub fn notify(&mut self, method: &str, parameters: Value) {
        self.send(json!({ "method": method, "params": parameters }));
    }

    pub fn send_frame(&mut self, body: &[u8]) {
        let header = format!("Content-Length: {}\r\n\r\n", body.len());
        self.send_bytes(&[header.as_bytes(), body].concat());
    }

    pub fn send_bytes(&mut self, bytes: &[u8]) {
        let input = self.input.as_mut().expect("the input is open");
        input.write_all(bytes).expect("the server is running");
    }

    pub fn close_input(&mut self) {
        self.input = None;
    }

    pub fn process_id(&self) -> u32 {
        self.child.id()
    }

    /// The server's own memory, without the pages of its binary. Linux only.
    pub fn resident_bytes(&self) -> u64 {
        let status = std::fs::read_to_string(format!("/proc/{}/status", self.process_id()));
        let status = status.expect("the server is running");
        let field = status.lines().find_map(|it| it.strip_prefix("RssAnon:"));
        let kibibytes = field.and_then(|it| it.trim_end_matches("kB").trim().parse::<u64>().ok());
        kibibytes.expect("a size in kB") * 1024
    }

    /// Ends the session as the protocol says, with the input left open.
    pub fn shut_down(&mut self) -> ExitStatus {
        self.request("shutdown", Value::Null);
        self.notify("exit", Value::Null);
        self.exit_status()
    }

    pub fn exit_status(&mut self) -> ExitStatus {
        eventually("the server ends", || self.child.try_wait().ok()?)
    }

    fn send(&mut self, mut message: Value) {
        message["jsonrpc"] = "2.0".into();
        self.send_frame(message.to_string().as_bytes());
    }

    fn receive(&mut self, what: &str) {
        let mut message = (self.incoming.recv_timeout(PATIENCE))
            .unwrap_or_else(|error| panic!("waited in vain until {what}: {error}"));
        let method = message["method"].as_str().unwrap_or_default();
        if !method.is_empty() && !message["id"].is_null() && self.answers_requests {
            let result = match method {
                "workspace/configuration" => json!([self.settings]),
                "workspace/applyEdit" => json!({ "applied": true }),
                _ => Value::Null,
            };
            self.send(json!({ "id": message["id"], "result": result }));
        }
        if method == "textDocument/publishDiagnostics" {
            let published = message["params"].take();
            let uri = published["uri"].as_str().expect("a URI").to_owned();
            self.diagnostics.insert(uri, published);
        } else {
            self.unclaimed.push(message);
        }
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// The parameters of a request about a document.
pub fn document(uri: &str) -> Value {
    json!({ "textDocument": { "uri": uri } })
}

/// The parameters of a request about a position.
pub fn place(uri: &str, line: u32, column: u32) -> Value {
    json!({ "textDocument": { "uri": uri }, "position": position((line, column)) })
}

/// The parameters of a request about a range.
pub fn span(uri: &str, start: (u32, u32), end: (u32, u32)) -> Value {
    json!({ "textDocument": { "uri": uri }, "range": range(start, end) })
}

fn range(start: (u32, u32), end: (u32, u32)) -> Value {
    json!({ "start": position(start), "end": position(end) })
}

fn position((line, character): (u32, u32)) -> Value {
    json!({ "line": line, "character": character })
}

fn read_message(output: &mut impl BufRead) -> Option<Value> {
    let mut header = String::new();
    while !header.ends_with("\r\n\r\n") {
        output
            .read_line(&mut header)
            .ok()
            .filter(|&read| read > 0)?;
    }
    let length = header.strip_prefix("Content-Length: ")?.trim();
    let mut body = vec![0; length.parse().ok()?];
    output.read_exact(&mut body).ok()?;
    serde_json::from_slice(&body).ok()
}
