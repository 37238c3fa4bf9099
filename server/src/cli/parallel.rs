//! Working through many items on several threads, with a progress bar.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc;

use clap::Args;
use indicatif::{ProgressBar, ProgressStyle};

use crate::toolchain::STACK_BYTES;

#[derive(Args)]
pub(super) struct Jobs {
    /// How many files or builds to work on at once [default: the number of cores]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
}

impl Jobs {
    pub fn count(&self) -> usize {
        let cores = || std::thread::available_parallelism().ok();
        self.jobs.or_else(cores).map_or(1, NonZeroUsize::get)
    }

    /// Hands each item's result to `take`, in the items' order.
    pub fn in_order<Item: Sync, Done: Send>(
        &self,
        items: &[Item],
        work: impl Fn(&Item) -> Done + Sync,
        mut take: impl FnMut(Done),
    ) {
        let mut early = BTreeMap::new();
        let mut taken = 0;
        self.as_they_finish(items, work, |index, done| {
            early.insert(index, done);
            while let Some(done) = early.remove(&taken) {
                take(done);
                taken += 1;
            }
        });
    }

    /// Hands each item's index and result to `take`, on this thread, as soon as it is there.
    pub fn as_they_finish<Item: Sync, Done: Send>(
        &self,
        items: &[Item],
        work: impl Fn(&Item) -> Done + Sync,
        mut take: impl FnMut(usize, Done),
    ) {
        if let [only] = items {
            if let Some(jobs) = self.jobs {
                crate::toolchain::set_most_threads(jobs.get());
            }
            return take(0, work(only));
        }
        let threads = self.count().min(items.len());
        crate::toolchain::set_most_at_once(threads);
        crate::toolchain::set_most_threads(self.count() / threads.max(1));
        let bar = progress_bar(items.len());
        let next = AtomicUsize::new(0);
        let (sender, results) = mpsc::sync_channel(threads);
        std::thread::scope(|scope| {
            for _ in 0..threads {
                let (sender, next, work) = (sender.clone(), &next, &work);
                let worker = move || loop {
                    let index = next.fetch_add(1, Ordering::Relaxed);
                    let Some(item) = items.get(index) else { break };
                    if sender.send((index, work(item))).is_err() {
                        break;
                    }
                };
                std::thread::Builder::new()
                    .stack_size(STACK_BYTES)
                    .spawn_scoped(scope, worker)
                    .expect("the system has a thread to spare");
            }
            drop(sender);
            for (index, done) in results {
                bar.inc(1);
                bar.suspend(|| take(index, done));
            }
        });
        bar.finish_and_clear();
    }
}

/// Draws only when standard error is a terminal.
pub(super) fn progress_bar(length: usize) -> ProgressBar {
    let style = ProgressStyle::with_template("{bar:30} {pos}/{len}, {eta} left");
    let bar = ProgressBar::new(length as u64).with_style(style.expect("the template is valid"));
    bar.tick();
    bar
}
