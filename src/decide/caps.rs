//! Finds the counters that move one way, and a bound for each past which its values behave alike.
//!
//! Invariant: no location is in two caps, and each bound lies just past the constants that its counter is compared with.

use std::collections::BTreeSet;

use crate::certificate::most;
use crate::limits::{Budget, Limit};
use crate::program::erasure::{Collapse, Reach, Runs, Span, Stage, Uses};
use crate::program::{Expr, Instr, Loc, Observable, Program};

/// How many passes over the program the choice may take.
const MOST_PASSES: usize = 1_000;

/// The caps of all such counters in `program`, but for the locations that are `barred`.
pub fn choose(
    program: &Program,
    reach: &Reach,
    conditions: &[&Expr<Observable>],
    barred: &dyn Fn(Loc) -> bool,
    budget: &Budget,
) -> Result<Vec<Stage>, Limit> {
    let mut chooser = Chooser { program, reach, conditions, barred, budget, passes: 0 };
    let computed = program.lines().zip(reach.spans.iter().flatten()).filter_map(|(line, span)| match &line.instr {
        Instr::Store { value, .. } | Instr::Update { value, .. } if !matches!(value, Expr::Const(_)) => {
            Some((span.start, span.end))
        }
        _ => None,
    });
    let mut caps: Vec<Stage> = Vec::new();
    for (start, end) in BTreeSet::from_iter(computed) {
        let Some(cap) = chooser.around(chooser.locs(&(start..end)).collect())? else { continue };
        // Counters that share a location need one bound. Those that share a bound need only one stage.
        let meets = |other: &Stage| cap.locs.iter().any(|loc| other.locs.binary_search(loc).is_ok());
        let (joined, mut others): (Vec<_>, Vec<_>) =
            caps.iter().cloned().partition(|other| other.how == cap.how || meets(other));
        let locs = joined.iter().chain([&cap]).flat_map(|stage| stage.locs.iter().copied()).collect();
        if let Some(cap) = chooser.around(locs)?
            && others.len() < most::CAPS
            && cap.locs.iter().all(|&loc| Collapse::of(&others, loc).is_none())
        {
            others.push(cap);
            caps = others;
        }
    }
    Ok(caps)
}

struct Chooser<'a> {
    program: &'a Program,
    reach: &'a Reach,
    conditions: &'a [&'a Expr<Observable>],
    barred: &'a dyn Fn(Loc) -> bool,
    budget: &'a Budget,
    passes: usize,
}

impl Chooser<'_> {
    fn locs(&self, span: &Span) -> impl Iterator<Item = Loc> + use<> {
        (span.start.max(0)..span.end.min(self.program.locations as i128)).map(|loc| Loc(loc as u32))
    }

    /// A cap for `locs`, the locations that they are copied to, and the arrays that those are part of.
    fn around(&mut self, mut group: BTreeSet<Loc>) -> Result<Option<Stage>, Limit> {
        while self.passes < MOST_PASSES && !group.iter().copied().any(self.barred) {
            self.passes += 1;
            let locs = Vec::from_iter(group.iter().copied());
            let uses = Uses::new(self.program, self.reach, &Runs::new(&locs), self.conditions, self.budget)?;
            for stray in &uses.strays {
                self.budget.check()?;
                group.extend(self.locs(stray));
            }
            if uses.opaque || group.len() == locs.len() {
                return Ok(tightest(&uses).filter(|&how| uses.allow(how)).map(|how| Stage { how, locs }));
            }
        }
        Ok(None)
    }
}

/// `None` for what does not count, or counts both ways.
fn tightest(uses: &Uses) -> Option<Collapse> {
    match (uses.falls, uses.rises) {
        (true, false) => uses.compared.first().map_or(Some(0), |least| least.checked_sub(1)).map(Collapse::Floor),
        (false, true) => uses.compared.last().map_or(Some(0), |most| most.checked_add(1)).map(Collapse::Ceiling),
        _ => None,
    }
}
