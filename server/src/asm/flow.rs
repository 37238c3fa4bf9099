//! Where control goes after an instruction. It is told from the text, so that loops are found even
//! when an instruction is half typed or unknown.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Flow {
    Next,
    Branch,
    Jump,
    /// Through a register or memory.
    IndirectJump,
    Call,
    Return,
    /// A trap, or a call that never returns.
    Stop,
}

impl Flow {
    pub fn falls_through(self) -> bool {
        matches!(self, Flow::Next | Flow::Branch | Flow::Call)
    }

    pub fn jumps(self) -> bool {
        matches!(self, Flow::Branch | Flow::Jump | Flow::IndirectJump)
    }
}

/// Whether a callee is one of the C, C++ and Rust runtimes' functions that never return.
pub(crate) fn never_returns(callee: &str) -> bool {
    const NAMES: [&str; 10] = [
        "abort",
        "exit",
        "longjmp",
        "longjmp_chk",
        "assert_fail",
        "assert_rtn",
        "stack_chk_fail",
        "cxa_throw",
        "cxa_rethrow",
        "Unwind_Resume",
    ];
    const PARTS: [&str; 7] = [
        "panicking",
        "__throw_",
        "_index_fail",
        "unwrap_failed",
        "expect_failed",
        "handle_alloc_error",
        "raw_vec12handle_error",
    ];
    let name = callee.trim_start_matches(['*', '_']);
    NAMES.contains(&name.split('@').next().unwrap_or(name))
        || PARTS.iter().any(|part| callee.contains(part))
        || callee.contains("4core5slice") && callee.contains("_fail")
}
