//! The machine of `coq/Theory/C11/Machine.v`, run forward over table entries.
//!
//! A view is held as a vector clock, which counts for each thread how many of its accesses it covers. It stands at
//! the newest message that one of those accesses touched, so it does not grow with the locations or the shadows.
//! The global view carries no shadows, so a clock may have two halves: the first for messages, the last for shadows.
//! A holder that tracks the seq_cst order covers only writes: seq_cst ones in its first half, weaker ones in its last.
//!
//! Invariant: what is left out, be it an old message or a tick, only makes lists fail that the machine would have.

use smallvec::smallvec;

use super::clocks::Clock;
use super::memory::SeqCst;
use crate::certificate::{Holder, Role, Shadow, Writer};
use crate::cube::Kind;
use crate::program::{Loc, Order, Tid};
use crate::tables::ValueId;

/// The words of a message: these, the clock that it carries, and for each thread the first access that touched it.
const VALUE: usize = 0;
const WRITER: usize = 1;
const ORDER: usize = 2;
const CLOSED: usize = 3;
const HEAD: usize = 4;
/// The writer of the initial message, and the access of a thread that has not touched a message.
const NONE: u32 = u32::MAX;

/// A location with no messages has its initial one, or one that only plain accesses can tell from that.
#[derive(Clone, Copy, Debug)]
struct Slot {
    /// Where its messages start, in modification order.
    start: u32,
    count: u32,
    latest: ValueId,
}

/// The last access on a shadow that is due.
#[derive(Clone, Copy, Debug)]
struct Tick {
    shadow: Shadow,
    thread: Tid,
    access: u32,
}

#[derive(Clone, Debug)]
pub struct Views {
    seq_cst: SeqCst,
    threads: usize,
    /// The length of a clock.
    width: usize,
    slots: Vec<Slot>,
    /// The clocks of each `Cur`, `Acq` and `Rel`, the global one, and then the messages.
    words: Vec<u32>,
    /// The clocks of the other holders, as far as they cover anything.
    ordering: Vec<(Holder, Clock)>,
    /// In rising order of shadow.
    ticks: Vec<Tick>,
}

/// One access, at the message of age `age`: it reads that, or writes directly after it, or both.
#[derive(Clone, Copy, Debug)]
pub struct Access {
    pub thread: Tid,
    pub loc: Loc,
    pub age: usize,
    pub reads: bool,
    pub written: Option<ValueId>,
    pub order: Order,
}

pub fn join(clock: &mut [u32], other: &[u32]) {
    clock.iter_mut().zip(other).for_each(|(own, &other)| *own = other.max(*own));
}

impl Views {
    /// With `halves`, a clock has two.
    pub fn new(threads: usize, values: &[ValueId], seq_cst: SeqCst, halves: bool) -> Views {
        let width = if halves || seq_cst == SeqCst::Tracked { 2 * threads } else { threads };
        let words = vec![0; (3 * threads + 1) * width];
        let slots = values.iter().map(|&latest| Slot { start: words.len() as u32, count: 0, latest }).collect();
        Views { seq_cst, threads, width, slots, words, ordering: Vec::new(), ticks: Vec::new() }
    }

    fn size(&self) -> usize {
        HEAD + self.width + self.threads
    }

    pub fn count(&self, loc: Loc) -> usize {
        self.slots[loc.index()].count as usize
    }

    fn offset(&self, loc: Loc, age: usize) -> usize {
        self.slots[loc.index()].start as usize + (self.count(loc) - 1 - age) * self.size()
    }

    fn message(&self, loc: Loc, age: usize) -> Option<&[u32]> {
        (self.count(loc) > 0).then(|| &self.words[self.offset(loc, age)..][..self.size()])
    }

    #[inline]
    pub fn value(&self, loc: Loc, age: usize) -> ValueId {
        if age == 0 { self.slots[loc.index()].latest } else { ValueId(self.words[self.offset(loc, age) + VALUE]) }
    }

    pub fn kind(&self, loc: Loc, age: usize) -> Kind {
        match age {
            0 => Kind::Latest,
            _ if self.words[self.offset(loc, age) + CLOSED] == 0 => Kind::Gap,
            _ => Kind::Closed,
        }
    }

