//! Spreads pure work over the machine's cores.

use std::num::NonZeroUsize;
use std::panic::resume_unwind;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

/// A stack as large as the main thread's, for which the limits on nesting are set. With it, a file
/// behaves the same on any thread.
pub(crate) const STACK_BYTES: usize = 8 << 20;

/// 0 stands for the number of cores.
static MOST_THREADS: AtomicUsize = AtomicUsize::new(0);

/// Limits the threads of each later call of `map_in_parallel`.
pub(crate) fn set_most_threads(count: usize) {
    MOST_THREADS.store(count.max(1), Ordering::Relaxed);
}

/// Gives each item's result, in order. A thread takes `batch` items at a time, which should be
/// enough work to be worth starting one.
pub(crate) fn map_in_parallel<Item: Sync, Done: Send>(
    items: &[Item],
    batch: usize,
    work: impl Fn(&Item) -> Done + Sync,
) -> Vec<Done> {
    let threads = match (
        items.len() / (2 * batch),
        MOST_THREADS.load(Ordering::Relaxed),
    ) {
        (0 | 1, _) | (_, 1) => return items.iter().map(work).collect(),
        (useful, 0) => useful.min(thread::available_parallelism().map_or(1, NonZeroUsize::get)),
        (useful, most) => useful.min(most),
    };
    let next = AtomicUsize::new(0);
    let take_batches = || {
        let batches = std::iter::from_fn(|| {
            let number = next.fetch_add(1, Ordering::Relaxed);
            let items = items.chunks(batch).nth(number)?;
            Some((number, Vec::from_iter(items.iter().map(&work))))
        });
        Vec::from_iter(batches)
    };
    let mut batches = thread::scope(|scope| {
        // This thread does the share of any that the system refuses.
        let start = |_| {
            let builder = thread::Builder::new().stack_size(STACK_BYTES);
            builder.spawn_scoped(scope, take_batches).ok()
        };
        let helpers = Vec::from_iter((1..threads).filter_map(start));
        let mut batches = take_batches();
        for helper in helpers {
            batches.extend(helper.join().unwrap_or_else(|panic| resume_unwind(panic)));
        }
        batches
    });
    batches.sort_unstable_by_key(|(number, _)| *number);
    batches.into_iter().flat_map(|(_, done)| done).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn results_keep_the_order_of_their_items() {
        for count in [0, 1, 11, 12, 1000] {
            let items = Vec::from_iter(0..count);
            assert_eq!(map_in_parallel(&items, 3, |&it| it), items);
        }
    }
}
