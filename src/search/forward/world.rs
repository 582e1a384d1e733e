//! A state of the whole program, and the bytes that stand for it in the table of visited states.
//!
//! Invariant: unpacking a packed world gives it back, but for its tags.

use super::automaton::NodeId;
use super::memory::{Memory, Message, View};
use crate::program::{Loc, Tid};

#[derive(Clone, Debug, Default)]
pub struct World {
    pub threads: Vec<NodeId>,
    pub memory: Memory,
    /// The thread that is inside an atomic stretch.
    pub inside: Option<Tid>,
    /// A write/write race has happened, if the explorer was asked to remember that.
    pub raced: bool,
}

fn put(bytes: &mut Vec<u8>, mut number: u64) {
    while number >= 0x80 {
        bytes.push(number as u8 | 0x80);
        number >>= 7;
    }
    bytes.push(number as u8);
}

fn take(bytes: &mut &[u8]) -> u64 {
    let length = bytes.iter().take_while(|&&byte| byte >= 0x80).count() + 1;
    let (digits, rest) = bytes.split_at(length);
    *bytes = rest;
    digits.iter().rev().fold(0, |number, &byte| number << 7 | u64::from(byte & 0x7f))
}

fn put_view(bytes: &mut Vec<u8>, view: View, width: usize) {
    bytes.extend((0..width).map(|index| (view >> (8 * index)) as u8));
}

fn take_view(bytes: &mut &[u8], width: usize) -> View {
    let (digits, rest) = bytes.split_at(width);
    *bytes = rest;
    digits.iter().rev().fold(0, |view, &byte| view << 8 | View::from(byte))
}

/// The first byte of a packed message holds these flags and, in its other bits, a small value.
const OPEN: u8 = 0x80;
const HIDES: u8 = 0x40;
const NO_VALUE: u8 = 0x3f;
const LARGE_VALUE: u8 = 0x3e;

fn put_message(bytes: &mut Vec<u8>, message: &Message, width: usize) {
    let flags = if message.open { OPEN } else { 0 } | if message.view != 0 { HIDES } else { 0 };
    match message.value {
        None => bytes.push(flags | NO_VALUE),
        Some(value) if (0..LARGE_VALUE.into()).contains(&value) => bytes.push(flags | value as u8),
        Some(value) => {
            bytes.push(flags | LARGE_VALUE);
            put(bytes, value as u64);
        }
    }
    if message.view != 0 {
        put_view(bytes, message.view, width);
    }
}

fn take_message(bytes: &mut &[u8], loc: Loc, width: usize) -> Message {
    let first = bytes[0];
    *bytes = &bytes[1..];
    let value = match first & NO_VALUE {
        NO_VALUE => None,
        LARGE_VALUE => Some(take(bytes) as i64),
        small => Some(small.into()),
    };
    let view = if first & HIDES != 0 { take_view(bytes, width) } else { 0 };
    Message { loc, value, view, open: first & OPEN != 0, tag: 0 }
}

impl World {
    pub fn copy_from(&mut self, other: &World) {
        self.threads.clone_from(&other.threads);
        self.memory.copy_from(&other.memory);
        (self.inside, self.raced) = (other.inside, other.raced);
    }

    pub fn pack(&self, bytes: &mut Vec<u8>) {
        let Memory { stale, latest, views } = &self.memory;
        let width = stale.len().div_ceil(8);
        bytes.clear();
        put(bytes, self.inside.map_or(0, |thread| u64::from(thread.0) + 1) << 1 | u64::from(self.raced));
        put(bytes, stale.len() as u64);
        for (node, &view) in self.threads.iter().zip(views) {
            put(bytes, node.0.into());
            put_view(bytes, view, width);
        }
        for message in stale {
            put(bytes, message.loc.0.into());
            put_message(bytes, message, width);
        }
        latest.iter().for_each(|message| put_message(bytes, message, width));
    }

    /// Overwrites `self`, which must be a world of the same program.
    pub fn unpack(&mut self, mut bytes: &[u8]) {
        let bytes = &mut bytes;
        let Memory { stale, latest, views } = &mut self.memory;
        let flags = take(bytes);
        self.raced = flags & 1 == 1;
        self.inside = (flags >> 1).checked_sub(1).map(|thread| Tid(thread as u32));
        let count = take(bytes) as usize;
        let width = count.div_ceil(8);
        for (node, view) in self.threads.iter_mut().zip(views) {
            *node = NodeId(take(bytes) as u32);
            *view = take_view(bytes, width);
        }
        stale.clear();
        for _ in 0..count {
            let loc = Loc(take(bytes) as u32);
            stale.push(take_message(bytes, loc, width));
        }
        latest.iter_mut().for_each(|message| *message = take_message(bytes, message.loc, width));
    }
}
