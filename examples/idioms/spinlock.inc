// A spinlock on a compare-and-swap that may fail for no reason, for other files to include.
shared held = 0;

proc lock() { await CAS_WEAK(held, 0, 1); }
proc unlock() { held := 0; }
