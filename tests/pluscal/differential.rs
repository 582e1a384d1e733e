//! Random expressions must have the same value when compiled to code as when evaluated on constants.
//!
//! Each line of `grammar.txt` is a sort and one of its forms, in which `$` and a letter stand for an expression.

use fastrand::Rng;

use crate::Folder;

const GRAMMAR: &str = include_str!("grammar.txt");
const MODULE: &str = include_str!("differential.tla");

fn expression(rng: &mut Rng, sort: &str, depth: usize) -> String {
    let forms = GRAMMAR.lines().filter_map(|line| line.strip_prefix(sort)?.strip_prefix(' '));
    let forms: Vec<_> = forms.filter(|form| depth > 0 || !form.contains('$')).collect();
    let mut pieces = forms[rng.usize(..forms.len())].split('$');
    let first = pieces.next().unwrap().to_owned();
    pieces.fold(first, |text, piece| text + &expression(rng, &piece[..1], depth - 1) + &piece[1..])
}

#[test]
fn compiled_expressions_agree_with_constant_ones() {
    for seed in 0..30 {
        let rng = &mut Rng::with_seed(seed);
        let sort = ["I", "B", "S", "Q", "R"][seed as usize % 5];
        let module = MODULE
            .replace("$TEST", &expression(rng, "B", 1))
            .replace("$NUMBER", &expression(rng, "I", 1))
            .replace("$RESULT", &expression(rng, sort, 2))
            .replace("$DISTURB", if rng.bool() { "X" } else { "X + 1" });
        let model = if seed % 3 == 0 { "sra" } else { "sc" };
        let folder = Folder::with(&[("M.tla", &module)]);
        let run = folder.run(&format!("check M.tla --invariant Inv --jobs 1 --model {model}"));
        assert_eq!(run.code, 0, "seed {seed}\n{module}\n{}", run.said);
    }
}
