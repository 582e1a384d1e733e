//! Whether a holder over views can read a list.

use smallvec::SmallVec;

use super::clocks::Clock;
use super::views::{Views, join};
use crate::certificate::Shadow;
use crate::cube::{List, Opt, bits};
use crate::program::Loc;

/// A view, part of the way through a list.
struct Reader {
    clock: Clock,
    /// For some locations, how many of the newest messages are still in view at most. Later entries override.
    bounds: SmallVec<[(Loc, usize); 4]>,
}

impl Reader {
    fn bound(&self, loc: Loc) -> usize {
        self.bounds.iter().rfind(|bound| bound.0 == loc).map_or(usize::MAX, |bound| bound.1)
    }
}

/// The clocks with which the rest of a list has failed, from older messages. No greater clock does better.
#[derive(Default)]
struct Failures(SmallVec<[Clock; 4]>);

impl Failures {
    fn rule_out(&self, clock: &[u32]) -> bool {
        self.0.iter().any(|failed| failed.iter().zip(clock).all(|(failed, own)| failed <= own))
    }
}

impl Views {
    pub fn can_read(&self, list: &List) -> bool {
        self.reads_from(&self.reader(list), &list.options, list.behind)
    }

    pub fn strike_readable(&self, list: &List, place: usize, letters: &mut [u64]) {
        let (option, after) = (&list.options[place], &list.options[place + 1..]);
        self.read_then(&self.reader(list), &list.options[..place], &mut |reader| {
            let mut failures = Failures::default();
            for (age, letter) in self.offers(reader, option) {
                let mut rest = |next: &Reader| self.reads_from(next, after, list.behind);
                if bits::contains(letters, letter) && self.read(reader, option, age, &mut failures, &mut rest) {
                    bits::remove(letters, letter);
                }
            }
            false
        });
    }

    fn reader(&self, list: &List) -> Reader {
        if !list.holder.tracks_seq_cst() {
            return Reader { clock: Clock::from_slice(self.clock(list.holder)), bounds: SmallVec::new() };
        }
        let bound = list.options.first().map(|first| (first.loc, self.oldest(list.holder, first.loc) + 1));
        Reader { clock: self.bottom(), bounds: bound.into_iter().collect() }
    }

    fn reads_from(&self, reader: &Reader, options: &[Opt], behind: Option<Shadow>) -> bool {
        match (behind, options.split_last()) {
            (Some(shadow), _) => {
                self.is_behind(&reader.clock, shadow)
                    && self.read_then(reader, options, &mut |reader| self.is_behind(&reader.clock, shadow))
            }
            (None, Some((last, options))) => self.read_then(reader, options, &mut |reader| self.can_take(reader, last)),
            (None, None) => true,
        }
    }

    /// Whether `then` holds of a view that reading `options` leads to.
    fn read_then(&self, reader: &Reader, options: &[Opt], then: &mut impl FnMut(&Reader) -> bool) -> bool {
        let Some((option, rest)) = options.split_first() else { return then(reader) };
        let mut failures = Failures::default();
        self.offers(reader, option).any(|(age, letter)| {
            bits::contains(&option.letters, letter)
                && self.read(reader, option, age, &mut failures, &mut |next| self.read_then(next, rest, then))
        })
    }

    /// The age and letter of each message in view whose writer `option` allows, the oldest first.
    fn offers(&self, reader: &Reader, option: &Opt) -> impl Iterator<Item = (usize, usize)> {
        let ages = (0..reader.bound(option.loc).min(self.oldest_for(&reader.clock, option.loc) + 1)).rev();
        ages.filter_map(move |age| Some((age, self.letter(option, age)?)))
    }

    /// Whether `option` can read any message. Newer ones are tried first, which mostly saves finding the oldest.
    fn can_take(&self, reader: &Reader, option: &Opt) -> bool {
        for age in 0..reader.bound(option.loc) {
            if self.letter(option, age).is_some_and(|letter| bits::contains(&option.letters, letter)) {
                return true;
            } else if self.is_oldest_for(&reader.clock, option.loc, age) {
                break;
            }
        }
        false
    }

    /// The letter of a message, if `option` allows its writer.
    #[inline]
    fn letter(&self, option: &Opt, age: usize) -> Option<usize> {
        let (loc, values) = (option.loc, 64 * (option.letters.len() / 3));
        let allowed = option.allows(self.writer(loc, age));
        allowed.then(|| self.kind(loc, age) as usize * values + self.value(loc, age).index())
    }

    /// Whether `then` holds after `option` has read the message of age `age`.
    fn read(
        &self,
        reader: &Reader,
        option: &Opt,
        age: usize,
        failures: &mut Failures,
        then: &mut dyn FnMut(&Reader) -> bool,
    ) -> bool {
        let mut clock = Clock::from_slice(&reader.clock);
        if option.acquire {
            join(&mut clock, self.carried(option.loc, age));
        }
        if failures.rule_out(&clock) {
            return false;
        }
        let mut next = Reader { clock, bounds: SmallVec::from_slice(&reader.bounds) };
        next.bounds.push((option.loc, age + usize::from(!option.past)));
        let holds = then(&next);
        failures.0.extend((!holds).then_some(next.clock));
        holds
    }
}
