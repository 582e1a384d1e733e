//! What a proof does not exercise: the labels, assertions and thread ends that no sample run reached.
//!
//! Invariant: each gap is one spot in the source, however often that was inlined or copied. Samples can miss a spot
//! that some run does reach, so a gap is a doubt and never a finding.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashSet;

use super::abridged;
use crate::front::{Compiled, Position};
use crate::program::{Ending, Expr, Instr, Observable, Op, Place, Thread, Tid};

/// How many jumps are followed to see whether a place leads straight to a violation.
const MOST_JUMPS: usize = 8;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Gap {
    pub position: Position,
    /// Such as ``no run was seen to reach the label `cs` ``.
    pub text: String,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Spot<'a> {
    Label(&'a str),
    Assertion,
    End,
}

/// Of the threads that have a copy of a spot.
#[derive(Default)]
struct Copies {
    reached: BTreeSet<Tid>,
    /// A property asks whether these stand there, so each must get there itself.
    watched: BTreeSet<Tid>,
}

type Places = FxHashSet<(Tid, Place)>;

/// `reached` says, by thread and place, whether some run stood there. Gaps come in the order of the source.
pub fn gaps(compiled: &Compiled, reached: &[Vec<bool>]) -> Vec<Gap> {
    let (mut watched, mut forbidden) = (Places::default(), Places::default());
    for clause in &compiled.clauses {
        places(&clause.expr, true, &mut watched, &mut forbidden);
    }
    let mut spots: BTreeMap<(Position, Spot), Copies> = BTreeMap::new();
    for (thread, code) in compiled.program.tids().zip(&compiled.program.threads) {
        let possible = code.possible();
        let is_end = |place: usize| possible[place] && code.code[place].instr == Instr::Stop(Ending::Ended);
        // The end may have copies at several spots. To reach one is to end, and the last stands for them all.
        let last_end = (0..code.code.len()).rfind(|&place| is_end(place));
        let ended = (0..code.code.len()).any(|place| is_end(place) && reached[thread.index()][place]);
        for (place, names) in Place::range(code.code.len()).zip(&compiled.names.threads[thread.index()].places) {
            let ends = is_end(place.index());
            let seen = if ends { ended } else { reached[thread.index()][place.index()] };
            // The proof is there to show that such a place is never reached.
            if !seen && jumps(code, place).any(|place| forbidden.contains(&(thread, place))) {
                continue;
            }
            // A label at the end, such as PlusCal's `Done`, would only repeat the gap.
            let labels = names.labels.iter().filter(|_| !ends).map(|label| Spot::Label(label));
            for spot in labels
                .chain(names.assertion.then_some(Spot::Assertion))
                .chain((last_end == Some(place.index())).then_some(Spot::End))
            {
                let copies = spots.entry((names.position, spot)).or_default();
                copies.reached.extend(seen.then_some(thread));
                if spot == Spot::End || (spot != Spot::Assertion && watched.contains(&(thread, place))) {
                    copies.watched.insert(thread);
                }
            }
        }
    }
    let gap = |((position, spot), copies): ((Position, Spot), Copies)| {
        let late = copies.watched.difference(&copies.reached);
        let late: Vec<String> = late.map(|thread| compiled.names.threads[thread.index()].name.clone()).collect();
        let text = match (spot, copies.reached.is_empty()) {
            (Spot::Assertion, true) => "to reach this assertion".to_owned(),
            (Spot::Label(label), true) => format!("to reach the label `{label}`"),
            _ if late.is_empty() => return None,
            (Spot::Label(label), _) => format!("in which {} reaches the label `{label}`", abridged(late, "or")),
            _ => format!("in which {} ends", abridged(late, "or")),
        };
        Some(Gap { position, text: format!("no run was seen {text}") })
    };
    spots.into_iter().filter_map(gap).collect()
}

/// Collects the places that `expr` names. If `expr` is `enough` for a violation, so may a place be by itself.
fn places(expr: &Expr<Observable>, enough: bool, watched: &mut Places, forbidden: &mut Places) {
    let mut visit = |expr, enough| places(expr, enough, watched, forbidden);
    match expr {
        Expr::Apply(op, a, b) => match (op, &**a, &**b) {
            (Op::Eq, &Expr::Var(Observable::Pc(thread)), &Expr::Const(place)) => {
                let place = u32::try_from(place).map(|place| (thread, Place(place)));
                if enough { forbidden } else { watched }.extend(place);
            }
            _ => [a, b].into_iter().for_each(|operand| visit(operand, false)),
        },
        Expr::If(test, yes, no) => {
            let either = enough && **yes == Expr::Const(1);
            [test, yes, no].into_iter().for_each(|operand| visit(operand, either));
        }
        Expr::Lookup(_, index) => visit(index, false),
        Expr::Const(_) | Expr::Var(_) => {}
    }
}

fn jumps(thread: &Thread, from: Place) -> impl Iterator<Item = Place> {
    std::iter::successors(Some(from), |&place| thread.jump(place)).take(MOST_JUMPS)
}
