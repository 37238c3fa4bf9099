//! The own arguments of gcc and gfortran.

pub(super) fn reporting(is_scalar: bool) -> Vec<&'static str> {
    let mut words = vec![
        "-g0",
        "-g1",
        // Without it, a vector loop's branch has the line of the body's last statement.
        "-gstatement-frontiers",
        "-fno-diagnostics-show-caret",
        "-fopt-info-loop-vec-optimized-missed",
    ];
    if is_scalar {
        words.extend([
            "-fno-tree-loop-vectorize",
            "-fno-tree-slp-vectorize",
            "-fno-loop-unroll-and-jam",
            // It unrolls a loop to keep values in registers from one iteration to the next.
            "-fno-predictive-commoning",
            "-fno-prefetch-loop-arrays",
            // `-fno-unroll-loops` would also keep short loops from unrolling fully.
            "-fdisable-rtl-loop2_unroll",
        ]);
    }
    words
}
