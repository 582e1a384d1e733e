//! The machine of SRA, run forward, over table entries. SC is the same with only the last messages kept.
//!
//! A view is held as a vector clock, which counts for each thread how many of its writes have been seen.
//! That is smaller than a position for each location, and stays valid when old messages are dropped.

use smallvec::SmallVec;

use crate::certificate::{Holder, Writer};
use crate::cube::{Kind, List, Opt, bits};
use crate::program::{Loc, Tid};
use crate::tables::ValueId;

/// The words of a message before its clock: its value, and its writer or [`INITIAL`].
const HEAD: usize = 2;
const INITIAL: u32 = u32::MAX;

type Writers = SmallVec<[Writer; 8]>;
pub type Clock = SmallVec<[u32; 8]>;

/// Invariant: each location has a message, and its messages are in modification order.
#[derive(Clone, Debug)]
pub struct Clocks {
    /// The length of a clock: the number of threads, or 0 under SC.
    width: usize,
    /// For each location, where its messages start; and last, where they all end.
    starts: Vec<u32>,
    /// The threads' clocks, then the messages.
    words: Vec<u32>,
}

#[derive(Clone, Copy, Debug)]
pub struct Message<'m>(&'m [u32]);

impl Message<'_> {
    pub fn value(self) -> ValueId {
        ValueId(self.0[0])
    }

    pub fn writer(self) -> Writer {
        if self.0[1] == INITIAL { Writer::Initial } else { Writer::Thread(Tid(self.0[1])) }
    }

    fn seen_by(self, clock: &[u32]) -> bool {
        let writer = self.0[1] as usize;
        clock.get(writer).is_none_or(|&seen| self.0[HEAD + writer] <= seen)
    }

    /// `clock` after reading it.
    pub fn joined(self, clock: &[u32]) -> Clock {
        let mut joined = Clock::from_slice(clock);
        joined.iter_mut().zip(&self.0[HEAD..]).for_each(|(own, &carried)| *own = carried.max(*own));
        joined
    }
}

impl Clocks {
    pub fn new(threads: usize, values: &[ValueId], sequential: bool) -> Clocks {
        let width = if sequential { 0 } else { threads };
        let mut memory = Clocks { width, starts: Vec::new(), words: vec![0; width * width] };
        for value in values {
            memory.starts.push(memory.words.len() as u32);
            memory.words.extend([value.0, INITIAL].into_iter().chain(std::iter::repeat_n(0, width)));
        }
        memory.starts.push(memory.words.len() as u32);
        memory
    }

    pub fn clock(&self, thread: Tid) -> &[u32] {
        &self.words[thread.index() * self.width..][..self.width]
    }

    /// The clock of `holder`. Only the threads themselves have one.
    pub fn view(&self, holder: Holder) -> &[u32] {
        let Holder::Cur(thread) = holder else { unreachable!("under SRA a thread has one view") };
        self.clock(thread)
    }

