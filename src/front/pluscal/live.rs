//! Removes the assignments to registers whose values nothing reads.

use std::collections::BTreeSet;

use super::analysis::Steps;
use super::eval::Evaluator;
use super::halt::Reading;
use super::layout::SlotId;
use super::term::{Term, Terms, Var};
use super::tree::{Act, Point, Tree};

/// The slots that clauses mention are `observed`, and so are live everywhere.
pub fn prune(evaluator: &mut Evaluator<'_>, steps: &mut Steps, observed: &BTreeSet<SlotId>) -> Reading<()> {
    let mut live = vec![BTreeSet::new(); steps.len()];
    let mut grew = true;
    while std::mem::take(&mut grew) {
        for (index, tree) in steps.values().enumerate().rev() {
            let (mut needed, mut work) = (BTreeSet::new(), 0);
            tree.each_act(&mut |act| {
                let after = if let Act::Exit(target, _) = act {
                    steps.get_index_of(target).map(|index| &live[index])
                } else {
                    None
                };
                work += 1 + after.map_or(0, BTreeSet::len);
                needs(&evaluator.terms, act, after, observed, &mut needed);
            });
            evaluator.spend(work, tree.at)?;
            grew |= needed.len() > live[index].len();
            live[index] = needed;
        }
    }
    let live: rustc_hash::FxHashMap<Point, _> = steps.keys().cloned().zip(live).collect();
    for tree in steps.values_mut() {
        let whole = std::mem::replace(tree, Tree::leaf(Act::Dead, tree.at));
        *tree =
            keeping(whole, &|slot, target| observed.contains(&slot) || target.is_some_and(|t| live[t].contains(&slot)));
    }
    Ok(())
}

fn needs(
    terms: &Terms,
    act: &Act,
    after: Option<&BTreeSet<SlotId>>,
    observed: &BTreeSet<SlotId>,
    needed: &mut BTreeSet<SlotId>,
) {
    let read: Vec<Term> = match act {
        Act::Test(term) | Act::Write { value: term, .. } => vec![*term],
        Act::Update { guard, value, .. } => vec![*guard, *value],
        Act::Exit(_, assignments) | Act::Wait(_, assignments) => {
            let kept =
                after.into_iter().flatten().filter(|slot| assignments.binary_search_by_key(slot, |(s, _)| s).is_err());
            needed.extend(kept);
            let is_live = |slot: &SlotId| observed.contains(slot) || after.is_some_and(|after| after.contains(slot));
            assignments.iter().filter(|(slot, _)| is_live(slot)).map(|(_, term)| *term).collect()
        }
        _ => Vec::new(),
    };
    let vars = read.into_iter().flat_map(|term| terms.vars(term));
    needed.extend(vars.filter_map(|var| if let Var::Held(slot) = var { Some(*slot) } else { None }));
}

fn keeping(mut tree: Tree, is_live: &impl Fn(SlotId, Option<&Point>) -> bool) -> Tree {
    match &mut tree.act {
        Act::Exit(target, assignments) => assignments.retain(|(slot, _)| is_live(*slot, Some(target))),
        Act::Wait(_, assignments) => assignments.retain(|(slot, _)| is_live(*slot, None)),
        _ if tree.children.is_empty() => {}
        _ => {
            return Tree::node(
                tree.act,
                tree.children.into_iter().map(|child| keeping(child, is_live)).collect(),
                tree.at,
            );
        }
    }
    tree
}
