//! The `.sra` programs: every column of their table, RA, and those with memory orders.

use crate::Tally;
use crate::support::{Expectation, defines, expectations, options, table};

pub fn expected(tally: &mut Tally) {
    let folder = tally.shared.join("programs");
    for row in table(&folder.join("expected.tsv")) {
        let (name, file) = (&row["file"], folder.join(&row["file"]));
        for expectation in expectations(&row) {
            tally.expect(name, &file, None, &expectation);
        }
        // The table does not give the RA verdict of a racy program. An answer must be certified, and keep a bug of SRA.
        if row["ww_race"] == "yes" {
            let options = format!("{} --model ra", defines(&row));
            let answer = tally.check(&file, &options, None);
            if answer["cause"] == "race" && row["sra"] == "safe" {
                tally.skip(&format!("{name} {options}"), "it is racy, and the search leaves it open");
                continue;
            }
            let verdict = if answer["verdict"] == "unsafe" { "unsafe" } else { &row["sra"] };
            tally.judge(name, &file, &Expectation::new(&options, verdict), &answer);
        }
    }
    tally.expect("paper/2+2w.sra", &folder.join("paper/2+2w.sra"), None, &Expectation::new("--model ra", "unsafe"));
}

pub fn c11(tally: &mut Tally) {
    let folder = tally.shared.join("programs/c11");
    for row in table(&folder.join("expected.tsv")).iter().filter(|row| row["c11"] != "?") {
        let expectation = Expectation::new(&format!("{} --model c11", defines(row)), &row["c11"]);
        tally.expect(&row["file"], &folder.join(&row["file"]), None, &expectation);
    }
}

pub fn scale(tally: &mut Tally) {
    let folder = tally.shared.join("programs/scale");
    for row in table(&folder.join("expected.tsv")) {
        let expectation = Expectation::new(&options(&row), &row["verdict"]);
        tally.expect(&row["file"], &folder.join(&row["file"]), None, &expectation);
    }
}

pub fn hard(tally: &mut Tally) {
    let folder = tally.shared.join("programs");
    for row in table(&folder.join("hard.tsv")) {
        tally.attempt(&row["file"], &folder.join(&row["file"]), None, &defines(&row));
    }
}
