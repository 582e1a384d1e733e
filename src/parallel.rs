//! Sharing independent pieces of work among threads.

use std::sync::Mutex;

/// `work` of each item, in order, computed on up to one thread for each of `workers`, which must not be empty.
///
/// The extra threads have ordinary stacks, so `work` must not recurse as deep as an input nests.
pub fn map<W: Send, I, T: Send>(
    workers: &mut [W],
    items: impl ExactSizeIterator<Item = I> + Send,
    work: impl Fn(&mut W, I) -> T + Sync,
) -> Vec<T> {
    let (own, others) = workers.split_first_mut().expect("there is a worker");
    let others = others.iter_mut().take(items.len().saturating_sub(1));
    let items = Mutex::new(items.enumerate());
    let share = |worker: &mut W| {
        let taken = std::iter::from_fn(|| items.lock().expect("taking an item does not panic").next());
        taken.map(|(order, item)| (order, work(worker, item))).collect::<Vec<_>>()
    };
    let mut done = std::thread::scope(|scope| {
        // A thread that the system refuses only leaves more for the others.
        let spawn = |worker| std::thread::Builder::new().spawn_scoped(scope, move || share(worker)).ok();
        let threads: Vec<_> = others.filter_map(spawn).collect();
        let mut done = share(own);
        for thread in threads {
            done.extend(thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        }
        done
    });
    done.sort_unstable_by_key(|&(order, _)| order);
    done.into_iter().map(|(_, result)| result).collect()
}
