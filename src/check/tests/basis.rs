//! Cubes, their predecessors, cover and renamings.

use super::*;

#[test]
fn each_rule_for_cubes() {
    Cases::judge(&[names, starts, predecessors, cuts, escapes, races, renamings]);
}

fn uncovered(cube: usize, thread: u32) -> Rejection {
    Rejection::Predecessor { cube, thread: Tid(thread) }
}

/// Nothing is ever written, so no cube has a predecessor, and each holds if it holds at the start.
fn idle(cubes: &[&str]) -> Draft {
    let cubes: String = cubes.iter().map(|cube| format!("(cube {cube} (needs))")).collect();
    let basis = Sketch::of(&["(stop ended) (stop ended) (stop ended)"; 2]);
    basis.basis("sra", &[], "(0 1 2) (0 1)", "((0) (1) (2)) ((0))").set("cubes", &cubes)
}

fn names(cases: &mut Cases) {
    cases.accept(&idle(&["(at 0 x2) (at 1 x1) (latest 1 x2) (list 1 (last 1) (1 x1 1))"]));
    let lists = ["(list 2 (0 x2))", "(list 0 (2 x2))", "(list 0 (0 x2) (last 2))", "(list 0 (0 x2 2))"];
    for unnamed in ["(at 2 x2)", "(latest 2 x2)"].into_iter().chain(lists) {
        cases.reject(&idle(&["(at 0 x2)", unnamed]), Rejection::Cube(1));
    }
    cases.accept(&idle(&["(latest 0 x2)"]).under("sc"));
    cases.reject(&idle(&["(list 0 (0 x2))"]).under("sc"), Rejection::Cube(0));
    let basis = idle(&["(at 0 x2)"]);
    cases.accept(&basis.set("needs", "0").set("edges", "(0) ()"));
    cases.reject(&basis.set("needs", "1"), Rejection::NoCube(1));
    cases.reject(&basis.set("edges", "() (1)"), Rejection::NoCube(1));
    cases.reject(&basis.set("needs", "(0 0)"), Rejection::NoRenaming(0));
}

fn starts(cases: &mut Cases) {
    cases.accept(&idle(&["(at 0 x1) (latest 1 x2)", "(list 0 (0 x0 stale))", "(list 0 (0 x1 1))", "(at 1 xe)"]));
    for cube in ["", "(at 0 x1) (latest 1 x3)", "(list 0 (last 1) (0 x1 initial))", "(list 0 (0 x1 stale))"] {
        cases.reject(&idle(&[cube]), Rejection::HoldsStart(0));
    }
    let second = "(start (memory 0 0) (registers (0 0) (0 0))) (start (memory 0 1) (registers (0 0) (0 0)))";
    cases.reject(&idle(&["(latest 1 x2)"]).set("starts", second), Rejection::HoldsStart(0));
}

fn predecessors(cases: &mut Cases) {
    let reader = "(load 0 1) (branch (eq (r 0) 0) 0) (load 0 0) (branch (r 0) 5) (stop failed) (stop ended)";
    let threads = ["(store 0 1) (store 1 1) (stop ended)", reader];
    let basis =
        Sketch::of(&threads).basis("sra", &["(eq (pc 1) 4)"], "(0 1) (0 1)", "((0) (1) (2)) ((0) (2) (3) (4) (5))");
    let basis = basis.set("clauses", "(split at 1 x8 (cover 0) clear)").set(
        "cubes",
        "(cube (at 1 xc) (needs 1)) (cube (at 1 x2) (list 1 (0 x1)) (needs 2))
         (cube (list 1 (1 x2) (0 x1)) (needs 3)) (cube (at 0 x2) (list 0 (0 x1)) (needs))",
    );
    cases.accept(&basis);
    cases.reject(&basis.with("(needs 1)", "(needs)"), uncovered(0, 1));
    cases.reject(&basis.with("(needs 3)", "(needs 0)"), uncovered(2, 0));
    cases.reject(&basis.with("(store 0 1) (store 1 1)", "(store 1 1) (store 0 1)"), uncovered(2, 0));
    cases.reject(&basis.with("(list 1 (1 x2) (0 x1))", "(list 1 (0 x1) (1 x2))"), uncovered(1, 1));
    cases.reject(&basis.with("(split at 1 x8", "(split at 1 x18"), Rejection::Uncovered(Root::Clause(0)));

    // Under SC a read takes the latest value, and under either model an update does.
    let waiting = |model, access: &str| {
        let code = format!("{access} (branch (eq (r 0) 0) 0) (stop ended)");
        let basis = Sketch::of(&[&code]).basis(model, &[], "(0 1) (0)", "((0) (2))");
        basis.set("cubes", "(cube (at 0 x2) (needs 1)) (cube (latest 0 x2) (needs))")
    };
    cases.accept(&waiting("sc", "(load 0 0)"));
    cases.reject(&waiting("sra", "(load 0 0)"), uncovered(0, 0));
    cases.accept(&waiting("sra", "(update 0 0 1 (r 0))"));

    let constrained = Sketch { constraint: "(latest 1)", ..Sketch::of(&["(store 0 1) (stop ended)"]) };
    let basis = constrained.basis("sc", &[], "(0 1) (0 1)", "((0) (1))");
    let basis = basis.set("cubes", "(cube (at 0 x2) (needs 1)) (cube (latest 1 x2) (needs))");
    cases.accept(&basis.set("constraint", "(split latest 1 x1 clear clear)"));
    cases.reject(&basis, uncovered(0, 0));
}

