//! The limits on an assembly file. They lie well above what real files need.

pub(crate) const MAX_LINE_BYTES: usize = 64 << 10;
pub(crate) const MAX_MACRO_DEPTH: usize = 100;
pub(crate) const MAX_INCLUDE_DEPTH: usize = 32;
pub(crate) const MAX_EXPRESSION_DEPTH: usize = 64;
/// Statements that the macros, repeats and includes of one line may give.
pub(crate) const MAX_LINE_EXPANSION: usize = 250_000;
/// Statements that all of a file's lines may give, those given up on included.
pub(crate) const MAX_FILE_EXPANSION: usize = 1_000_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Limit {
    FileSize,
    LineLength,
    MacroDepth,
    IncludeDepth,
    ExpressionDepth,
    Expansion,
}

/// Keeps operands that nest without end from the instruction parsers.
pub(super) fn check_nesting(text: &str) -> Result<(), Limit> {
    if text.len() <= MAX_EXPRESSION_DEPTH {
        return Ok(());
    }
    let (mut depth, mut signs) = (0usize, 0);
    for byte in text.bytes() {
        match byte {
            b'(' | b'[' | b'{' => depth += 1,
            b')' | b']' | b'}' => depth = depth.saturating_sub(1),
            b'-' | b'+' | b'~' | b'!' => signs += 1,
            b' ' | b'\t' => {}
            _ => signs = 0,
        }
        if depth + signs > MAX_EXPRESSION_DEPTH {
            return Err(Limit::ExpressionDepth);
        }
    }
    Ok(())
}
