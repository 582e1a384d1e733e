// Money moves between accounts under a lock, so an auditor who holds the lock always finds the same total.
// With LOCKED_AUDIT = 0 the auditor takes no lock, and races.
include "spinlock.inc";

const LOCKED_AUDIT = 1;
plain balance[2] = {2, 0};

thread Teller(from in 0..2) {
    loop {
        progress: lock();
        if balance[from] > 0 {
            busy: balance[from] := balance[from] - 1;
            balance[1 - from] := balance[1 - from] + 1;
        }
        unlock();
    }
}

thread Auditor {
    local seen[2];
    if LOCKED_AUDIT { lock(); }
    for k in 0..2 { seen[k] := balance[k]; }
    if LOCKED_AUDIT { unlock(); }
}

exclusive busy;
never Auditor@end && Auditor.seen[0] + Auditor.seen[1] != 2;
reachable Auditor@end && Auditor.seen[1] == 2;
