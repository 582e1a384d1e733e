//! The C, C++ and Rust programs. Each row must get its verdict, and Coq replays each lock that runs for ever.

use std::path::Path;

use crate::support::{Expectation, defines, record, table};
use crate::{LIMIT, SAMPLE, Tally, expected_only};

const ENDLESS: &str = "N=2 ROUNDS=0";
const LOCKS: [&str; 6] = ["/tas.c", "/mcs.c", "/rwlock.c", "/futex_mutex.c", "/spin_mutex.rs", "/rwlock.rs"];
/// It updates one word with two sizes, which is refused unless this is given.
const MIXED: (&str, &str) = ("libraries/ck/ticket.c", "--mixed-size widen");

pub fn expected(tally: &mut Tally) {
    let folder = tally.shared.join("source");
    for row in table(&folder.join("expected.tsv")) {
        let (name, file, defines) = (&row["file"], folder.join(&row["file"]), defines(&row));
        let endless = row["defines"] == ENDLESS && LOCKS.iter().any(|lock| name.ends_with(lock));
        let widen = if name == MIXED.0 { MIXED.1 } else { "" };
        let (case, answer) =
            (format!("{name} {defines}"), tally.check(&file, &format!("{defines} {LIMIT} {widen}"), None));
        let result = Expectation::new(&defines, &row["c11"]).judge(&answer).and_then(|()| {
            let replay = endless || tally.replay_all || tally.certificates.is_multiple_of(SAMPLE);
            tally.certificates += 1;
            tally.replayed += usize::from(replay);
            let certificate = Path::new(answer["certificate"].as_str().ok_or("no certificate was written")?);
            // A second build of Rust is slow, so most of those are held against the IR that they carry.
            let given = replay || !name.ends_with(".rs");
            let options = format!("{} {}", if given { &defines } else { "" }, if replay { "" } else { "--no-coq" });
            let verified = record("verify", certificate, &options, given.then_some(("--source", &*file)).as_slice());
            let sourced = verified["source"] != "differs";
            expected_only(&verified, &row["c11"])
                .and(sourced.then_some(()).ok_or("its IR gives another program".into()))
        });
        tally.note(&case, result);
    }
}
