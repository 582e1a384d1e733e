//! A theorem about an erased and capped program carries over to the original, under each kind of model.

use super::*;
use crate::certificate::Proof as Claimed;
use crate::decide::{Finding, erasure};
use crate::program::erasure::{Collapse, Stage};
use crate::program::{Expr, FairSet, Liveness, Loc, Member, Observable, Promise, Tid};
use crate::search::Fate;

#[test]
fn each_theorem_is_about_the_original() {
    let sketch = Sketch::of(&["(update 0 0 1 (add (r 0) 1)) (update 1 2 1 (sub (r 1) 1)) (store 1 1) (branch 1 0)"]);
    let draft = Sketch { starts: &["0 0 0"], ..sketch }.witness("sra", "(eq (latest 1) 2) (eq (latest 2) 1)", "");
    let original = draft.with("(locations 2)", "(locations 3)").parsed();
    let (program, property) = (&original.program, &original.proof.claim.property);
    let (options, budget) = (&Default::default(), &Budget::unlimited());
    let safe = |model| match erasure::reachability(program, model, property, options, budget) {
        Ok(Finding::Unreachable { basis, .. }) => Claimed::unreachable(model, property.clone(), basis),
        other => panic!("{other:?}"),
    };
    let live = Liveness {
        promises: vec![Promise { trigger: None, outcome: Expr::Var(Observable::Latest(Loc(2))) }],
        fair_sets: vec![FairSet { strong: false, members: vec![Member::Any(Tid(0))] }],
    };
    let holds = |model| match erasure::liveness(program, model, &[&live], options, budget) {
        Ok(Fate::Hold(mut ranked)) => Claimed::holds(model, live.clone(), ranked.remove(0).into()),
        _ => panic!("it holds under {model:?}"),
    };
    let mut also = Vec::from([Model::Sc, Model::Ra, Model::C11, Model::Psi].map(safe));
    also.extend([Model::Sc, Model::Ra, Model::C11].map(holds));
    let certificate = Certificate { proof: safe(Model::Sra), also, ..original.clone() };
    for proof in certificate.proofs() {
        let cap = Collapse::Floor(if proof.claim.kind.is_liveness() { -1 } else { 0 });
        let stages = [(Collapse::ToZero, 0), (cap, 2)].map(|(how, loc)| Stage { how, locs: vec![Loc(loc)] });
        assert_eq!(proof.erased(), stages);
    }
    assert_eq!(Certificate::parse(&certificate.to_text()).as_ref(), Ok(&certificate));
    let theorems = replayed(Proof::of(&certificate, 1)).unwrap().theorems;
    assert!(theorems.len() == 8 && theorems.iter().all(|theorem| !theorem.contains("erase")), "{theorems:?}");
}
