//! The loops of an AMD kernel that is built already, from its disassembly.

use crate::analysis::{Kernel, Snapshot, Unit, amdgpu};
use crate::source::{Code, Diagnostic, Range, Severity, Text};
use crate::toolchain::{Cancel, Run, RunError, Tool, beside, find};

/// The lines of a loop are those of the listing, in which the kernel's label is the first. The
/// error is a note on why there are none.
pub(super) fn of(
    kernel: Kernel,
    code_object: &[u8],
    snapshot: &Snapshot,
) -> Result<Vec<Unit>, Diagnostic> {
    let note = |reason: &str| {
        let message = format!("The loops of AMD kernels have no cycles: {reason}.");
        Diagnostic::new(Range::default(), Severity::Info, Code::Toolchain, message)
    };
    let clang = find(Tool::Clang, &snapshot.settings.tools).ok();
    let objdump = clang.and_then(|clang| beside(&clang, "llvm-objdump"));
    let objdump = objdump.ok_or_else(|| {
        note("cannot find llvm-objdump beside clang; run `kernel-lens doctor --install`")
    })?;
    let output = Run::new(&Cancel::default()).and_then(|run| {
        let symbol = format!("--disassemble-symbols={}", kernel.symbol);
        run.output(
            &objdump,
            &[symbol.into(), run.write("kernel.o", code_object)?.into()],
        )
    });
    let listing = match output {
        Ok(output) if output.success => String::from_utf8_lossy(&output.stdout).into_owned(),
        Ok(output) => return Err(note(output.stderr.lines().next().unwrap_or_default())),
        Err(RunError::Cancelled) => return Ok(Vec::new()),
        Err(RunError::Limit(text) | RunError::Failed(text) | RunError::Unusable(_, text)) => {
            return Err(note(&text));
        }
    };
    let label = listing.find(&format!("<{}>:", kernel.symbol)).unwrap_or(0);
    let start = listing[..label].rfind('\n').map_or(0, |end| end + 1);
    let report = amdgpu::of_listing(&Text::new(&listing[start..]), kernel, &snapshot.settings);
    let units = report.into_iter().flat_map(|it| it.units);
    Ok(units.filter(|unit| unit.wave_cycles.is_some()).collect())
}
