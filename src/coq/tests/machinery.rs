//! The cache, the processes and the exported folder.

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;
use std::time::Duration;

use super::modules::{Module, THEORY_ROOT};
use super::*;
use crate::certificate::Evidence;
use crate::front::most;
use crate::machine::Move;
use crate::program::{Expr, Instr, Line, Loc, Mark, Observable, Op, Place, Tid};

/// One thread counts in location 0, and the witness takes it to `count`.
fn counter(count: u32) -> Certificate {
    let program = "(locations 1) (plain) (lookups)
        (threads (thread (registers 1) (update 0 0 1 (add (r 0) 1)) (branch 1 0)))
        (starts (start (memory 0) (registers (0)))) (constraint 1)";
    let steps: String = (0..count).map(|stamp| format!("(0 {stamp}) (0 0)")).collect();
    let witness = format!("(witness (start 0) (steps {steps}) (spins))");
    certificate("sra reachable", program, &format!("(eq (latest 0) {count})"), &witness)
}

#[test]
fn the_theorem_is_one_line_of_qualified_names() {
    let theorem = "Theorem claim_0 : Sracert.Spec.Reachable.reachable Sracert.Spec.Reachable.SRA \
        Certified.Statement.program Certified.Statement.property_0.";
    assert_eq!(replayed(Proof::of(&counter(1), 1)).unwrap().theorems, [theorem]);
}

#[test]
fn a_rejection_names_its_claim_among_hundreds() {
    let mut certificate = counter(10_000);
    certificate.also = (0..300).map(|claim| counter(claim % 7).proof).collect();
    let proof = Proof::of(&certificate, 2);
    assert!(proof.modules.iter().any(|module| module.name == "Part1"));
    assert_eq!(replayed(proof).unwrap().theorems.len(), 301);
    let Evidence::Witness(witness) = &mut certificate.also[200].evidence else { unreachable!() };
    witness.moves.push(Move { thread: Tid(0), choice: 0 });
    assert!(matches!(replayed(Proof::of(&certificate, 2)), Err(Error::Rejected { claim: 201, .. })));
}

#[test]
fn long_and_deep_programs_fit_in_coqs_stack() {
    on_deep_stack(|| {
        let mut certificate = counter(1);
        let program = &mut certificate.program;
        program.locations = most::LOCATIONS;
        program.starts[0].memory.resize(most::LOCATIONS, None);
        program.lookups.push((-150..150).collect());
        let wide = Line { mark: Mark::Unmarked, instr: Instr::Choose(vec![Place(0); 300]) };
        program.threads[0].code.push(wide);
        let last = Expr::Var(Observable::Written(Loc::new(most::LOCATIONS - 1)));
        let deep = (1..most::DEPTH).fold(last, |sum, _| Expr::apply(Op::Add, sum, Expr::Const(0)));
        certificate.proof.property.clauses = vec![deep.equals(0)];
        replayed(Proof::of(&certificate, 1)).unwrap();
    });
}

#[test]
fn no_string_of_a_certificate_reaches_coq() {
    let plain = Certificate::parse(include_str!("../../certificate/every-form.cert")).unwrap();
    let texts = |certificate| Vec::from_iter(Proof::of(certificate, 4).modules.into_iter().map(|module| module.text));
    assert_eq!(texts(&plain), texts(&Certificate { source: Default::default(), ..plain.clone() }));
}

fn edited(mut proof: Proof, old: &str, new: &str) -> Proof {
    let theorems = proof.modules.last_mut().unwrap();
    assert!(theorems.text.contains(old));
    theorems.text = theorems.text.replace(old, new).into();
    proof
}

fn admitted() -> Proof {
    edited(Proof::of(&counter(1), 1), "vm_cast_no_check (@eq_refl bool true). Qed.", "Admitted.")
}

#[test]
fn assumptions_and_other_errors_are_failures_not_rejections() {
    assert!(matches!(replayed(admitted()), Err(Error::Failed { message, .. }) if message.contains("assumptions")));
    let broken = edited(Proof::of(&counter(1), 1), "a_witness", "nonsense");
    assert!(matches!(replayed(broken), Err(Error::Failed { message, .. }) if message.contains("nonsense")));
}

