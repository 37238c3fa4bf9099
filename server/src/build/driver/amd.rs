//! What AMD's drivers leave: a code object, or from older ones a `.isa` file for each kernel.

use std::path::Path;

use crate::build::amdgcn::Metadata;
use crate::gpu::Resources;
use crate::source::{Disk, Files};

pub(super) fn metadata(binary: &[u8]) -> Option<Metadata> {
    rmp_serde::from_slice(Metadata::note(binary)?).ok()
}

/// A program's only kernel may be dumped as `main`.
pub(super) fn dumped(
    folder: &Path,
    device: &str,
    kernel: &str,
    is_only: bool,
) -> Option<Resources> {
    let paths: Vec<_> = folder
        .read_dir()
        .ok()?
        .flatten()
        .map(|entry| entry.path())
        .collect();
    let of = |kernel| paths.iter().find(|path| is_dump_of(path, device, kernel));
    let path = of(kernel).or_else(|| of("main").filter(|_| is_only))?;
    Some(resources_in_dump(&Disk.read(path).ok()?))
}

/// `KERNEL_DEVICE.isa` or `_temp_N_DEVICE_KERNEL.isa`, with the device in either case.
fn is_dump_of(path: &Path, device: &str, kernel: &str) -> bool {
    let named_device = || {
        let stem = path.file_name()?.to_str()?.strip_suffix(".isa")?;
        match stem.strip_prefix("_temp_") {
            Some(rest) => rest
                .split_once('_')?
                .1
                .strip_suffix(kernel)?
                .strip_suffix('_'),
            None => stem.strip_prefix(kernel)?.strip_prefix('_'),
        }
    };
    named_device().is_some_and(|named| named.eq_ignore_ascii_case(device))
}

pub(in crate::build) fn resources_in_dump(dump: &str) -> Resources {
    let value = |key: &str| {
        let mut pairs = dump.lines().filter_map(|line| line.split_once('='));
        let (_, value) = pairs.find(|(name, _)| name.trim_start_matches(';').trim() == key)?;
        let word = value.trim().split([' ', ';']).next()?;
        match word.strip_prefix("0x") {
            Some(digits) => u32::from_str_radix(digits, 16).ok(),
            None => word.parse().ok(),
        }
    };
    let gcn_lds = || value("COMPUTE_PGM_RSRC2:LDS_SIZE")?.checked_mul(256);
    Resources {
        vgprs: value("NumVgprs").or_else(|| value("SQ_PGM_RESOURCES:NUM_GPRS")),
        sgprs: value("NumSgprs"),
        lds_bytes: gcn_lds().or_else(|| value("SQ_LDS_ALLOC:SIZE")?.checked_mul(4)),
        // These count in units that differ by driver, so only none is certain.
        scratch_bytes: value("ScratchSize")
            .or_else(|| value("MaxScratchRegsNeeded"))
            .filter(|&size| size == 0),
        ..Resources::default()
    }
}

#[cfg(test)]
mod tests {
    use std::process::Command;

    use super::*;
    use crate::toolchain::{Tool, find};

    fn figures(file: &str, dump: &str, kernel: &str) -> Option<[Option<u32>; 4]> {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join(file), dump).unwrap();
        let found = dumped(folder.path(), "Tahiti", kernel, true)?;
        Some([
            found.vgprs,
            found.sgprs,
            found.lds_bytes,
            found.scratch_bytes,
        ])
    }

    #[test]
    fn reads_dumps_of_both_generations_under_each_name() {
        let gcn =
            "NumSgprs = 20;\nNumVgprs    = 9;\nScratchSize = 0;\nCOMPUTE_PGM_RSRC2:LDS_SIZE = 8\n";
        let expected = Some([Some(9), Some(20), Some(2048), Some(0)]);
        assert_eq!(figures("_temp_0_Tahiti_a_b.isa", gcn, "a_b"), expected);
        assert_eq!(figures("main_tahiti.isa", gcn, "a_b"), expected);
        assert_eq!(figures("_temp_0_Tahiti_a_b.isa", gcn, "b"), None);
        let older = "MaxScratchRegsNeeded = 3\r\nSQ_PGM_RESOURCES:NUM_GPRS = 9\r\nSQ_LDS_ALLOC:SIZE = 0x200\r\n";
        assert_eq!(
            figures("k_Tahiti.isa", older, "k"),
            Some([Some(9), None, Some(2048), None])
        );
    }

    #[test]
    fn a_code_object_tells_what_the_assembly_text_does() {
        let folder = tempfile::tempdir().unwrap();
        let source = "kernel void k(global int *p, local int *q) { p[0] = p[p[1]] * q[2]; }";
        std::fs::write(folder.path().join("k.cl"), source).unwrap();
        let compile = |mode| {
            let mut clang = Command::new(find(Tool::Clang, &Default::default()).unwrap());
            clang.args([
                "--target=amdgcn-amd-amdhsa",
                "-mcpu=gfx1030",
                "-nogpulib",
                "k.cl",
                mode,
                "-o-",
            ]);
            clang.current_dir(&folder).output().unwrap().stdout
        };
        let kernel = |metadata: Option<Metadata>| {
            metadata.unwrap().kernels[0].kernel("gfx1030", None, crate::gpu::GroupSize::Open)
        };
        let binary = kernel(metadata(&compile("-c")));
        let text = kernel(Metadata::from_assembly(
            &String::from_utf8(compile("-S")).unwrap(),
        ));
        assert_eq!(binary.resources, text.resources);
        assert!(binary.resources.vgprs > Some(0) && binary.dynamic_lds);
        assert!(metadata(b"\x7fELF").is_none());
    }
}
