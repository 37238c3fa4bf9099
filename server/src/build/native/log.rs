//! What a compiler prints: its errors, and its remarks on loops.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::build::clang::{Locator, messages};
use crate::build::message::Message;
use crate::project::Recipe;
use crate::source::{Line, Position};

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Remark {
    /// `None` is the program's own file.
    pub file: Option<PathBuf>,
    pub position: Position,
    pub kind: RemarkKind,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum RemarkKind {
    Vectorised,
    PartlyUnrolled,
    /// This outer loop was unrolled so many times, and the copies of its inner loop were fused.
    Jammed(u32),
    /// Its statements were shared out among several loops, or calls such as `memset`.
    Split,
    /// It holds the compiler's own reason.
    NotVectorised(String),
}

pub(super) fn errors(log: &str, recipe: &Recipe) -> Vec<Message> {
    /// These are the words of gfortran and rustc, which clang's reader does not know.
    static KIND: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?m)^(?:([^:\n]+)(:[0-9]+:[0-9]+)(?:-[0-9]+)?: )?(?:(?:Fatal )?Error|error\[\w+\]|error): ")
            .expect("the pattern is valid")
    });
    let log = KIND.replace_all(log, |found: &Captures| match found.get(1) {
        None => "error: ".into(),
        Some(file) if is_own(file.as_str(), &recipe.path) => {
            format!("{}{}: error: ", recipe.path.display(), &found[2])
        }
        Some(file) => format!("{}{}: error: ", file.as_str(), &found[2]),
    });
    let is_summary = |message: &Message| {
        ["aborting due to", "could not compile"].map(|it| message.text.starts_with(it))
            != [false; 2]
    };
    let mut messages = messages(&log, &Locator::new(&recipe.path, recipe.language));
    messages.retain(|message| message.is_error() && !is_summary(message));
    messages
}

/// Cargo names a file from the root of its workspace.
fn is_own(file: &str, own: &Path) -> bool {
    own.ends_with(file)
}

pub(super) fn remarks(log: &str, own: &Path) -> Vec<Remark> {
    static REMARK: LazyLock<Regex> = LazyLock::new(|| {
        let kind = r"remark|optimized|missed|loop-[a-z]+ \([a-z]+\)";
        let pattern =
            format!(r"^(?:note: )?(.+?):([0-9]+):([0-9]+):? (?:{kind}): +(.*?)(?: \[-R.*\])?$");
        Regex::new(&pattern).expect("the pattern is valid")
    });
    let mut remarks = Vec::new();
    // gcc names the loop in one remark, and gives its reason in the next.
    let mut failed_loop = None;
    for found in log.lines().filter_map(|line| REMARK.captures(line)) {
        let (_, [file, line, column, text]) = found.extract();
        let Some(line) = line.parse().ok().and_then(Line::from_number) else {
            continue;
        };
        let column = column.parse::<u32>().unwrap_or(0).saturating_sub(1);
        let file = (!is_own(file, own)).then(|| PathBuf::from(file));
        let place = (file, Position { line, column });
        let ((file, position), kind) = match (failed_loop.take(), kind_of(text)) {
            _ if text == "couldn't vectorize loop" => {
                failed_loop = Some(place);
                continue;
            }
            (Some(failed), None) => {
                let reason = text.trim_start_matches("not vectorized: ");
                (
                    failed,
                    RemarkKind::NotVectorised(reason.trim_end_matches('.').into()),
                )
            }
            (_, Some(kind)) => (place, kind),
            (None, None) => continue,
        };
        remarks.push(Remark {
            file,
            position,
            kind,
        });
    }
    remarks
}

fn kind_of(text: &str) -> Option<RemarkKind> {
    let starts = |starts: &[&str]| starts.iter().any(|it| text.starts_with(it));
    if let Some(reason) = text.strip_prefix("loop not vectorized: ") {
        Some(RemarkKind::NotVectorised(
            reason.trim_end_matches('.').into(),
        ))
    } else if text.starts_with("the cost-model indicates that vectorization") {
        Some(RemarkKind::NotVectorised(text.into()))
    } else if let Some(factor) = text.strip_prefix("applying unroll and jam with factor ") {
        factor.trim().parse().ok().map(RemarkKind::Jammed)
    } else if let Some((_, parts)) = text.split_once(" distributed: split to ") {
        let counts = parts.split(' ').filter_map(|it| it.parse::<u32>().ok());
        (counts.fold(0, u32::saturating_add) > 1).then_some(RemarkKind::Split)
    } else if starts(&[
        "loop vectorized",
        "vectorized loop",
        "vectorized outer loop",
    ]) {
        Some(RemarkKind::Vectorised)
    } else {
        starts(&["loop unrolled", "unrolled loop by", "interleaved loop"])
            .then_some(RemarkKind::PartlyUnrolled)
    }
}

#[test]
fn a_reason_stands_at_its_loop_for_each_compiler() {
    let log = "/p/a.c:9:15: missed: couldn't vectorize loop\n\
        /p/a.c:10:9: missed: not vectorized: complicated access pattern.\n\
        /p/a.c:10:10: missed: failed: evolution of base is not affine.\n\
        /p/a.c:4:3: remark: loop not vectorized: unsafe [-Rpass-analysis=loop-vectorize]\n\
        note: /std/arith.rs:791:51 loop-vectorize (analysis): loop not vectorized: no reorder\n";
    let seen: Vec<_> = (remarks(log, Path::new("/p/a.c")).into_iter())
        .map(|it| (it.file.is_none(), it.position.line.number(), it.kind))
        .collect();
    let reason = |text: &str| RemarkKind::NotVectorised(text.into());
    let expected = [
        (true, 9, reason("complicated access pattern")),
        (true, 4, reason("unsafe")),
        (false, 791, reason("no reorder")),
    ];
    assert_eq!(seen, expected);
}
