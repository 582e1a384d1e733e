//! The `.sra` programs: every column of their table, and RA.

use crate::Tally;
use crate::support::{Expectation, brief, defines, expectations, table};

pub fn expected(tally: &mut Tally) {
    let folder = tally.shared.join("programs");
    for row in table(&folder.join("expected.tsv")) {
        let (name, file) = (&row["file"], folder.join(&row["file"]));
        for expectation in expectations(&row) {
            tally.expect(name, &file, None, &expectation);
        }
        // The table does not give the RA verdict of a racy program, but no basis may claim one.
        if row["ww_race"] == "yes" {
            let answer = tally.check(&file, &format!("{} --model ra", defines(&row)), None);
            let honest = match answer["verdict"].as_str() {
                Some("safe") => answer["certified"] == false,
                Some("unsafe") => answer["certified"] == true,
                _ => answer["race"]["kind"] == "ww-race",
            };
            tally.note(&format!("{name} {} --model ra", defines(&row)), honest.then_some(()).ok_or(brief(&answer)));
        }
    }
    tally.expect("paper/2+2w.sra", &folder.join("paper/2+2w.sra"), None, &Expectation::new("--model ra", "unsafe"));
}

pub fn hard(tally: &mut Tally) {
    let folder = tally.shared.join("programs");
    for row in table(&folder.join("hard.tsv")) {
        tally.attempt(&row["file"], &folder.join(&row["file"]), None, &defines(&row));
    }
}