    /// The message `age` places before the last of `loc`.
    pub fn message(&self, loc: Loc, age: usize) -> Message<'_> {
        let size = HEAD + self.width;
        Message(&self.words[self.starts[loc.index() + 1] as usize - (age + 1) * size..][..size])
    }

    /// Whether `loc` has any message but the last.
    pub fn has_old(&self, loc: Loc) -> bool {
        (self.starts[loc.index() + 1] - self.starts[loc.index()]) as usize > HEAD + self.width
    }

    /// The age of the oldest message of `loc` that a thread with this clock can read.
    pub fn oldest(&self, clock: &[u32], loc: Loc) -> usize {
        let size = HEAD + self.width;
        let first = self.starts[loc.index()] as usize;
        let mut at = self.starts[loc.index() + 1] as usize - size;
        let mut age = 0;
        while at > first && !Message(&self.words[at..at + size]).seen_by(clock) {
            at -= size;
            age += 1;
        }
        age
    }

    /// Visits the values of the stale messages of `loc` that `holder` can read, the `most` newest first.
    #[inline]
    pub fn each_stale(&self, holder: Holder, loc: Loc, most: usize, mut visit: impl FnMut(ValueId, Kind)) {
        let (clock, size) = (self.view(holder), HEAD + self.width);
        let words = &self.words[self.starts[loc.index()] as usize..self.starts[loc.index() + 1] as usize];
        let (mut at, end) = (words.len() - size, words.len().saturating_sub((most + 1) * size));
        while at > end && !Message(&words[at..]).seen_by(clock) {
            at -= size;
            visit(Message(&words[at..]).value(), Kind::Closed);
        }
    }

    pub fn read(&mut self, thread: Tid, loc: Loc, age: usize) {
        let carried = self.starts[loc.index() + 1] as usize - (age + 1) * (HEAD + self.width) + HEAD;
        for other in 0..self.width {
            let own = thread.index() * self.width + other;
            self.words[own] = self.words[own].max(self.words[carried + other]);
        }
    }

    pub fn write(&mut self, thread: Tid, loc: Loc, value: ValueId) {
        let end = self.starts[loc.index() + 1] as usize;
        if self.width == 0 {
            self.words[end - HEAD] = value.0;
            return;
        }
        self.words[thread.index() * (self.width + 1)] += 1;
        let size = HEAD + self.width;
        let length = self.words.len();
        self.words.resize(length + size, 0);
        self.words.copy_within(end..length, end + size);
        self.words[end..end + HEAD].copy_from_slice(&[value.0, thread.0]);
        self.words.copy_within(thread.index() * self.width..(thread.index() + 1) * self.width, end + HEAD);
        self.starts[loc.index() + 1..].iter_mut().for_each(|start| *start += size as u32);
    }

    /// Drops the messages of `loc` that no thread can read, and any older than the `most` newest.
    /// Dropping readable messages only takes behaviours away.
    pub fn forget(&mut self, loc: Loc, most: usize) {
        let (first, end) = (self.starts[loc.index()] as usize, self.starts[loc.index() + 1] as usize);
        let (most, mut readable) = (most.min((end - first) / (HEAD + self.width)), 1);
        for thread in Tid::range(self.width) {
            // Mostly some thread can read them all, and the others need no look.
            if readable < most {
                readable = readable.max(self.oldest(self.clock(thread), loc) + 1);
            }
        }
        let kept = end - readable.min(most) * (HEAD + self.width);
        if kept > first {
            self.words.drain(first..kept);
            self.starts[loc.index() + 1..].iter_mut().for_each(|start| *start -= (kept - first) as u32);
        }
    }
}

/// Reading lists.
impl Clocks {
    pub fn can_read(&self, list: &List) -> bool {
        self.reads_from(self.view(list.holder), &list.options)
    }

    pub fn strike_readable(&self, list: &List, place: usize, values: &mut [u64]) {
        let (option, after) = (&list.options[place], &list.options[place + 1..]);
        self.read_then(self.view(list.holder), &list.options[..place], &mut |clock| {
            let mut failed = Writers::new();
            for age in (0..=self.oldest(clock, option.loc)).rev() {
                let message = self.message(option.loc, age);
                let (value, writer) = (message.value().index(), message.writer());
                let by_writer = option.allows(writer) && !failed.contains(&writer);
                if by_writer && bits::contains(values, value) {
                    if self.reads_from(&message.joined(clock), after) {
                        bits::remove(values, value);
                    } else {
                        failed.push(writer);
                    }
                }
            }
            false
        });
    }

    fn reads_from(&self, clock: &[u32], options: &[Opt]) -> bool {
        let Some((last, options)) = options.split_last() else { return true };
        self.read_then(clock, options, &mut |clock| self.can_take(clock, last))
    }

    /// Whether `option` can read any message.
    fn can_take(&self, clock: &[u32], option: &Opt) -> bool {
        let messages =
            &self.words[self.starts[option.loc.index()] as usize..self.starts[option.loc.index() + 1] as usize];
        for (age, message) in messages.rchunks(HEAD + self.width).map(Message).enumerate() {
            if option.accepts(message.value(), message.writer(), age == 0) {
                return true;
            } else if option.last || message.seen_by(clock) {
                break;
            }
        }
        false
    }

    /// Whether `then` holds of a clock that reading `options` leads to.
    fn read_then(&self, clock: &[u32], options: &[Opt], then: &mut impl FnMut(&[u32]) -> bool) -> bool {
        let Some((option, rest)) = options.split_first() else { return then(clock) };
        self.earliest(clock, option).any(|message| self.read_then(&message.joined(clock), rest, then))
    }

    /// Each writer's earliest message that `option` can read. It has the smallest view, so no later one does better.
    fn earliest(&self, clock: &[u32], option: &Opt) -> impl Iterator<Item = Message<'_>> {
        let oldest = if option.last { 0 } else { self.oldest(clock, option.loc) };
        let mut tried = Writers::new();
        (0..oldest + 1).rev().filter_map(move |age| {
            let message = self.message(option.loc, age);
            let first =
                option.accepts(message.value(), message.writer(), age == 0) && !tried.contains(&message.writer());
            first.then(|| tried.push(message.writer())).map(|()| message)
        })
    }
}
