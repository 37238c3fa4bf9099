//! Random input for tests. Those named `fuzz_*` get seeded mutations in a normal run, and
//! libFuzzer's under `scripts/fuzz`.

use std::ops::Range;

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed, TestRunner};

const CASES: u32 = 500;

/// A seed up to this long is a piece to put into the others.
const LONGEST_PIECE: usize = 40;

/// What upsets a parser of any language, between `¦`.
const COMMON_PIECES: &str = "\n¦\r¦\t¦ ¦;¦:¦,¦.¦=¦(¦)¦[¦]¦{¦}¦<¦>¦\"¦'¦\\¦#¦%¦$¦&¦-¦*¦/*¦*/¦é¦😀¦\u{feff}¦\
    0¦4294967295¦-9223372036854775808¦0xffffffffffffffff¦1e999¦nan";

/// For every property test: the same cases on each run.
pub(crate) fn seeded() -> Config {
    Config {
        cases: CASES,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    }
}

/// Runs `target` on texts made from `seeds`. It fails by a panic.
pub(crate) fn check(seeds: &[&str], target: impl Fn(&str)) {
    let is_piece = |seed: &&str| seed.len() <= LONGEST_PIECE;
    let pieces = (seeds.iter().copied().filter(is_piece)).chain(COMMON_PIECES.split('¦'));
    let pieces: Vec<String> = pieces.map(str::to_owned).collect();
    let mut texts: Vec<&str> = seeds.iter().copied().filter(|it| !is_piece(it)).collect();
    if texts.is_empty() {
        texts = seeds.to_vec();
    }
    #[cfg(fuzzing)]
    libfuzzer::run(&texts, &pieces, &|bytes| {
        target(&String::from_utf8_lossy(bytes))
    });
    let mut runner = TestRunner::new(seeded());
    let result = runner.run(&mutated(&texts, pieces), |text| {
        target(&text);
        Ok(())
    });
    result.unwrap_or_else(|failure| panic!("{failure}"));
}

/// Runs `target` on bytes that need not be text: random ones, and seeds with some overwritten.
pub(crate) fn check_bytes(seeds: &[impl AsRef<[u8]>], target: impl Fn(&[u8])) {
    #[cfg(fuzzing)]
    libfuzzer::run(seeds, &[], &target);
    let changes = prop::collection::vec((any::<Index>(), any::<u8>()), 1..24);
    let seeds = Vec::from_iter(seeds.iter().map(|seed| seed.as_ref().to_vec()));
    let damaged = (select(seeds), changes).prop_map(|(mut bytes, changes)| {
        for (at, byte) in changes.into_iter().take(bytes.len()) {
            *at.get_mut(&mut bytes) = byte;
        }
        bytes
    });
    let inputs = prop_oneof![prop::collection::vec(any::<u8>(), 0..64), damaged];
    let result = TestRunner::new(seeded()).run(&inputs, |bytes| {
        target(&bytes);
        Ok(())
    });
    result.unwrap_or_else(|failure| panic!("{failure}"));
}

/// What takes the place of a stretch of text.
#[derive(Clone, Debug)]
enum Mutation {
    Insert(String),
    Delete(usize),
    /// Which text, from where, and how much of it.
    Splice(Index, Index, usize),
}

fn mutated(texts: &[&str], pieces: Vec<String>) -> impl Strategy<Value = String> {
    let place = any::<Index>;
    let mutation = prop_oneof![
        3 => select(pieces).prop_map(Mutation::Insert),
        1 => (1..12usize).prop_map(Mutation::Delete),
        1 => (place(), place(), 1..120usize).prop_map(|(a, b, c)| Mutation::Splice(a, b, c)),
    ];
    let mutations = prop::collection::vec((place(), mutation), 1..12);
    (place(), mutations).prop_map(move |(first, mutations)| {
        let mut text = first.get(texts).to_string();
        for (at, mutation) in &mutations {
            let (removed, inserted) = match *mutation {
                Mutation::Insert(ref piece) => (0, piece.as_str()),
                Mutation::Delete(length) => (length, ""),
                Mutation::Splice(other, from, length) => {
                    let other = *other.get(texts);
                    (0, &other[stretch(other, from, length)])
                }
            };
            text.replace_range(stretch(&text, *at, removed), inserted);
        }
        text
    })
}

fn stretch(text: &str, at: Index, length: usize) -> Range<usize> {
    let start = text.floor_char_boundary(at.index(text.len() + 1));
    start..text.floor_char_boundary(start + length)
}

#[cfg(fuzzing)]
mod libfuzzer {
    use std::cell::Cell;
    use std::ffi::{CString, c_char, c_int};
    use std::fs;

    type Callback = extern "C" fn(*const u8, usize) -> c_int;

    unsafe extern "C" {
        fn LLVMFuzzerRunDriver(count: &mut c_int, words: &mut *const *const c_char, run: Callback);
    }

    thread_local! {
        static TARGET: Cell<Option<&'static dyn Fn(&[u8])>> = const { Cell::new(None) };
    }

    /// Works in the current folder, with the flags in `LIBFUZZER_FLAGS`, and ends the process.
    pub fn run(texts: &[impl AsRef<[u8]>], pieces: &[String], target: &dyn Fn(&[u8])) {
        fs::create_dir_all("corpus").unwrap();
        for (number, text) in texts.iter().enumerate() {
            fs::write(format!("corpus/seed-{number}"), text).unwrap();
        }
        let escaped =
            |piece: &str| String::from_iter(piece.bytes().map(|it| format!("\\x{it:02x}")));
        let pieces = pieces.iter().filter(|piece| !piece.is_empty());
        // libFuzzer refuses an empty dictionary.
        let pieces = pieces.map(String::as_str).chain(["\0"]);
        let entries = pieces.map(|piece| format!("\"{}\"\n", escaped(piece)));
        fs::write("dictionary", String::from_iter(entries)).unwrap();
        let flags = std::env::var("LIBFUZZER_FLAGS").unwrap_or_default();
        let words = ["fuzz", "corpus", "-dict=dictionary"].into_iter();
        let words = words.chain(flags.split_whitespace());
        let words = Vec::from_iter(words.map(|word| CString::new(word).unwrap()));
        let words = Vec::from_iter(words.iter().map(|word| word.as_ptr()));
        // SAFETY: a driver that starts ends the process, so the target and the words outlive their uses.
        unsafe {
            TARGET.set(Some(std::mem::transmute(target)));
            LLVMFuzzerRunDriver(&mut (words.len() as c_int), &mut words.as_ptr(), one_input);
        }
        panic!("libFuzzer did not start");
    }

    /// A panic cannot leave this function. It aborts, and libFuzzer saves the input.
    extern "C" fn one_input(start: *const u8, length: usize) -> c_int {
        // SAFETY: libFuzzer passes a buffer of that length, which is never null.
        let bytes = unsafe { std::slice::from_raw_parts(start, length) };
        TARGET.get().unwrap()(bytes);
        0
    }
}
