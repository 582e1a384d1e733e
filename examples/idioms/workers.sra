// Each worker gets one job, and then waits for more. That wait is idle, so it is no hang.
const N = 2;
shared job[N] = 0, done[N] = 0;

thread Boss {
    for k in 0..N { job[k] := 1; }
    for k in 0..N { await done[k]; }
}

thread Worker(i in 0..N) {
    loop {
        idle: await job[i];
        work: job[i] := 0;
        done[i] := 1;
    }
}

never exists i in 0..N: Boss@end && Worker(i)@work;
reachable forall i in 0..N: Worker(i)@work;
