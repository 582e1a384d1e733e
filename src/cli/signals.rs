//! Ctrl-C. The handler only takes note, so that Coq can be stopped and a file being written can be finished first.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, LazyLock};

use signal_hook::consts::{SIGINT, SIGTERM, SIGXFSZ};
use signal_hook::flag;

/// The signal that asked for a stop, or 0.
static RECEIVED: LazyLock<Arc<AtomicUsize>> = LazyLock::new(Arc::default);
/// While this is set there is nothing to tidy, and a signal ends the process at once.
static AT_EASE: LazyLock<Arc<AtomicBool>> = LazyLock::new(|| Arc::new(AtomicBool::new(true)));

pub fn install() {
    for signal in [SIGINT, SIGTERM] {
        flag::register_conditional_default(signal, AT_EASE.clone()).expect("this signal can be caught");
        flag::register_usize(signal, RECEIVED.clone(), signal as usize).expect("this signal can be caught");
    }
    // A limit on file size then fails the write, as a full disk does.
    flag::register(SIGXFSZ, Arc::default()).expect("this signal can be caught");
}

/// Holds signals back while `work` runs, and then obeys any that came.
pub fn deferred<T>(work: impl FnOnce() -> T) -> T {
    AT_EASE.store(false, SeqCst);
    let result = work();
    AT_EASE.store(true, SeqCst);
    if pending() {
        // Dying of the signal, rather than exiting, is what stops a shell loop around us.
        let signal = RECEIVED.load(SeqCst) as i32;
        let _ = signal_hook::low_level::emulate_default_handler(signal);
        std::process::exit(128 + signal);
    }
    result
}

pub fn pending() -> bool {
    RECEIVED.load(SeqCst) != 0
}
