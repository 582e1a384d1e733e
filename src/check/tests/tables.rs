//! What a basis needs no cube for: its tables, settling, boxes, and what is known on a piece.

use super::*;

const ESCAPE: Rejection = Rejection::Uncovered(Root::Escape(Tid(0)));

#[test]
fn each_rule_for_tables() {
    Cases::judge(&[tables, roots, settling, boxes, known, live_states]);
}

fn storing() -> Draft {
    Sketch::of(&["(store 0 1) (stop ended)"]).basis("sra", &["(latest 1)"], "(0 1) (0)", "((0) (1))")
}

fn tables(cases: &mut Cases) {
    let basis = storing();
    cases.accept(&basis);
    cases.accept(&basis.set("values", "(1 none 0 7) (0)").set("states", "((1) (1 (0 5)) (0))"));
    for values in ["(0 1)", "(0 1) (0) (0)", "(0 1) ()", "(0 1 0) (0)"] {
        cases.reject(&basis.set("values", values), Rejection::Tables);
    }
    for states in ["", "((0) (1)) ((0))", "()", "((0) (1) (1))"] {
        cases.reject(&basis.set("states", states), Rejection::Tables);
    }
    cases.reject(&basis.set("values", "(0 1) (none)"), Rejection::StartOutside);
    cases.reject(&basis.set("states", "((1))"), Rejection::StartOutside);
    cases.reject(&basis.set("values", "(0) (0)"), ESCAPE);
    cases.reject(&basis.set("states", "((0))"), ESCAPE);
}

fn roots(cases: &mut Cases) {
    let basis = storing();
    for (head, items) in [("clauses", ""), ("clauses", "clear clear"), ("edges", ""), ("edges", "() ()")] {
        cases.reject(&basis.set(head, items), Rejection::Roots);
    }
    cases.accept(&basis.set("clauses", "(split at 0 x1 clear (split latest 1 x1 clear (cover)))"));
    cases.reject(&basis.set("clauses", "(split at 1 x1 clear clear)"), Rejection::Split);
    cases.reject(&basis.set("clauses", "(split at 0 x3 clear (split latest 2 x1 clear clear))"), Rejection::Split);
    cases.reject(&basis.set("clauses", "(split at 0 x3 clear (cover 0))"), Rejection::NoCube(0));
    cases.reject(&basis.set("clauses", "(cover)"), Rejection::Uncovered(Root::Clause(0)));
    // Under SRA, and without hangs, these two trees are ignored.
    let nonsense = "(split at 9 x1 (cover 9) clear)";
    cases.accept(&basis.set("constraint", nonsense).set("hangs", nonsense));
    cases.reject(&basis.set("constraint", nonsense).under("sc"), Rejection::Split);
}

fn settling(cases: &mut Cases) {
    let sketch = Sketch::of(&["(assign 0 5) (progress (assign 1 (add (r 0) (r 0)))) (store 2 (r 1)) (stop ended)"]);
    let basis = |claim, clauses: &[&str], states| sketch.basis(claim, clauses, "(0) (0)", states);
    cases.accept(&basis("sra", &[], "((2 (1 10)))"));
    cases.reject(&basis("sra", &[], "((2 (0 5) (1 10)))"), Rejection::StartOutside);
    cases.accept(&basis("sra", &["(lt 9 (reg 0 0))"], "((2 (0 5) (1 10)))"));
    // A stride is not hidden if an atom sees it or faults, or if it passes a mark that hangs look at.
    let seen = |atom: &str, states| basis("sra", &[&format!("(if (latest 0) {atom} 0)")], states);
    cases.accept(&seen("(eq (pc 0) 2)", "((1 (0 5)) (2 (1 10)))"));
    cases.reject(&seen("(eq (pc 0) 2)", "((2 (1 10)))"), Rejection::StartOutside);
    cases.accept(&seen("(lt (reg 0 0) 3)", "((0) (2 (0 5) (1 10)))"));
    cases.reject(&seen("(lt (reg 0 0) 3)", "((2 (0 5) (1 10)))"), Rejection::StartOutside);
    cases.accept(&seen("(div 0 (pc 0))", "((0) (2 (1 10)))"));
    cases.reject(&seen("(div 0 (pc 0))", "((2 (1 10)))"), Rejection::StartOutside);
    cases.reject(&basis("sra hangs", &[], "((2 (1 10)))"), Rejection::StartOutside);

    let counting = |test: &str, states| {
        let code = format!("(assign 0 (add (r 0) 1)) (branch {test} 0) (stop ended)");
        Sketch::of(&[&code]).basis("sra", &[], "(0) (0)", states)
    };
    cases.accept(&counting("(lt (r 0) 500)", "((2))"));
    cases.reject(&counting("(lt (r 0) 501)", "((2))"), Rejection::StartOutside);
    cases.accept(&counting("(lt (r 0) 501)", "((0 (0 500)) (2))"));
    // A register that feeds only itself is dead.
    cases.accept(&counting("1", "((0) (1))"));
}