    pub fn writer(&self, loc: Loc, age: usize) -> Writer {
        let writer = self.message(loc, age).map(|message| message[WRITER]).filter(|&writer| writer != NONE);
        writer.map_or(Writer::Initial, |writer| Writer::Thread(Tid(writer)))
    }

    /// The clock that a message carries. It is cut short where it is 0.
    pub fn carried(&self, loc: Loc, age: usize) -> &[u32] {
        self.message(loc, age).map_or(&[], |message| &message[HEAD..][..self.width])
    }

    /// Where in `words` the clock of `holder` is, unless it tracks the seq_cst order.
    fn row(&self, holder: Holder) -> Option<std::ops::Range<usize>> {
        let row = match holder {
            Holder::Cur(thread) => thread.index(),
            Holder::Acq(thread) => self.threads + thread.index(),
            Holder::Rel(thread) => 2 * self.threads + thread.index(),
            Holder::Global => 3 * self.threads,
            _ => return None,
        };
        Some(row * self.width..(row + 1) * self.width)
    }

    /// It is cut short where it is 0.
    #[inline]
    pub fn clock(&self, holder: Holder) -> &[u32] {
        match self.row(holder) {
            Some(row) => &self.words[row],
            None => self.ordering.iter().find(|entry| entry.0 == holder).map_or(&[], |entry| &entry.1),
        }
    }

    fn clock_mut(&mut self, holder: Holder) -> &mut [u32] {
        if let Some(row) = self.row(holder) {
            return &mut self.words[row];
        }
        let at = self.ordering.iter().position(|entry| entry.0 == holder).unwrap_or_else(|| {
            self.ordering.push((holder, self.bottom()));
            self.ordering.len() - 1
        });
        &mut self.ordering[at].1
    }

    pub fn bottom(&self) -> Clock {
        smallvec![0; self.width]
    }

    /// Joins the view of `from` into that of `holder`.
    fn raise(&mut self, holder: Holder, from: Holder) {
        let clock = Clock::from_slice(self.clock(from));
        if !clock.is_empty() {
            join(self.clock_mut(holder), &clock);
        }
    }

    /// The age of the newest message of `loc` that `covers`, or else of the oldest.
    fn newest_that(&self, loc: Loc, covers: impl Fn(&[u32]) -> bool) -> usize {
        let Slot { start, count, .. } = self.slots[loc.index()];
        let (size, mut age) = (self.size(), 0);
        while age + 1 < count as usize
            && !covers(&self.words[start as usize + (count as usize - 1 - age) * size..][..size])
        {
            age += 1;
        }
        age
    }

    /// The age of the oldest message of `loc` that can be read with `clock`.
    pub fn oldest_for(&self, clock: &[u32], loc: Loc) -> usize {
        self.newest_that(loc, |message| self.covers(clock, message))
    }

    /// Whether that is `age`, if it is none of the newer ones.
    #[inline]
    pub fn is_oldest_for(&self, clock: &[u32], loc: Loc, age: usize) -> bool {
        age + 1 >= self.count(loc) || self.covers(clock, &self.words[self.offset(loc, age)..][..self.size()])
    }

    #[inline]
    fn covers(&self, clock: &[u32], message: &[u32]) -> bool {
        message[HEAD + self.width..].iter().zip(clock).any(|(first, seen)| first <= seen)
    }

    /// Visits the stale messages of `loc` that `holder` can read, the `most` newest first. It must not track the seq_cst order.
    #[inline]
    pub fn each_stale(&self, holder: Holder, loc: Loc, most: usize, mut visit: impl FnMut(ValueId, Kind)) {
        let (Slot { start, count, .. }, clock, size) = (self.slots[loc.index()], self.clock(holder), self.size());
        let mut at = start as usize + (count as usize).saturating_sub(1) * size;
        for _ in 1..(count as usize).min(most + 1) {
            if self.covers(clock, &self.words[at..at + size]) {
                break;
            }
            at -= size;
            visit(ValueId(self.words[at + VALUE]), if self.words[at + CLOSED] == 0 { Kind::Gap } else { Kind::Closed });
        }
    }

