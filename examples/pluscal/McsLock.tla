---------------------------- MODULE McsLock ----------------------------
\* The MCS queue lock. Each waiter spins on its own node, and its predecessor hands the lock over.
\* With Early = TRUE a waiter links its node before it has marked it, and can miss the hand-over: a hang.
EXTENDS Naturals, Sequences

CONSTANTS Threads, Nil, Early

(* --algorithm McsLock {
  variables tail = Nil,
            node = [t \in Threads |-> [next |-> Nil, waiting |-> FALSE]];

  macro exchange(location, new, old) { old := location; location := new }

  procedure acquire()
    variable previous;
  {
    reset: node[self].next := Nil;
    join:  exchange(tail, self, previous);
    first: if (previous = Nil) return;
    link:  if (Early) node[previous].next := self || node[self].waiting := TRUE
           else node[self].waiting := TRUE || node[previous].next := self;
    spin:  await ~node[self].waiting;
           return
  }

  procedure release() {
    leave: if (tail = self) { tail := Nil; return };
    wake:  await node[self].next # Nil;
           node[node[self].next].waiting := FALSE;
           return
  }

  process (thread \in Threads) {
    start: while (TRUE) {
             call acquire();
    cs:      call release()
           }
  }
} *)
\* BEGIN TRANSLATION
\* END TRANSLATION

TypeOK == node \in [Threads -> [next : Threads \cup {Nil}, waiting : BOOLEAN]]

Exclusion == \A s, t \in Threads : pc[s] = "cs" /\ pc[t] = "cs" => s = t
========================================================================