#[test]
fn imports_are_those_that_coqdep_finds() {
    let (theory, base) = (modules::whole_theory(), scratch_folder().unwrap());
    theory.iter().for_each(|module| module.write(base.path()).unwrap());
    let mut coqdep = Command::new("coqdep");
    coqdep.current_dir(&base).args(["-Q", THEORY_ROOT.folder, THEORY_ROOT.name]);
    let rules = coqdep.args(theory.iter().map(|module| module.file("v"))).output().unwrap().stdout;
    let rules = String::from_utf8(rules).unwrap();
    for module in &theory {
        let rule = rules.lines().find(|rule| rule.starts_with(&format!("{} ", module.file("vo")))).unwrap();
        let needed: Vec<_> = rule.split_once(':').unwrap().1.split_whitespace().collect();
        let expected: BTreeSet<_> =
            (0..theory.len()).filter(|&other| needed.contains(&&*theory[other].file("vo"))).collect();
        assert_eq!(BTreeSet::from_iter(module.imports(&theory)), expected, "{}", module.name);
    }
}

/// `B` imports `A`, and `C` stands alone.
fn small_theory() -> [Module; 3] {
    let texts = [("A", "Definition a := 1."), ("B", "\nFrom Sracert Require A."), ("C", "")];
    texts.map(|(name, text)| Module { root: THEORY_ROOT, name: name.to_owned(), text: text.into() })
}

/// A `coqc` that first runs the shell command `before` in the folder `at`, whenever it is asked to compile.
fn wrapped_coq(at: &Path, before: &str) -> Compiler {
    let path = at.join("coqc");
    let script = format!("#!/bin/sh\nif [ $# -gt 1 ]; then at='{}'; {before}; fi\nexec coqc \"$@\"\n", at.display());
    fs::write(at.join("script"), script).unwrap();
    // A file that this process wrote cannot be run while a child of another test still holds it open.
    assert!(Command::new("cp").arg(at.join("script")).arg(&path).status().unwrap().success());
    fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).unwrap();
    Compiler::find(&path, &Budget::unlimited()).unwrap()
}

/// A cache, and a compiler that notes what it compiles.
struct Watched {
    folder: TempDir,
    coq: Compiler,
}

impl Watched {
    fn new() -> Watched {
        let folder = scratch_folder().unwrap();
        let coq = wrapped_coq(folder.path(), "for last; do :; done; basename $last .v >> \"$at/log\"");
        Watched { folder, coq }
    }

    fn provide(&self, cache: &str) -> cache::Compiled {
        let cache = self.folder.path().join(cache);
        cache::provide(&small_theory(), Some(&cache), &self.coq, 1, &Budget::unlimited()).unwrap()
    }

    /// The modules compiled since the last call.
    fn compiled(&self) -> String {
        let log = self.folder.path().join("log");
        let names = fs::read_to_string(&log).unwrap_or_default().replace('\n', "");
        fs::write(log, "").unwrap();
        names
    }
}

#[test]
fn a_damaged_or_stale_cache_is_rebuilt() {
    let mut watched = Watched::new();
    let theory = watched.provide("cache").base().join("theory");
    assert_eq!(watched.compiled(), "ABC");
    let after = |damage: &dyn Fn() -> std::io::Result<()>| {
        damage().unwrap();
        watched.provide("cache");
        watched.compiled()
    };
    assert_eq!(after(&|| Ok(())), "");
    assert_eq!(after(&|| fs::write(theory.join("A.vo"), "cut short")), "AB");
    assert_eq!(after(&|| fs::remove_file(theory.join("B.vo"))), "B");
    assert_eq!(after(&|| fs::write(theory.join("C.seal"), "")), "C");
    assert_eq!(after(&|| fs::remove_dir_all(&theory)), "ABC");
    watched.coq.identity.push(b'+');
    assert_ne!(watched.provide("cache").base().join("theory"), theory);
    assert_eq!(watched.compiled(), "ABC");
}

#[test]
fn the_order_in_which_modules_are_asked_for_damages_none() {
    let (watched, [a, mut b, c]) = (Watched::new(), small_theory());
    b.text = "\nFrom Sracert Require A C.".into();
    for theory in [[a.clone(), c.clone(), b.clone()], [c, a, b]] {
        cache::provide(&theory, Some(watched.folder.path()), &watched.coq, 1, &Budget::unlimited()).unwrap();
    }
    assert_eq!(watched.compiled(), "ACB");
}

#[test]
fn runs_at_once_compile_each_module_once() {
    let watched = Watched::new();
    std::thread::scope(|scope| {
        for _ in 0..3 {
            scope.spawn(|| assert!(watched.provide("cache").base().join("theory/B.vo").exists()));
        }
    });
    assert_eq!(watched.compiled(), "ABC");
}

#[test]
fn waiting_for_the_cache_ends_at_the_time_limit() {
    let watched = Watched::new();
    let base = watched.provide("cache").base().to_owned();
    fs::remove_dir_all(base.join("theory")).unwrap();
    let held = fs::File::open(base.join("lock")).unwrap();
    held.lock().unwrap();
    let budget = Budget::new(Some(Duration::from_millis(20)), None);
    let waited = cache::provide(&small_theory(), base.parent(), &watched.coq, 1, &budget);
    assert!(matches!(waited, Err(Error::Limit(Limit::Time))));
}

