/*
 * examples/locks/qspinlock.sra in Promela, under sequential consistency, as a baseline for Spin.
 *
 * It is written as a Spin user would, to keep the state space small: each step is one access with the
 * local work around it, a spin loop is a blocking guard, and a register is cleared once it is dead.
 */

#ifndef N
#define N 2
#endif
#ifndef CAREFUL_UNDO
#define CAREFUL_UNDO 1
#endif

#define LOCKED 1
#define PENDING 2
#define FLAGS 3

byte word;
byte next[N + 1];
bool granted[N + 1];
byte inside;

inline enter() {
    val = 0; succ = 0;
    inside++;
    assert(inside == 1);
    goto unlock
}

/* A compare-and-swap of the lock word, from `old` to LOCKED. */
inline try_lock(old) {
    if
    :: word == old -> word = LOCKED; enter()
    :: else
    fi
}

/* Goes on from a load of the word, unless it shows a hand-over and `again` asks for another look. */
inline glance(again) {
    if
    :: word == PENDING && again
    :: else ->
       if
       :: word > LOCKED -> goto queue
       :: else -> goto pend
       fi
    fi
}

active [N] proctype cpu() {
    byte me = _pid + 1;
    byte val, succ;

lock:
    atomic { try_lock(0); glance(true) }
    atomic { glance(true) }
    atomic { glance(false) }

pend:
    atomic {
        val = word; word = word | PENDING;
        if
        :: val == 0 -> goto take
        :: val == LOCKED -> val = 0; goto wait
        :: val > LOCKED && ((val & PENDING) == 0 || !CAREFUL_UNDO) -> val = 0; goto undo
        :: else -> val = 0; goto queue
        fi
    }
wait:
    (word & LOCKED) == 0;
take:
    atomic { word = (word & ~PENDING) | LOCKED; enter() }
undo:
    word = word & ~PENDING;

queue:
    granted[me] = false;
    next[me] = 0;
    if
    :: word == 0 -> atomic { try_lock(0) }
    :: else
    fi;
    atomic {
        val = word >> 2; word = (word & FLAGS) | (me << 2);
        if
        :: val == 0 -> goto head
        :: else
        fi
    }
    d_step { next[val] = me; val = 0 }
    granted[me];
    succ = next[me];

head:
    atomic {
        (word & FLAGS) == 0;
        if
        :: (word >> 2) == me -> val = word
        :: else -> goto seize
        fi
    }
    atomic { try_lock(val); val = 0 }
seize:
    atomic {
        word = word | LOCKED;
        if
        :: succ != 0 -> goto grant
        :: else
        fi
    }
    d_step { next[me] != 0 -> succ = next[me] }
grant:
    atomic { granted[succ] = true; enter() }

unlock:
    atomic { inside--; word = word & ~LOCKED; goto lock }
}
