//! Where certificates go, and what happens when output can't be written.

use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};

use assert_cmd::assert::OutputAssertExt;

use crate::{Desk, SAFE, Said, UNSAFE};

#[test]
fn files_with_one_stem_get_a_certificate_each() {
    let desk = Desk::with(&[("a/test.sra", SAFE), ("b/test.sra", UNSAFE)]);
    let records = desk.run("check a/test.sra b/test.sra --cert out/new --json", 1).records();
    assert_eq!(desk.list("out/new"), ["test-2.cert", "test.cert"]);
    for record in records {
        let [certificate, file] = ["certificate", "file"].map(|field| record[field].as_str().unwrap());
        desk.run(&format!("verify {certificate} --source {file} --no-coq"), 0);
    }
    desk.run("check a/test.sra --cert one/", 0);
    assert_eq!(desk.list("one"), ["test.cert"]);
}

#[test]
fn an_unwritable_path_is_refused_before_the_search() {
    let desk = Desk::with(&[("a.sra", SAFE), ("b.sra", SAFE)]);
    for arguments in ["a.sra --cert missing/a.cert", "a.sra --cert b.sra/a.cert", "a.sra b.sra --cert b.sra"] {
        assert_eq!(desk.run(&format!("check {arguments}"), 2).err_has("cannot write").out, "");
    }
}

#[test]
fn a_source_is_never_overwritten() {
    let desk = Desk::with(&[("a.sra", SAFE), ("b.sra", SAFE), ("c.txt", SAFE)]);
    for arguments in ["a.sra --cert ./a.sra", "--cert b.sra a.sra", "c.txt --format sra --cert c.txt"] {
        desk.run(&format!("check {arguments}"), 2).err_has("will not overwrite");
    }
    assert_eq!(["a.sra", "b.sra", "c.txt"].map(|name| desk.read(name)), [SAFE; 3]);
}

#[test]
fn nor_is_a_file_that_the_source_reads() {
    let desk = Desk::with(&[("sub/a.sra", "include \"b.inc\";"), ("sub/b.inc", SAFE)]);
    desk.run("check sub/a.sra --cert sub/b.inc", 2).err_has("will not overwrite sub/b.inc");
    assert_eq!(desk.read("sub/b.inc"), SAFE);
}

#[test]
fn a_failed_write_spares_the_old_certificate() {
    let desk = Desk::with(&[("a.sra", SAFE), ("a.cert", "old")]);
    let said = desk.run_limited("-f 0", "check a.sra --cert a.cert --json", 2);
    assert_eq!(said.err_has("cannot write a.cert").record()["verdict"], "error");
    assert_eq!(desk.read("a.cert"), "old");
    assert_eq!(desk.list("."), ["a.cert", "a.sra"]);
}

#[test]
fn a_failed_export_names_the_users_folder_and_leaves_it_as_it_was() {
    let desk = Desk::checked(SAFE, 0);
    desk.run_limited("-f 0", "export a.cert -o proof", 2).err_has("cannot write proof: ");
    assert_eq!(desk.list("."), ["a.cert", "a.sra"]);
    desk.run("export a.cert -o proof", 0);
    desk.run_limited("-f 0", "export a.cert -o proof", 2).err_has("cannot write proof: ");
    assert_eq!(desk.list("proof"), ["Makefile", "proof", "theory"]);
    desk.run("export a.cert -o .", 2).err_has("no part of an earlier export");
}

/// A shell that stands in the folder must find the new files there.
#[test]
fn an_export_fills_a_folder_and_does_not_swap_it() {
    let desk = Desk::checked(SAFE, 0);
    fs::create_dir(desk.path("proof")).unwrap();
    let held = fs::File::open(desk.path("proof")).unwrap();
    for _ in 0..2 {
        desk.command("export ../a.cert -o .").current_dir(desk.path("proof")).assert().success();
        assert_eq!(held.metadata().unwrap().ino(), desk.path("proof").metadata().unwrap().ino());
    }
}

#[test]
fn a_link_is_followed_and_permissions_are_kept() {
    let desk = Desk::with(&[("a.sra", SAFE), ("real.cert", "old")]);
    fs::set_permissions(desk.path("real.cert"), fs::Permissions::from_mode(0o640)).unwrap();
    symlink("real.cert", desk.path("link.cert")).unwrap();
    desk.run("check a.sra --cert link.cert", 0);
    assert!(desk.path("link.cert").is_symlink() && desk.read("real.cert").starts_with("(certificate"));
    assert_eq!(fs::metadata(desk.path("real.cert")).unwrap().permissions().mode() & 0o777, 0o640);
}

#[test]
fn a_pipe_is_written_in_place() {
    Desk::with(&[("a.sra", SAFE)]).run("check a.sra --cert /dev/fd/1", 0).out_has("(certificate");
}

#[test]
fn a_closed_pipe_ends_the_run_quietly() {
    let desk = Desk::with(&[("a.sra", UNSAFE)]);
    for arguments in ["check a.sra --cert a.cert", "check a.sra --json", "completions bash"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let said: Said = desk.command(arguments).stdout(writer).assert().code(141).into();
        assert_eq!(said.err, "");
    }
    desk.run("verify a.cert --no-coq", 0);
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_under_standard_output_is_an_error() {
    let full = fs::OpenOptions::new().write(true).open("/dev/full").unwrap();
    let said: Said = Desk::with(&[("a.sra", SAFE)]).command("check a.sra").stdout(full).assert().code(2).into();
    said.err_has("cannot write to standard output");
}
