//! Cancelling tools, and the queue that bounds how many run at once.

use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};

use super::process::Group;

#[derive(Clone, Debug, Default)]
pub(crate) struct Cancel(Arc<State>);

#[derive(Debug, Default)]
struct State {
    cancelled: AtomicBool,
    running: Mutex<Vec<Group>>,
}

impl Cancel {
    /// Kills the tools that run under this token, and keeps further ones from starting.
    pub fn cancel(&self) {
        self.0.cancelled.store(true, Ordering::SeqCst);
        lock(&self.0.running).iter().for_each(Group::kill);
        // Under the lock, so that no waiter is between its check and its sleep.
        let _queue = lock(&QUEUE);
        QUEUE_MOVED.notify_all();
    }

    pub fn is_cancelled(&self) -> bool {
        self.0.cancelled.load(Ordering::SeqCst)
    }

    /// Runs `wait`, during which cancelling kills the group.
    pub(super) fn covering<T>(&self, group: Group, wait: impl FnOnce() -> T) -> T {
        lock(&self.0.running).push(group);
        if self.is_cancelled() {
            group.kill();
        }
        let result = wait();
        lock(&self.0.running).retain(|&other| other != group);
        result
    }
}

struct Queue {
    running: usize,
    most: Option<usize>,
    /// The measurements that run, or that wait to run alone. Tools wait for all of them.
    measurements: usize,
}

static QUEUE: Mutex<Queue> = Mutex::new(Queue {
    running: 0,
    most: None,
    measurements: 0,
});
static QUEUE_MOVED: Condvar = Condvar::new();

pub(crate) fn set_most_at_once(tools: usize) {
    lock(&QUEUE).most = Some(tools);
}

/// One more than the cores, so that a quick tool can pass slow ones; few enough for a laptop's memory.
pub(super) fn default_most_at_once() -> usize {
    (std::thread::available_parallelism().map_or(1, NonZeroUsize::get) + 1).min(8)
}

/// A permit to run one tool, until it is dropped.
pub(super) struct Turn {
    is_alone: bool,
}

impl Turn {
    /// `None` when cancelled first. With `is_alone`, no other tool runs while the permit is held.
    pub fn wait(cancel: &Cancel, is_alone: bool) -> Option<Turn> {
        let mut queue = lock(&QUEUE);
        queue.measurements += usize::from(is_alone);
        while !cancel.is_cancelled() {
            let room = match is_alone {
                true => 1,
                false if queue.measurements > 0 => 0,
                false => *queue.most.get_or_insert_with(default_most_at_once),
            };
            if queue.running < room {
                queue.running += 1;
                return Some(Turn { is_alone });
            }
            queue = QUEUE_MOVED
                .wait(queue)
                .unwrap_or_else(PoisonError::into_inner);
        }
        queue.measurements -= usize::from(is_alone);
        QUEUE_MOVED.notify_all();
        None
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        let mut queue = lock(&QUEUE);
        queue.running -= 1;
        queue.measurements -= usize::from(self.is_alone);
        QUEUE_MOVED.notify_all();
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
