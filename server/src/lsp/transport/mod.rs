//! The byte streams around tower-lsp, which ends at the first message that it cannot decode. It is
//! handed only messages that it can.

pub(super) mod frames;
mod outbox;
mod phase;
mod repair;

use std::io::{self, BufRead, Write};
use std::sync::mpsc;
use std::time::Duration;

use serde_json::Value;
use tokio::io::{AsyncWriteExt, DuplexStream};
use tokio::runtime::Handle;
use tokio::sync::oneshot;
use tower_lsp_server::jsonrpc::Response;
use tower_lsp_server::{ClientSocket, LspService};

use self::frames::Frames;
use self::outbox::{Outbox, Outgoing, Output};
use self::phase::Phase;
use super::server::Server;
use super::uri::Aliases;

/// With as many requests waiting, tower-lsp reads no edit and no cancellation.
const MOST_PENDING_REQUESTS: usize = 10_000;

const INPUT_BUFFER_BYTES: usize = 64 << 10;

/// How long the last answers get once the session is over.
const PARTING_TIME: Duration = Duration::from_millis(500);

/// Returns after `exit`, or when the input ends.
pub(super) async fn serve(
    service: LspService<Server>,
    socket: ClientSocket,
    input: impl BufRead + Send + 'static,
    output: impl Write + Send + 'static,
) {
    let aliases = Aliases::default();
    let (outbox, outgoing) = Outbox::new();
    let (checked, incoming) = tokio::io::duplex(INPUT_BUFFER_BYTES);
    let reader = Reader {
        runtime: Handle::current(),
        checked,
        outbox: outbox.clone(),
        aliases: aliases.clone(),
    };
    let input_ended = on_own_thread(move || reader.run(input));
    let output_ended = on_own_thread(move || write_all(&outgoing, &aliases, output));

    let output = Output::new(outbox.clone());
    let serving = tower_lsp_server::Server::new(incoming, output, socket)
        .concurrency_level(MOST_PENDING_REQUESTS)
        .serve(service);
    let abandoned = async {
        let _ = input_ended.await;
        tokio::time::sleep(PARTING_TIME).await;
    };
    tokio::select! {
        () = serving => {}
        () = abandoned => {}
    }
    outbox.end();
    let _ = tokio::time::timeout(PARTING_TIME, output_ended).await;
}

/// The runtime waits for its blocking threads when it ends, and a pipe may block for ever.
fn on_own_thread(work: impl FnOnce() -> io::Result<()> + Send + 'static) -> oneshot::Receiver<()> {
    let (done, ended) = oneshot::channel();
    std::thread::spawn(move || {
        if let Err(error) = work() {
            tracing::warn!("lost the connection to the editor: {error}");
        }
        let _ = done.send(());
    });
    ended
}

struct Reader {
    runtime: Handle,
    checked: DuplexStream,
    outbox: Outbox,
    aliases: Aliases,
}

impl Reader {
    fn run(mut self, input: impl BufRead) -> io::Result<()> {
        let mut frames = Frames::new(input);
        let mut phase = Phase::default();
        while let Some(message) = next_message(&mut frames, &self.aliases)? {
            match message.and_then(|message| phase.admit(message)) {
                Ok(message) => {
                    let frame = frames::frame(&message.to_string());
                    self.runtime.block_on(self.checked.write_all(&frame))?;
                }
                Err(refusal) => {
                    let frame = frames::frame(&serde_json::to_string(&refusal)?);
                    let _ = self.runtime.block_on(self.outbox.clone().send(frame));
                }
            }
        }
        Ok(())
    }
}

/// A message for tower-lsp, or the answer that refuses a malformed one. `None` at the end.
fn next_message(
    frames: &mut Frames<impl BufRead>,
    aliases: &Aliases,
) -> io::Result<Option<Result<Value, Box<Response>>>> {
    let body = frames.next()?;
    let message = |body: Vec<u8>| {
        repair::message(&body, aliases).inspect_err(|_| {
            tracing::warn!("skipped a malformed message of {} bytes", body.len());
            frames.rescue_from(&body);
        })
    };
    Ok(body.map(message))
}

fn write_all(
    outgoing: &mpsc::Receiver<Outgoing>,
    aliases: &Aliases,
    mut output: impl Write,
) -> io::Result<()> {
    while let Ok(Outgoing::Frames(bytes, _room)) = outgoing.recv() {
        if aliases.is_empty() {
            output.write_all(&bytes)?;
        } else {
            let mut frames = Frames::new(bytes.as_slice());
            while let Some(body) = frames.next()? {
                let message = aliases.restore(String::from_utf8_lossy(&body).into_owned());
                output.write_all(&frames::frame(&message))?;
            }
        }
        output.flush()?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use tower_lsp_server::jsonrpc::Request;

    use super::*;

    #[test]
    fn fuzz_frames() {
        let seeds = [
            r#"{"jsonrpc":"2.0","method":"textDocument/didOpen","params":{"textDocument":{"uri":"file:///a b/[é].s","text":"\ud83d"}}}"#,
            r#"{"jsonrpc":"2.0","id":1,"method":"textDocument/hover","params":{"position":{"line":-1,"character":2}}}"#,
            r#"{"jsonrpc":"2.0","id":"a","error":{"code":-32601,"message":"no such method"}}"#,
            r#"{"jsonrpc":"2.0","id":2,"result":[{"cpu":"znver3"}]}"#,
            r#"{"jsonrpc":"2.0","id":3,"method":"initialize","params":{"capabilities":[],"trace":1}}"#,
            "Content-Length: 2\r\n\r\n",
        ];
        crate::fuzzing::check(&seeds, |text| {
            let input = [&frames::frame(text), text.as_bytes()].concat();
            let (mut frames, aliases) = (Frames::new(input.as_slice()), Aliases::default());
            while let Some(message) = next_message(&mut frames, &aliases).unwrap() {
                let Ok(message) = message.map(|message| message.to_string()) else {
                    continue;
                };
                let is_request = serde_json::from_str::<Request>(&message).is_ok();
                assert!(is_request || serde_json::from_str::<Response>(&message).is_ok());
            }
        });
    }
}
