//! What a compiler's command line says about its build.

use std::collections::VecDeque;
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use crate::config::{CompileCommand, Compiler};
use crate::source::{Disk, Files, normal_path};

/// These programs stand in front of the compiler.
const LAUNCHERS: [&str; 5] = ["ccache", "sccache", "distcc", "icecc", "env"];
/// These say what to write, which is ours to choose. Those of the second list take a value.
const OUTPUT_SWITCHES: [&str; 8] = [
    "-c",
    "-S",
    "-MD",
    "-MMD",
    "-MP",
    "-pipe",
    "--",
    "-forward-unknown-to-host-compiler",
];
const OUTPUT_OPTIONS: [&str; 5] = ["-o", "-MF", "-MT", "-MQ", "-MJ"];
const GPU_OPTIONS: [&str; 9] = [
    "-arch",
    "--gpu-architecture",
    "-code",
    "--gpu-code",
    "-gencode",
    "--generate-code",
    "--offload-arch",
    "--cuda-gpu-arch",
    "--amdgpu-target",
];
/// A file of arguments may name another, or itself.
const MOST_ARGUMENT_FILES: usize = 16;

pub(super) fn read(words: Vec<String>, folder: &Path, file: &Path) -> CompileCommand {
    let is_in_front = |word: &String| word.contains('=') || LAUNCHERS.contains(&file_stem(word));
    let mut words: VecDeque<String> = words.into_iter().skip_while(is_in_front).collect();
    let program = words.pop_front().unwrap_or_default();
    let mut command = CompileCommand {
        folder: folder.to_owned(),
        compiler: family(&program),
        language: file_stem(&program)
            .starts_with("hipcc")
            .then(|| "hip".into()),
        ..CompileCommand::default()
    };
    let is_the_input =
        |word: &str| normal_path(&folder.join(word)) == normal_path(&folder.join(file));
    let is_nasm = matches!(file_stem(&program), "nasm" | "yasm");
    let mut argument_files = 0;
    while let Some(word) = words.pop_front() {
        let (name, attached) = match word.split_once('=') {
            Some((name, value)) => (name, Some(value)),
            None => (&*word, None),
        };
        let mut value = || {
            attached
                .map(str::to_owned)
                .or_else(|| words.pop_front())
                .unwrap_or_default()
        };
        if word.starts_with('@') || matches!(name, "--options-file" | "-optf") {
            let listed = word.strip_prefix('@').map_or_else(value, str::to_owned);
            argument_files += 1;
            match arguments_in(&folder.join(&listed))
                .filter(|_| argument_files <= MOST_ARGUMENT_FILES)
            {
                Some(inner) => words = inner.into_iter().chain(words).collect(),
                None => command.dropped_flags.push(format!("@{listed}")),
            }
        } else if GPU_OPTIONS.contains(&name) {
            add_gpus(&value(), &mut command.gpus);
        } else if is_nasm && (name.starts_with("-P") || name == "--include") {
            let file = word.strip_prefix("-P").filter(|it| !it.is_empty());
            command
                .flags
                .extend(["-include".into(), file.map_or_else(value, str::to_owned)]);
        } else if OUTPUT_OPTIONS.contains(&name) || is_nasm && name == "-f" {
            value();
        } else if let Some(language) = name.strip_prefix("-x") {
            command.language = Some(if language.is_empty() {
                value()
            } else {
                language.into()
            });
        } else if !OUTPUT_SWITCHES.contains(&name) && !is_the_input(&word) {
            command.flags.push(word);
        }
    }
    command
}

fn file_stem(program: &str) -> &str {
    let name = program.rsplit(['/', '\\']).next().unwrap_or(program);
    name.trim_end_matches(".exe")
}

/// `cc` and `c++` are taken for gcc, as they are on Linux.
fn family(program: &str) -> Option<Compiler> {
    let parts = file_stem(program).split('-');
    parts.rev().find_map(|part| match part {
        "nvcc" => Some(Compiler::Nvcc),
        "gcc" | "g++" | "cc" | "c++" | "gfortran" | "f95" => Some(Compiler::Gcc),
        "hipcc" | "icx" | "icpx" => Some(Compiler::Clang),
        _ => part.contains("clang").then_some(Compiler::Clang),
    })
}

fn arguments_in(file: &Path) -> Option<Vec<String>> {
    shlex::split(&Disk.read(file).ok()?)
}

fn add_gpus(value: &str, gpus: &mut Vec<String>) {
    static NAME: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?:sm|compute)_[0-9]+[af]?|gfx[-+:0-9a-z]+").expect("the pattern is valid")
    });
    for found in NAME.find_iter(value) {
        let gpu = found.as_str().replace("compute_", "sm_");
        if !gpus.contains(&gpu) {
            gpus.push(gpu);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const CMAKE: &str = "ccache /opt/cuda/bin/nvcc -forward-unknown-to-host-compiler -DN=4 \
        --options-file includes.rsp \"--generate-code=arch=compute_80,code=[compute_80,sm_80]\" \
        -gencode arch=compute_90a,code=sm_90a -MD -MT k.o -MF k.d -x cu -c ../k.cu -o k.o @gone";

    fn command(line: &str, folder: &Path) -> CompileCommand {
        read(
            shlex::split(line).unwrap_or_default(),
            folder,
            Path::new("../k.cu"),
        )
    }

    #[test]
    fn a_command_of_cmake_gives_its_compiler_gpus_and_flags() {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(
            folder.path().join("includes.rsp"),
            "-I\"a b\" @includes.rsp",
        )
        .unwrap();
        let command = command(CMAKE, folder.path());
        assert_eq!(command.compiler, Some(Compiler::Nvcc));
        assert_eq!(command.language.as_deref(), Some("cu"));
        assert_eq!(command.gpus, ["sm_80", "sm_90a"]);
        assert_eq!(command.flags[..2], ["-DN=4", "-Ia b"]);
        assert_eq!(command.dropped_flags, ["@includes.rsp", "@gone"]);
    }

    #[test]
    fn programs_have_their_families() {
        let programs = [
            "x86_64-linux-gnu-g++-12",
            "clang++-19",
            "amdclang++",
            "nasm",
        ];
        let (gcc, clang) = (Some(Compiler::Gcc), Some(Compiler::Clang));
        assert_eq!(programs.map(family), [gcc, clang, clang, None]);
    }

    #[test]
    fn fuzz_compile_commands() {
        crate::fuzzing::check(&[CMAKE], |line| {
            let command = command(line, Path::new("/nonexistent/build"));
            assert!(
                !command
                    .flags
                    .iter()
                    .any(|flag| flag == "-o" || flag.starts_with('@'))
            );
        });
    }
}
