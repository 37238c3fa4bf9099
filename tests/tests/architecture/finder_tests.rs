//! The finder of circles, on small crates.

use kernel_lens_tests::Project;

use crate::imports::Imports;

/// Each circle as its files, with blanks between them.
fn circles(files: &[(&str, &str)]) -> Vec<String> {
    let project = Project::default();
    for (name, text) in files {
        project.write(name, text);
    }
    let imports = Imports::of_crate(&project.path(""));
    let circles = imports.circles().into_iter();
    circles
        .map(|files| Vec::from_iter(files.iter().filter_map(|file| file.to_str())).join(" "))
        .collect()
}

/// The circles of a crate in which `b.rs` uses `a.rs`, and `a.rs` holds this code.
fn circles_with(code: &str) -> Vec<String> {
    let b = "pub struct B(crate::a::A); pub trait Extra {} pub fn run() {} \
             bitflags! { pub struct Flags: u8 {} } include!(\"generated.rs\"); \
             macro_rules! shout { () => {} } pub(crate) use shout;";
    circles(&[
        ("lib.rs", "mod a; mod b; pub use b::{B as Renamed, run};"),
        ("a.rs", &format!("pub struct A; {code}")),
        ("b.rs", b),
    ])
}

#[test]
fn every_way_to_name_an_item_closes_a_circle() {
    for code in [
        "use crate::b::B;",
        "use super::{b::{self}}; fn f() { b::run() }",
        "use crate::Renamed;",
        "use crate::b::Extra as _;",
        "use crate::b::*; fn f() { run() }",
        "use crate::b::*; fn f(_: Flags) {}",
        "use super::*; fn f() -> Vec<Renamed> { todo!() }",
        "pub use crate::b::B; fn f(_: B) {}",
        "fn f() { println!(\"{:?}\", super::run()) }",
        "fn f() { crate::b::shout!() }",
        "fn f() { crate::b::GENERATED }",
        "impl crate::b::B {}",
        "mod inner { fn f() { super::super::b::B::new() } }",
    ] {
        assert_eq!(circles_with(code), ["a.rs b.rs"], "{code}");
    }
}

#[test]
fn what_is_no_import_closes_none() {
    for code in [
        "pub use crate::b::B;",
        "#[cfg(test)] mod tests { use crate::b::B; }",
        "#[cfg(test)] mod in_a_file_that_is_not_read;",
        "impl A { #[cfg(test)] fn f() { crate::run() } }",
        "/// See [`crate::b::B`].\nfn f() -> &'static str { \"crate::b::B\" }",
        "use crate::b::*; struct S { run: u8 } fn f(s: S) { s.run; }",
        "use crate::b::*; fn run() { run() }",
        "pub(in crate::b) fn f() { other::run() }",
    ] {
        assert_eq!(circles_with(code), [""; 0], "{code}");
    }
}

#[test]
fn a_long_circle_is_found_through_re_exports_at_any_depth() {
    let found = circles(&[
        ("lib.rs", "mod x; mod y;"),
        ("x/mod.rs", "mod deep; mod one; pub use self::deep::*;"),
        ("x/one.rs", "pub fn one() { crate::y::two() }"),
        ("x/deep.rs", "mod three; pub use three::three;"),
        (
            "x/deep/three.rs",
            "pub fn three() { super::super::one::one() }",
        ),
        ("y/mod.rs", "mod two; pub use self::two::two;"),
        ("y/two.rs", "use crate::x; pub fn two() { x::three() }"),
    ]);
    assert_eq!(found, ["x/deep/three.rs x/one.rs y/two.rs"]);
}

#[test]
fn a_parent_is_a_party_only_if_it_has_code_that_its_child_uses() {
    let with_parent = |code: &str| {
        circles(&[
            ("lib.rs", "mod m;"),
            ("m/mod.rs", &format!("mod child; mod shared; {code}")),
            ("m/child.rs", "use super::*; pub fn f(_: Shared) {}"),
            ("m/shared.rs", "pub struct Shared;"),
        ])
    };
    let calls_child = "fn g() { child::f(Shared) }";
    assert_eq!(
        with_parent(&format!(
            "pub use child::*; use shared::Shared; {calls_child}"
        )),
        [""; 0]
    );
    assert_eq!(
        with_parent(&format!("struct Shared; {calls_child}")),
        ["m/child.rs m/mod.rs"]
    );
}
