//! The lists in which tools say which files they read.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use crate::source::Disk;

/// Clang removes its rule when a header is missing. It keeps this list, which has a path a line.
const HEADER_LIST: &str = "headers.txt";

/// The file in a run's folder to which a tool is to write its rule for `make`.
pub(crate) fn make_rule(tool: &str) -> String {
    format!("{tool}.d")
}

/// The arguments that make clang list the files that it reads.
pub(crate) fn header_list_arguments(run_folder: &Path) -> [OsString; 7] {
    let (rule, list) = (
        run_folder.join(make_rule("clang")),
        run_folder.join(HEADER_LIST),
    );
    let word = OsString::from;
    [
        word("-MD"),
        word("-MF"),
        rule.into(),
        word("-Xclang"),
        word("-header-include-file"),
        word("-Xclang"),
        list.into(),
    ]
}

/// The files that the tools of a run read, as they spelled them.
pub(crate) fn files_read(run_folder: &Path) -> Vec<PathBuf> {
    let read = |path: &Path| {
        String::from_utf8_lossy(&Disk::read_bytes(path).unwrap_or_default()).into_owned()
    };
    let unescape = |line: &str| PathBuf::from(line.replace("\\\"", "\"").replace("\\\\", "\\"));
    let mut paths: Vec<_> = read(&run_folder.join(HEADER_LIST))
        .lines()
        .map(unescape)
        .collect();
    for entry in run_folder.read_dir().into_iter().flatten().flatten() {
        if entry.path().extension() == Some("d".as_ref()) {
            paths.extend(prerequisites(&read(&entry.path())));
        }
    }
    paths
}

/// The files after the colon. A rule escapes spaces and `#` with a backslash, and doubles `$`.
pub(crate) fn prerequisites(rule: &str) -> Vec<PathBuf> {
    const ESCAPED_SPACE: &str = "\0";
    let rule = rule.replace("\\\n", " ").replace("\\ ", ESCAPED_SPACE);
    let lists = rule.lines().filter_map(|line| line.split_once(':'));
    let names = lists.flat_map(|(_, list)| list.split_ascii_whitespace());
    let unescape = |name: &str| name.replace("\\#", "#").replace("$$", "$");
    names
        .map(|name| unescape(name).replace(ESCAPED_SPACE, " ").into())
        .collect()
}

#[test]
fn a_rule_gives_its_files_without_escapes() {
    let files = prerequisites("k.o : /a\\ b/k.cl \\\n  /c\\#/d$$.h /e:f.h\n");
    assert_eq!(files, ["/a b/k.cl", "/c#/d$.h", "/e:f.h"].map(Path::new));
}
