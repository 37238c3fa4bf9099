//! From the paths on the command line to snapshots.

use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, ensure};

use crate::analysis::binary::is_binary;
use crate::analysis::{Language, Options, Snapshot};
use crate::config::Layers;
use crate::project::NativeLanguage;
use crate::source::{Disk, MAX_FILE_BYTES, Text};

/// The files that the paths name, in order. What could not be walked is an error in its place.
pub(super) fn expand(paths: &[PathBuf]) -> Vec<Result<PathBuf>> {
    let mut files = Vec::new();
    for path in paths {
        if is_stream(path) || !path.is_dir() {
            files.push(Ok(path.clone()));
            continue;
        }
        let before = files.len();
        files.extend(walk(path, |file| Language::of_path(file).is_some()));
        // Beside kernels or assembly, such files are mostly their host code.
        if files.len() == before {
            files.extend(walk(path, |file| NativeLanguage::of_path(file).is_some()));
        }
        if files.len() == before {
            files.push(Err(anyhow!(
                "{} holds no kernel or assembly file (.cl, .cu, .hip, .ptx, .s, .asm) that is \
                 not ignored; name other files one by one",
                path.display()
            )));
        }
    }
    files
}

fn walk(folder: &Path, is_wanted: fn(&Path) -> bool) -> impl Iterator<Item = Result<PathBuf>> {
    ignore::WalkBuilder::new(folder)
        .require_git(false)
        .sort_by_file_name(Ord::cmp)
        .build()
        .map(|entry| Ok(entry?.into_path()))
        .filter(move |path| match path {
            Ok(path) => is_wanted(path) && path.is_file(),
            Err(_) => true,
        })
}

/// Standard input, or the pipe of a shell's `<(…)`.
pub(super) fn is_stream(path: &Path) -> bool {
    is_standard_input(path) || crate::toolchain::names_a_descriptor(path)
}

fn is_standard_input(path: &Path) -> bool {
    path == "-" || path == crate::toolchain::STANDARD_INPUT
}

pub(super) fn read_bytes(path: &Path) -> Result<Vec<u8>> {
    let bytes = if is_standard_input(path) {
        read_stream(io::stdin())
    } else if is_stream(path) {
        std::fs::File::open(path).and_then(read_stream)
    } else {
        Disk::read_bytes(path)
    };
    bytes.with_context(|| format!("cannot read {}", path.display()))
}

fn read_stream(stream: impl Read) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    stream.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > MAX_FILE_BYTES {
        let message = format!("larger than the limit of {} MiB", MAX_FILE_BYTES >> 20);
        return Err(io::Error::new(io::ErrorKind::FileTooLarge, message));
    }
    Ok(bytes)
}

pub(super) fn read(path: &Path) -> Result<Text> {
    decode(path, &read_bytes(path)?)
}

pub(super) enum Content {
    Text(Text),
    Binary(Vec<u8>),
}

pub(super) fn read_text_or_binary(path: &Path) -> Result<Content> {
    let bytes = match is_binary_file(path) {
        // Debug information often makes a binary larger than the limit on texts.
        true => std::fs::read(path).with_context(|| format!("cannot read {}", path.display()))?,
        false => read_bytes(path)?,
    };
    match is_binary(&bytes) {
        true => Ok(Content::Binary(bytes)),
        false => decode(path, &bytes).map(Content::Text),
    }
}

fn is_binary_file(path: &Path) -> bool {
    let mut start = [0; 8];
    let read_start = |mut file: std::fs::File| file.read_exact(&mut start);
    !is_stream(path)
        && path.is_file()
        && std::fs::File::open(path).and_then(read_start).is_ok()
        && is_binary(&start)
}

fn decode(path: &Path, bytes: &[u8]) -> Result<Text> {
    let text = Text::decode(bytes);
    ensure!(
        !is_binary(bytes),
        "{} is a binary, which only `analyze` and `check` read",
        path.display()
    );
    // A stray NUL costs one line. Object files and executables have many in their first bytes.
    let zeros = text.bytes().take(256).filter(|&byte| byte == 0).count();
    ensure!(
        zeros < 8,
        "{0} is not text; for machine code, run `objdump -d {0} | kernel-lens analyze -`",
        path.display()
    );
    Ok(text)
}

/// A stream counts as a file in the working folder, for its settings and includes.
pub(super) fn snapshot(
    path: &Path,
    text: &Text,
    layers: &Layers,
    options: &Options,
) -> Result<Snapshot> {
    let named = if is_stream(path) {
        Path::new("stdin")
    } else {
        path
    };
    let path = std::path::absolute(named).context("cannot find the working folder")?;
    let snapshot = Snapshot::new(
        path,
        text.clone(),
        "",
        layers,
        Arc::new(Disk),
        options.clone(),
    );
    ensure!(
        snapshot.language != Language::Other || snapshot.profile_path().is_some(),
        "{} holds no GPU kernel, and it is not assembly",
        named.display()
    );
    Ok(snapshot)
}

/// A binary has no text. Its path still decides which settings apply.
pub(super) fn snapshot_of_binary(
    path: &Path,
    layers: &Layers,
    options: &Options,
) -> Result<Snapshot> {
    let path = std::path::absolute(path).context("cannot find the working folder")?;
    Ok(Snapshot::new(
        path,
        Text::default(),
        "",
        layers,
        Arc::new(Disk),
        options.clone(),
    ))
}
