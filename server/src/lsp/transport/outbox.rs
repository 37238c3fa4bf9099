//! The frames that wait for the editor to read them.
//!
//! An editor that is busy writing must not stall the server, so much may wait. Past that the server
//! answers nothing, and soon reads nothing, until the editor reads again.

use std::io;
use std::pin::Pin;
use std::sync::{Arc, mpsc};
use std::task::{Context, Poll, ready};

use tokio::io::AsyncWrite;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

const MOST_WAITING_BYTES: usize = 32 << 20;

pub(super) enum Outgoing {
    /// Dropping the permit makes room for as many bytes.
    Frames(Vec<u8>, OwnedSemaphorePermit),
    End,
}

#[derive(Clone)]
pub(super) struct Outbox {
    sender: mpsc::Sender<Outgoing>,
    room: Arc<Semaphore>,
}

impl Outbox {
    pub fn new() -> (Outbox, mpsc::Receiver<Outgoing>) {
        let (sender, receiver) = mpsc::channel();
        let room = Arc::new(Semaphore::new(MOST_WAITING_BYTES));
        (Outbox { sender, room }, receiver)
    }

    /// Waits until there is room.
    pub async fn send(self, frames: Vec<u8>) -> io::Result<()> {
        let bytes = frames.capacity().min(MOST_WAITING_BYTES) as u32;
        let room = self.room.acquire_many_owned(bytes).await;
        let sent = (self.sender).send(Outgoing::Frames(frames, room.map_err(io::Error::other)?));
        sent.map_err(|_| io::ErrorKind::BrokenPipe.into())
    }

    pub fn end(&self) {
        let _ = self.sender.send(Outgoing::End);
    }
}

/// The stream that tower-lsp writes to. It flushes only whole frames.
pub(super) struct Output {
    outbox: Outbox,
    unflushed: Vec<u8>,
    sending: Option<Pin<Box<dyn Future<Output = io::Result<()>> + Send>>>,
}

impl Output {
    pub fn new(outbox: Outbox) -> Output {
        Output {
            outbox,
            unflushed: Vec::new(),
            sending: None,
        }
    }

    fn poll_sent(&mut self, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        let Some(sending) = &mut self.sending else {
            return Poll::Ready(Ok(()));
        };
        let result = ready!(sending.as_mut().poll(context));
        self.sending = None;
        Poll::Ready(result)
    }
}

impl AsyncWrite for Output {
    fn poll_write(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        ready!(self.poll_sent(context))?;
        self.unflushed.extend_from_slice(bytes);
        Poll::Ready(Ok(bytes.len()))
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        if !self.unflushed.is_empty() {
            let frames = std::mem::take(&mut self.unflushed);
            self.sending = Some(Box::pin(self.outbox.clone().send(frames)));
        }
        self.poll_sent(context)
    }

    fn poll_shutdown(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        self.poll_flush(context)
    }
}

#[cfg(test)]
mod tests {
    use std::task::Waker;

    use super::*;

    #[test]
    fn writing_waits_while_the_editor_does_not_read() {
        let (outbox, outgoing) = Outbox::new();
        let mut output = Output::new(outbox);
        let frame = vec![b' '; 1 << 20];
        let mut context = Context::from_waker(Waker::noop());
        let mut is_taken = || {
            let written = Pin::new(&mut output).poll_write(&mut context, &frame);
            let _ = Pin::new(&mut output).poll_flush(&mut context);
            written.is_ready()
        };
        let taken = (0..1000).filter(|_| is_taken()).count();
        assert_eq!(taken, MOST_WAITING_BYTES / frame.len() + 1);
        drop(outgoing.recv());
        assert_eq!([is_taken(), is_taken()], [true, false]);
    }
}
