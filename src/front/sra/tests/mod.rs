//! Tests of the reader, and what they share.

use std::path::Path;

use crate::front::{Compiled, Files, Settings};
use crate::limits::Budget;

#[test]
fn every_example_compiles() {
    let examples = Path::new(env!("CARGO_MANIFEST_DIR")).join("examples");
    for row in std::fs::read_to_string(examples.join("expected.tsv")).unwrap().lines().skip(1) {
        let cells: Vec<_> = row.split('\t').collect();
        let defines = cells[1].split(' ').filter_map(|pair| pair.split_once('='));
        let settings =
            Settings { defines: defines.map(|(a, b)| (a.into(), b.into())).collect(), ..Settings::default() };
        let files = Files::on_disk(&examples.join(cells[0])).unwrap();
        let compiled: Compiled = super::compile(files, &settings, &Budget::unlimited()).expect(row);
        assert_eq!(compiled.warnings, [], "{row}");
    }
}
