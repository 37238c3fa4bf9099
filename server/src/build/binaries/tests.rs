//! The readers on small files from the real compilers, in containers of each version.

use std::io::Write;
use std::process::Command;

use super::*;
use crate::toolchain::{Tool, find};

const PTX: &str = ".version 8.0\n.target sm_90\n.address_size 64\n.entry k() { ret; }\n";

fn output_of(tool: Tool, (name, source): (&str, &str), flags: &str) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join(name), source).unwrap();
    let mut command = Command::new(find(tool, &Default::default()).unwrap());
    command.args(flags.split(' ')).args([name, "-o", "out"]);
    assert!(command.current_dir(&folder).status().unwrap().success());
    std::fs::read(folder.path().join("out")).unwrap()
}

fn code_object(target: &str) -> Vec<u8> {
    let flags = format!("--target=amdgcn-amd-amdhsa -mcpu={target} -nogpulib -c");
    let source = "kernel void k(global int *p) { *p = 1; }";
    output_of(Tool::Clang, ("k.cl", source), &flags)
}

fn cubin() -> Vec<u8> {
    output_of(Tool::Ptxas, ("k.ptx", PTX), "-arch=sm_90")
}

fn words(words: &[usize]) -> Vec<u8> {
    Vec::from_iter(words.iter().flat_map(|&word| (word as u64).to_le_bytes()))
}

fn plain_bundle(code: &[u8]) -> Vec<u8> {
    let table = words(&[1, bundle::MAGIC.len() + 36, code.len(), 4]);
    [bundle::MAGIC, &table, b"hip-", code].concat()
}

/// Clang writes only the newest versions, and only with zstd.
fn first_compressed_bundle(code: &[u8]) -> Vec<u8> {
    let plain = plain_bundle(code);
    let size = (plain.len() as u32).to_le_bytes();
    let header = [b"CCOB\x01\0\0\0".as_slice(), &size, &[0; 8]].concat();
    let mut packer = flate2::write::ZlibEncoder::new(header, Default::default());
    packer.write_all(&plain).unwrap();
    packer.finish().unwrap()
}

fn lz4_fat_binary(code: &[u8]) -> Vec<u8> {
    let packed = lz4_flex::block::compress(code);
    let header = [
        2 | 64 << 32,
        packed.len(),
        packed.len(),
        0,
        0,
        0x2000,
        0,
        code.len(),
    ];
    let length = words(&[64 + packed.len()]);
    [fat_binary::MAGIC, &length, &words(&header), &packed].concat()
}

fn samples() -> Vec<Vec<u8>> {
    let (amd, nvidia) = (code_object("gfx90a"), cubin());
    let containers = [
        plain_bundle(&amd),
        first_compressed_bundle(&amd),
        lz4_fat_binary(&nvidia),
    ];
    containers.into_iter().chain([amd, nvidia]).collect()
}

#[test]
fn a_file_gives_its_kernel_when_whole_and_a_flaw_when_cut() {
    for bytes in samples() {
        let whole = Contents::of(&bytes, true);
        assert_eq!(whole.flaws, []);
        assert_eq!(whole.modules[0].kernels[0].symbol, "k");
        for length in (24..bytes.len() - 16).step_by(97) {
            let cut = Contents::of(&bytes[..length], true);
            assert!(cut.modules.is_empty() && !cut.flaws.is_empty(), "{length}");
        }
    }
}

#[test]
fn the_header_names_the_target_where_the_metadata_does_not() {
    let targets =
        "gfx600 gfx906:sramecc+:xnack- gfx90a gfx942:xnack+ gfx950 gfx1036 gfx1153 gfx1201";
    for target in targets.split(' ') {
        let mut bytes = code_object(target);
        let key = memchr::memmem::find(&bytes, b"amdhsa.target").unwrap();
        bytes[key] = b'x';
        assert_eq!(Contents::of(&bytes, true).modules[0].target, target);
    }
}

#[test]
fn fuzz_built_kernels() {
    crate::fuzzing::check_bytes(&samples(), |bytes| drop(Contents::of(bytes, true)));
}
