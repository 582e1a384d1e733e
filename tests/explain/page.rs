//! The page, in a real browser.

use super::browser::Browser;
use super::{Desk, fixed};

const PANEL: &str = ":checked + .row + .panel";

fn open(browser: &mut Browser, desk: &Desk) {
    desk.explain("--html a.html");
    browser.open(&desk.path("a.html"));
    assert_eq!(browser.requests.len(), 1, "{:?}", browser.requests);
    assert!(!desk.read("a.html").contains("<script"));
}

/// Requires that the panel says `words`, and that it and the checked row can be seen.
fn shows(browser: &mut Browser, words: &[&str]) {
    let panel = browser.html(PANEL);
    assert!(words.iter().all(|word| panel.contains(word)), "{panel}");
    assert!(browser.rect(":not(:checked) + .row + .panel").is_none());
    let [row, graph, panel] = [":checked + .row", ".graph", PANEL].map(|selector| browser.rect(selector).unwrap());
    assert!(graph.top <= row.top && row.bottom <= graph.bottom + 1.0, "{row:?} is outside {graph:?}");
    assert!(graph.right <= panel.left + 1.0);
}

fn a_short_run(browser: &mut Browser) {
    let desk = Desk::holding(&fixed("stale-read"));
    open(browser, &desk);
    shows(browser, &["The whole run"]);
    for edge in ["path.po", "path.rf", "path.mo", "path.fr.cycle"] {
        assert!(browser.rect(edge).is_some());
    }
    browser.click(".row[for=run0-2]");
    shows(browser, &["Step 2 of 6", "write turn = 1"]);
    let lit = |browser: &mut Browser| [7, 8, 9].map(|line| browser.shaded(&format!(".line0-{line}")));
    assert_eq!(lit(browser), [false, true, false]);
    assert_eq!([1, 3].map(|step| browser.shaded(&format!(".row[for=run0-{step}]"))), [false, true]);
    browser.press_down();
    shows(browser, &["Step 3 of 6"]);
    assert_eq!(lit(browser), [false, false, true]);
    browser.click(&format!("{PANEL} label:last-child"));
    shows(browser, &["Step 4 of 6"]);
    (0..2).for_each(|_| browser.press_down());
    shows(browser, &["Step 6 of 6", "takes the initial flag[0] = 0", "misses flag[0] = 1 of step 1"]);
    let [row, node] = [":checked + .row", "g.stale"].map(|selector| browser.rect(selector).unwrap());
    assert!(row.top < node.top && node.bottom < row.bottom);
}

fn a_long_run(browser: &mut Browser) {
    let desk = Desk::checked(include_str!("../../examples/traps/deep.sra"), 1);
    open(browser, &desk);
    browser.click(&format!("{PANEL} label:last-child"));
    shows(browser, &["At the end", "n = 100"]);
    browser.click(&format!("{PANEL} label"));
    shows(browser, &["Step 400 of 400"]);
    let [row, node] = [":checked + .row", "g:last-child"].map(|selector| browser.rect(selector).unwrap());
    assert!(row.top < node.top && node.bottom < row.bottom);
}

/// The graph scrolls sideways to the step that is shown.
fn a_wide_run(browser: &mut Browser) {
    let desk = Desk::checked("shared x = 0; thread P(i in 0..8) { await CAS(x, i, i + 1) == i; } never x == 8;", 1);
    open(browser, &desk);
    browser.click(".row[for=run0-7]");
    browser.press_down();
    shows(browser, &["Step 8 of 8", "P(7)"]);
    let [graph, node] = [".graph", "g:last-child"].map(|selector| browser.rect(selector).unwrap());
    assert!(graph.left <= node.left && node.right <= graph.right, "{node:?} is outside {graph:?}");
}

fn a_basis(browser: &mut Browser) {
    let desk = Desk::holding(&fixed("peterson"));
    open(browser, &desk);
    assert!(browser.rect(".facts li").is_some() && browser.html(".facts").contains("P(1) cannot read"));
    assert!(browser.html("body").contains("update turn to 1"));
}

#[test]
#[ignore = "needs Chromium: `make browser` runs it"]
fn the_page_steps_through_a_run_in_chromium() {
    let mut browser = Browser::start();
    a_short_run(&mut browser);
    a_long_run(&mut browser);
    a_wide_run(&mut browser);
    a_basis(&mut browser);
}