#[test]
fn a_cache_that_cannot_be_written_is_read_or_passed_over() {
    // Permissions do not bind root, so something of the wrong kind stands in the way instead.
    let watched = Watched::new();
    let temporary = watched.provide("coqc/cache");
    let base = temporary.base().to_owned();
    assert!(base.join("theory/B.vo").exists());
    drop(temporary);
    assert!(!base.exists());

    let base = watched.provide("cache").base().to_owned();
    fs::remove_file(base.join("lock")).and_then(|()| fs::create_dir(base.join("lock"))).unwrap();
    assert_eq!(watched.provide("cache").base(), base);
    fs::remove_file(base.join("theory/C.vo")).unwrap();
    assert!(matches!(watched.provide("cache"), cache::Compiled::Temporary(_)));
}

#[test]
fn an_interrupt_ends_coq_and_leaves_nothing() {
    let folder = scratch_folder().unwrap();
    let coq =
        wrapped_coq(folder.path(), "echo $$ \"$PWD\" > \"$at/new\"; mv \"$at/new\" \"$at/started\"; exec sleep 600");
    let (budget, started) = (Budget::unlimited(), folder.path().join("started"));
    std::thread::scope(|scope| {
        let replay = scope.spawn(|| run(Proof::of(&counter(1), 1), &coq, None, 1, &budget));
        while !started.exists() && !replay.is_finished() {
            std::thread::sleep(compiler::POLL);
        }
        budget.interrupt();
        assert!(matches!(replay.join().unwrap(), Err(Error::Limit(Limit::Interrupted))));
    });
    let started = fs::read_to_string(started).unwrap();
    let (process, scratch) = started.trim_end().split_once(' ').unwrap();
    let process = rustix::process::Pid::from_raw(process.parse().unwrap()).unwrap();
    assert!(rustix::process::test_kill_process(process).is_err());
    assert!(!Path::new(scratch).exists());
}

#[test]
fn a_missing_coq_is_told_from_one_that_crashes() {
    let (folder, budget) = (scratch_folder().unwrap(), Budget::unlimited());
    assert!(matches!(Compiler::find(&folder.path().join("coqc"), &budget), Err(Error::Missing)));
    let crashed = run(Proof::of(&counter(1), 1), &wrapped_coq(folder.path(), "exit 9"), None, 1, &budget);
    assert!(matches!(crashed, Err(Error::Failed { message, .. }) if message.contains('9')));
}

/// Whether `make` accepts `proof`. To save time, the folder is given the compiled theory.
fn made(proof: Proof) -> bool {
    let (folder, theory) = (scratch_folder().unwrap(), modules::theory_for(&proof.modules));
    let compiled = cache::provide(&theory, Some(&shared_cache()), &COQ, 2, &Budget::unlimited()).unwrap();
    folder::write(&[theory.clone(), proof.modules].concat(), folder.path()).unwrap();
    for file in theory.iter().map(|module| module.file("vo")) {
        fs::write(folder.path().join(&file), fs::read(compiled.base().join(&file)).unwrap()).unwrap();
    }
    let make = || Command::new("make").current_dir(&folder).output().unwrap().status.success();
    let accepted = make();
    assert_eq!(make(), accepted);
    accepted
}

#[test]
fn make_fails_on_a_false_proof_or_an_assumption() {
    assert!(made(Proof::of(&counter(1), 1)));
    assert!(!made(admitted()));
    let mut forged = counter(1);
    forged.proof.property = counter(2).proof.property;
    assert!(!made(Proof::of(&forged, 1)));
}

#[test]
fn an_export_replaces_only_an_earlier_export() {
    let parent = scratch_folder().unwrap();
    let folder = parent.path().join("new/proof");
    let statement = || fs::read_to_string(folder.join("proof/Statement.v")).unwrap();
    export(&counter(1), &folder).unwrap();
    export(&counter(77), &folder).unwrap();
    assert!(statement().contains("77"));
    fs::write(folder.join("notes"), "mine").unwrap();
    assert!(matches!(export(&counter(1), &folder), Err(Error::Io { .. })));
    assert!(matches!(export(&counter(1), &folder.join("notes")), Err(Error::Io { .. })));
    assert!(statement().contains("77") && fs::read_to_string(folder.join("notes")).unwrap() == "mine");
    assert_eq!(fs::read_dir(parent.path().join("new")).unwrap().count(), 1);
}
