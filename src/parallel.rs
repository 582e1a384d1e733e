//! Sharing independent pieces of work among threads.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// `work` of each index below `count`, in order, computed on up to `jobs` threads.
///
/// The extra threads have ordinary stacks, so `work` must not recurse as deep as an input nests.
pub fn map<T: Send>(jobs: usize, count: usize, work: impl Fn(usize) -> T + Sync) -> Vec<T> {
    let next = AtomicUsize::new(0);
    let share = || {
        let indices = std::iter::repeat_with(|| next.fetch_add(1, Relaxed)).take_while(|&index| index < count);
        indices.map(|index| (index, work(index))).collect::<Vec<_>>()
    };
    let mut done = std::thread::scope(|scope| {
        // A thread that the system refuses only leaves more for the others.
        let spawn = |_| std::thread::Builder::new().spawn_scoped(scope, share).ok();
        let workers: Vec<_> = (1..jobs.min(count)).filter_map(spawn).collect();
        let mut done = share();
        for worker in workers {
            done.extend(worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        }
        done
    });
    done.sort_unstable_by_key(|&(index, _)| index);
    done.into_iter().map(|(_, result)| result).collect()
}
