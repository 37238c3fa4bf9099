//! The language server: documents, scheduling, and conversion to protocol types.
//!
//! One thread runs the protocol and never blocks. The quick half, the jobs, the editor features and
//! all that touches a file run on other threads, where a panic costs one result.

mod capabilities;
mod convert;
mod document;
mod editor;
mod encoding;
mod features;
mod log;
mod plain_text;
mod server;
mod settings;
#[cfg(test)]
mod tests;
mod transport;
mod uri;
mod workspace;

use std::io::{self, BufRead, BufReader, Write};
use std::process::ExitCode;
use std::time::Duration;

use crate::analysis::Analyzer;
use crate::config::Layers;
use crate::toolchain::{STACK_BYTES, keep_heaps_compact, termination};

/// How long cancelled jobs get to kill their tools and remove their folders.
const CLEAN_UP_TIME: Duration = Duration::from_secs(3);

/// Serves one editor over standard input and output.
pub(crate) fn serve(layers: Layers) -> ExitCode {
    let _ = writeln!(
        io::stderr(),
        "kernel-lens {} started",
        env!("CARGO_PKG_VERSION")
    );
    keep_heaps_compact();
    log::start();
    let input = BufReader::new(io::stdin());
    match run(layers, Analyzer::analyze, input, io::stdout()) {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(error) => {
            let _ = writeln!(io::stderr(), "cannot start the language server: {error}");
            ExitCode::from(2)
        }
    }
}

/// Whether the editor asked for a shutdown before the session ended.
fn run(
    layers: Layers,
    analyze: document::Analyze,
    input: impl BufRead + Send + 'static,
    output: impl Write + Send + 'static,
) -> io::Result<bool> {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .thread_stack_size(STACK_BYTES)
        .enable_all()
        .build()?;
    let (service, socket) = server::Server::service(layers, analyze);
    let workspace = service.inner().workspace();
    runtime.block_on(async {
        tokio::select! {
            () = transport::serve(service, socket, input, output) => {}
            () = workspace.editor_is_gone() => {}
            Ok(()) = termination() => {}
        }
    });
    // This drops every task, which cancels its job.
    runtime.shutdown_timeout(CLEAN_UP_TIME);
    Ok(workspace.is_shut_down())
}