fn cuts(cases: &mut Cases) {
    // The states where thread 0 has moved, or location 0 has changed, are to be covered.
    let covering = |cubes: &[&str]| {
        let needs: String = (0..cubes.len()).map(|cube| format!(" {cube}")).collect();
        let tree = format!("(split at 0 x1 (split latest 0 x1 clear (cover{needs})) (cover{needs}))");
        idle(cubes).set("property", "(or (pc 0) (latest 0))").set("clauses", &tree)
    };
    let open = Rejection::Uncovered(Root::Clause(0));
    // Each of these can cut only once the next has.
    let rounds = ["(at 0 x2) (latest 0 x1)", "(at 0 x4) (latest 0 x1)", "(latest 0 x2)", "(list 1 (0 x4))"];
    cases.accept(&covering(&rounds));
    cases.reject(&covering(&rounds[..3]), open.clone());
    cases.reject(&covering(&["(at 0 x6)", "(latest 0 x2)", "(list 1 (0 x4 0))"]), open.clone());
    // These hold every bad state, but each sticks out in two places.
    let quarters = ["(latest 0 x2) (latest 1 x1)", "(latest 0 x2) (latest 1 x2)", "(latest 0 x4) (latest 1 x1)"];
    let quarters = [&quarters[..], &["(latest 0 x4) (latest 1 x2)", "(at 0 x6)"]].concat();
    cases.reject(&covering(&quarters), open);
}

fn escapes(cases: &mut Cases) {
    // Reading 1 leads to a division by zero.
    let covered = |guard: &str, cube: &str| {
        let code = format!("(update 0 0 {guard} (div (r 0) (sub (r 0) 1))) (branch 1 0)");
        let basis = Sketch::of(&[&code]).basis("sra", &[], "(0 1) (0)", "((0))");
        basis.set("cubes", &format!("(cube {cube} (needs))")).set("edges", "(0)")
    };
    let (faulty, escape) = ("(div 1 (sub (r 0) 1))", Rejection::Uncovered(Root::Escape(Tid(0))));
    cases.accept(&covered("1", "(latest 0 x2)"));
    cases.reject(&covered("1", "(latest 0 x2)").set("edges", "()"), escape.clone());
    cases.accept(&covered(faulty, "(list 0 (0 x2))"));
    cases.reject(&covered(faulty, "(latest 0 x2)"), escape);
}

fn races(cases: &mut Cases) {
    let racing = |claim, access: &str| {
        let code = format!("{access} (stop ended)");
        Sketch::of(&[&code, &code]).basis(claim, &[], "(0) (0)", "((0) (1)) ((0) (1))")
    };
    let race = Rejection::Uncovered(Root::Race(Tid(0)));
    cases.accept(&racing("sra", "(store 1 0)"));
    cases.reject(&racing("sra races", "(store 0 0)"), race.clone());
    cases.reject(&racing("ra", "(store 0 0)"), race.clone());
    cases.accept(&racing("ra races", "(update 0 1 1 0)"));
    cases.accept(&racing("sra data-races", "(store 0 0)"));
    cases.reject(&racing("sra data-races", "(load 0 1)"), race);
    let never_stale = "(cube (list 0 (1 x0 stale)) (needs)) (cube (list 1 (1 x0 stale)) (needs))";
    cases.accept(&racing("sra data-races", "(load 0 1)").set("cubes", never_stale).set("edges", "(0) (1)"));
}

fn renamings(cases: &mut Cases) {
    let locker = "(update 0 0 (eq (r 0) 0) 1) (branch (r 0) 0) (store 0 0) (branch 1 0)";
    let basis = Sketch::of(&[locker; 2]).basis("sra", &[], "(0 1) (0)", "((0) (2)) ((0) (2))");
    let basis = (basis.set("renamings", "(renaming (threads (1 0 1) (0 0 1)) (locations (0 0 1) (1 0)))"))
        .set("cubes", "(cube (at 0 x2) (at 1 x2) (needs 1 (1 0))) (cube (at 0 x2) (latest 0 x1) (needs 0))");
    cases.accept(&basis);
    cases.accept(&basis.under("sc"));
    cases.reject(&basis.with("(needs 1 (1 0))", "(needs 1)"), uncovered(0, 0));
    cases.reject(&basis.with("(needs 1 (1 0))", "(needs 1 (1 1))"), Rejection::NoRenaming(1));
    for no_symmetry in [
        basis.set("threads", "(1 0 1)"),
        basis.set("threads", "(1 0 1) (1 0 1)"),
        basis.set("threads", "(1 0 1) (2 0 1)"),
        basis.set("threads", "(1 0 0) (0 0 1)"),
        basis.set("threads", "(1 0 1 2) (0 0 1)"),
        basis.set("threads", "(1 1 0) (0 1 0)"),
        basis.set("locations", "(0 1 0) (1 0)"),
        basis.set("locations", "(1 0 1) (0 0)"),
        basis.with("(store 0 0)", "(store 0 1)"),
    ] {
        cases.reject(&no_symmetry, Rejection::Renaming(0));
    }
    // No edge touches location 1, so only the starts tell whether its values can be swapped.
    let swapped = basis.set("values", "(0 1) (0 1)").set("locations", "(0 0 1) (1 1 0)");
    cases.reject(&swapped, Rejection::Renaming(0));
    cases.accept(&swapped.with("(starts ", "(starts (start (memory 0 1) (registers (0 0) (0 0)))"));
    let cut = basis.under("sc").set("constraint", "(split latest 0 x1 clear clear)");
    cases.reject(&cut, Rejection::ConstrainedRenaming);
}