fn boxes(cases: &mut Cases) {
    let adding = Sketch::of(&["(load 0 0) (inner (store 0 (add (r 0) 1))) (inner (branch 1 0))"]);
    let uncut = Sketch { constraint: "(lt (latest 0) 1)", ..adding }.basis("sc", &[], "(0 1) (0)", "((0))");
    let basis = uncut.set("constraint", "(split latest 0 x1 clear (cover 9))");
    cases.accept(&basis);
    cases.reject(&uncut, ESCAPE);
    cases.reject(&basis.with("(latest 0) 1", "(latest 0) 2"), ESCAPE);
    cases.reject(&basis.under("sra"), ESCAPE);

    let long = |padding| {
        Sketch::of(&[&long_stretch(padding)]).basis("sc", &[], "(0) (0)", &format!("((0) ({}))", 3 + padding))
    };
    cases.accept(&long(1));
    cases.reject(&long(2), ESCAPE);
}

fn known(cases: &mut Cases) {
    let clear = |clause| Sketch::of(&["(stop ended)"]).basis("sc", &[clause], "(0 1) (0 1)", "((0))");
    cases.accept(&clear("(sub (latest 0) (latest 0))"));
    cases.accept(&clear("(if (latest 0) (sub (latest 1) (latest 1)) 0)"));
    cases.accept(&clear("(if (div 1 0) 0 0)"));
    for unknown in ["(latest 0)", "(mul (eq (latest 0) 2) (latest 1))", "(if (latest 0) (pc 0) 1)", "(mul (div 1 0) 0)"]
    {
        cases.reject(&clear(unknown), Rejection::NotClear(Root::Clause(0)));
    }
}

fn live_states(cases: &mut Cases) {
    let waiting = |first: &str, other: &str| {
        let waiter = format!("{first} (branch (eq (r 0) 0) 0) (stop ended)");
        Sketch::of(&[&waiter, other]).basis("sra hangs", &[], "(0 1) (0)", "((0) (2)) ((0))")
    };
    let (load, hang) = ("(load 0 0)", Rejection::NotClear(Root::Hang));
    cases.reject(&waiting(load, "(stop ended)"), hang.clone());
    cases.accept(&waiting(load, "(stop assumed)"));
    cases.accept(&waiting("(idle (load 0 0))", "(stop ended)"));
    cases.accept(&waiting("(progress (load 0 0))", "(stop ended)"));
    cases.accept(&waiting(load, "(store 1 0) (branch 1 0)"));
    cases.reject(&waiting(load, "(update 0 1 1 (r 0)) (branch 1 0)"), hang.clone());
    // Each value opens a different way out, but an unwritten location opens none.
    let either = waiting(load, "(stop ended)").with("(eq (r 0) 0) 0", "(r 0) 2");
    cases.accept(&either);
    cases.reject(&either.set("values", "(0 1 none) (0)"), hang.clone());

    let raised = waiting(load, "(store 0 1) (stop ended)").set("states", "((0) (2)) ((0) (1))");
    let raised = raised.set("cubes", "(cube (at 1 x2) (latest 0 x1) (needs))");
    cases.accept(&raised.set("hangs", "(split at 1 x1 clear (split latest 0 x1 (cover 0) clear))"));
    cases.reject(&raised.set("hangs", "(split at 1 x1 clear (split latest 0 x1 clear clear))"), hang);
    cases.reject(&raised.set("hangs", "(split at 1 x1 clear (cover 0))"), Rejection::Uncovered(Root::Hang));
}
