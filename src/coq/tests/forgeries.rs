//! Real certificates, forged by editing their text. The built-in checker and Coq alone must each refuse them.

use super::*;
use crate::check;

fn peterson(exchange: &str) -> Certificate {
    example("locks/peterson.sra", &[("EXCHANGE", exchange)], Model::Sra)
}

#[track_caller]
fn refused(forgery: &Certificate) {
    let built_in = check::certificate(forgery, 1, &Budget::unlimited());
    assert!(matches!(built_in, Err(check::Error::Rejected { claim: 0, .. })), "{built_in:?}");
    let in_coq = replayed(Proof::of(forgery, 1));
    assert!(matches!(in_coq, Err(Error::Rejected { claim: 0, .. })), "{in_coq:?}");
}

/// Edits the lines inside the first list that opens with the line `head`.
fn forged(certificate: &Certificate, head: &str, edit: impl FnOnce(&mut Vec<String>)) -> Certificate {
    let mut lines: Vec<_> = certificate.to_text().lines().map(str::to_owned).collect();
    let first = lines.iter().position(|line| line.trim() == head).unwrap();
    let closing = lines[first].replace(head, ")");
    let last = first + lines[first..].iter().position(|line| *line == closing).unwrap();
    let mut inside = lines[first + 1..last].to_vec();
    edit(&mut inside);
    lines.splice(first + 1..last, inside);
    Certificate::parse(&lines.join("\n")).unwrap()
}

fn claiming(certificate: &Certificate, old: &str, new: &str) -> Certificate {
    let (text, old) = (certificate.to_text(), format!("(claim {old})"));
    assert!(text.contains(&old));
    Certificate::parse(&text.replacen(&old, &format!("(claim {new})"), 1)).unwrap()
}

#[test]
fn the_originals_are_accepted() {
    for original in [peterson("1"), peterson("0")] {
        replayed(Proof::of(&original, 1)).unwrap();
    }
}

#[test]
fn a_cube_dropped() {
    refused(&forged(&peterson("1"), "(cubes", |cubes| _ = cubes.pop()));
    // The same, with every need still naming a cube that exists.
    refused(&forged(&peterson("1"), "(cubes", |cubes| cubes[0] = "(cube (at 0 x0) (needs))".to_owned()));
}

#[test]
fn a_step_changed() {
    // The first write is now given a stamp that its thread has already seen.
    refused(&forged(&peterson("0"), "(steps", |steps| {
        let write = steps.iter_mut().find(|step| step.ends_with(" 1)")).unwrap();
        *write = write.replace(" 1)", " 0)");
    }));
}

#[test]
fn a_table_entry_changed() {
    refused(&forged(&peterson("1"), "(values", |tables| tables[0] = tables[0].replace('1', "2")));
    refused(&forged(&peterson("1"), "(states", |states| states[2] = "(0 (0 99))".to_owned()));
}

#[test]
fn another_program_swapped_in() {
    let (safe, broken) = (peterson("1"), peterson("0"));
    for (original, other) in [(&safe, &broken), (&broken, &safe)] {
        let mut forgery = other.clone();
        forgery.proof.evidence = original.proof.evidence.clone();
        refused(&forgery);
    }
}

#[test]
fn a_claim_moved_to_a_model_under_which_it_is_false() {
    let sb = |model| example("paper/sb.sra", &[], model);
    refused(&claiming(&sb(Model::Sc), "sc unreachable", "sra unreachable"));
    refused(&claiming(&sb(Model::Sra), "sra reachable", "sc reachable"));
    let two_plus_two = |model| example("paper/2+2w.sra", &[], model);
    refused(&claiming(&two_plus_two(Model::Sra), "sra unreachable", "ra unreachable"));
    refused(&claiming(&two_plus_two(Model::Ra), "ra reachable", "sra reachable"));
}

#[test]
fn a_claim_given_a_flag_under_which_it_is_false() {
    let racy = example("paper/2+2w.sra", &[], Model::Sra);
    refused(&claiming(&racy, "sra unreachable", "sra unreachable races"));
    let hanging = example("structures/parker.sra", &[("HANDSHAKE", "0")], Model::Sra);
    let mut forgery = hanging.clone();
    forgery.proof.property.hangs = true;
    refused(&forgery);
}