    pub fn oldest(&self, holder: Holder, loc: Loc) -> usize {
        let clock = self.clock(holder);
        if !holder.tracks_seq_cst() {
            return self.oldest_for(clock, loc);
        }
        self.newest_that(loc, |message| {
            let writer = message[WRITER] as usize;
            let half = if message[ORDER] == Order::SeqCst as u32 { 0 } else { self.threads };
            message[ORDER] != Order::Plain as u32
                && clock.get(half + writer).is_some_and(|&seen| message[HEAD + self.width + writer] <= seen)
        })
    }

    fn misses(&self, clock: &[u32], tick: &Tick) -> bool {
        clock[self.width - self.threads + tick.thread.index()] < tick.access
    }

    pub fn is_behind(&self, clock: &[u32], shadow: Shadow) -> bool {
        let found = self.ticks.binary_search_by_key(&shadow, |tick| tick.shadow);
        found.is_ok_and(|at| self.misses(clock, &self.ticks[at]))
    }

    /// The shadows on which `holder` is behind. It must not track the seq_cst order.
    pub fn lags(&self, holder: Holder) -> impl Iterator<Item = Shadow> + '_ {
        let clock = self.clock(holder);
        self.ticks.iter().filter(move |tick| self.misses(clock, tick)).map(|tick| tick.shadow)
    }

    /// The holder of what the seq_cst order puts before an access, if that is tracked.
    fn exit(&self, thread: Tid, order: Order) -> Option<Holder> {
        let holder = if order == Order::SeqCst { Holder::Seq(thread) } else { Holder::Passed(thread) };
        (self.seq_cst == SeqCst::Tracked && order.is_atomic()).then_some(holder)
    }

    /// Whether an access can be at a message that is in its thread's view, and is not the latest.
    pub fn allows_stale(&self, Access { thread, loc, age, written, order, .. }: Access) -> bool {
        order.is_atomic()
            && (written.is_none() || self.kind(loc, age) == Kind::Gap)
            && self.exit(thread, order).is_none_or(|exit| age <= self.oldest(exit, loc))
    }

    pub fn fence(&mut self, thread: Tid, order: Order) {
        let (cur, acq) = (Holder::Cur(thread), Holder::Acq(thread));
        if order == Order::SeqCst {
            self.raise(acq, Holder::Global);
            let messages = Clock::from_slice(&self.clock(acq)[..self.threads]);
            join(self.clock_mut(Holder::Global), &messages);
            self.raise(Holder::Seq(thread), Holder::Pending(thread));
            self.raise(Holder::Pending(thread), Holder::Seq(thread));
            self.raise(Holder::Passed(thread), Holder::Seq(thread));
        }
        if order.acquires() {
            self.raise(cur, acq);
        }
        if order.releases() {
            self.raise(Holder::Rel(thread), cur);
        }
    }

    /// Makes an access. Without `ticks` its shadow is left out, and without `history` a plain write keeps no message.
    pub fn access(&mut self, access: Access, ticks: bool, history: bool) {
        let Access { thread, loc, age, reads, written, order } = access;
        let (cur, acq) = (Holder::Cur(thread), Holder::Acq(thread));
        let (own, last_half) = (thread.index(), self.width - self.threads);
        let number = self.clock(cur)[own] + 1;
        for holder in [cur, acq] {
            let clock = self.clock_mut(holder);
            (clock[own], clock[last_half + own]) = (number, number);
        }
        if ticks {
            let shadow = Shadow { loc, role: Role::of(thread, written.is_some(), order) };
            self.tick(Tick { shadow, thread, access: number });
        }
        let mut taken = Clock::new();
        if reads && self.count(loc) > 0 {
            let first = self.offset(loc, age) + HEAD + self.width + own;
            self.words[first] = self.words[first].min(number);
            if order.is_atomic() {
                taken = Clock::from_slice(self.carried(loc, age));
                join(self.clock_mut(acq), &taken);
            }
            if order.acquires() {
                join(self.clock_mut(cur), &taken);
            }
        }
        if let Some(value) = written {
            if history || self.count(loc) > 0 {
                self.insert(access, value, number, &taken);
            }
            if age == 0 {
                self.slots[loc.index()].latest = value;
            }
        }
        if self.seq_cst == SeqCst::Tracked {
            self.order(access, number);
        }
    }

    /// A plain write takes the place of all earlier accesses: whatever conflicts with them conflicts with it.
    fn tick(&mut self, tick: Tick) {
        if tick.shadow.role == Role::PlainWrite {
            self.ticks.retain(|other| other.shadow.loc != tick.shadow.loc);
        }
        match self.ticks.binary_search_by_key(&tick.shadow, |other| other.shadow) {
            Ok(at) => self.ticks[at] = tick,
            Err(at) => self.ticks.insert(at, tick),
        }
    }

    fn insert(
        &mut self,
        Access { thread, loc, age, reads, order, .. }: Access,
        value: ValueId,
        number: u32,
        taken: &[u32],
    ) {
        if self.count(loc) == 0 {
            let Slot { start, latest, .. } = self.slots[loc.index()];
            self.add_message(loc, start as usize, [latest.0, NONE, Order::Plain as u32, 0]);
        }
        let anchor = self.offset(loc, age);
        self.words[anchor + CLOSED] = reads.into();
        let at = anchor + self.size();
        self.add_message(loc, at, [value.0, thread.0, order as u32, 0]);
        if order.is_atomic() {
            let source = if order.releases() { Holder::Cur(thread) } else { Holder::Rel(thread) };
            let source = self.row(source).expect("it does not track the seq_cst order");
            self.words.copy_within(source, at + HEAD);
            join(&mut self.words[at + HEAD..], taken);
        }
        self.words[at + HEAD + self.width + thread.index()] = number;
    }

    /// Adds a message that carries nothing, and that nobody has touched.
    fn add_message(&mut self, loc: Loc, at: usize, head: [u32; HEAD]) {
        let (size, length) = (self.size(), self.words.len());
        self.words.resize(length + size, 0);
        self.words.copy_within(at..length, at + size);
        self.words[at..at + HEAD].copy_from_slice(&head);
        self.words[at + HEAD..][..self.width].fill(0);
        self.words[at + HEAD + self.width..at + size].fill(NONE);
        self.slots[loc.index()].count += 1;
        self.slots[loc.index() + 1..].iter_mut().for_each(|slot| slot.start += size as u32);
    }

    /// What an access that has just been made does to the seq_cst order.
    fn order(&mut self, Access { thread, loc, age, written, order, .. }: Access, number: u32) {
        let (seq, later, newest) = (Holder::Seq(thread), Holder::Later(loc), Holder::Newest(loc));
        let (seq_cst, writes) = (order == Order::SeqCst, written.is_some());
        if writes && order.is_atomic() {
            let (entry, half) = if seq_cst { (seq, 0) } else { (Holder::Pending(thread), self.threads) };
            self.clock_mut(entry)[half + thread.index()] = number;
            if age == 0 {
                self.raise(entry, later);
            }
        } else if seq_cst && age == 0 {
            self.raise(seq, newest);
        }
        if writes && age == 0 {
            self.ordering.retain(|entry| entry.0 != newest);
            if seq_cst {
                self.raise(newest, seq);
            }
        }
        // The access comes before whoever is past it, and before all later writes.
        let Some(exit) = self.exit(thread, order) else { return };
        for at in 0..if age > 0 { self.ordering.len() } else { 0 } {
            let holder = self.ordering[at].0;
            if self.oldest(holder, loc) < age {
                self.raise(holder, exit);
            }
        }
        self.raise(later, exit);
    }

    /// Drops the messages of `loc` that none of `holders` can read, and any older than the `most` newest.
    pub fn forget(&mut self, loc: Loc, holders: &[Holder], most: usize) {
        let most = if self.seq_cst == SeqCst::Interleaved { 1 } else { most };
        let readable = holders.iter().map(|&holder| self.oldest(holder, loc)).max().unwrap_or(0) + 1;
        let dropped = self.count(loc).saturating_sub(readable.min(most));
        if dropped > 0 {
            let (start, words) = (self.slots[loc.index()].start as usize, dropped * self.size());
            self.words.drain(start..start + words);
            self.slots[loc.index()].count -= dropped as u32;
            self.slots[loc.index() + 1..].iter_mut().for_each(|slot| slot.start -= words as u32);
        }
    }
}
