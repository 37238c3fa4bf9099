//! CUDA through NVIDIA's own compiler.
//!
//! nvcc hands its arguments to a shell, so no text that a repository chose may be among them. The
//! macros and folders go into a file that only the preprocessor reads, and the source has our name.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::flags::Flags;
use crate::build::clang::{self, Locator, arguments};
use crate::build::includes::make_rule;
use crate::build::message::Message;
use crate::build::mirror::Mirror;
use crate::build::program::Program;
use crate::source::{Code, Disk, Severity, normal_path};
use crate::toolchain::{self, Run, RunError, cuda_host_compiler};

const SOURCE: &str = "module.cu";
const PREPROCESSOR_ARGUMENTS: &str = "preprocessor.txt";

pub(super) struct Nvcc {
    pub path: PathBuf,
    pub sdk: PathBuf,
}

/// nvcc runs ptxas too, so `log` has the figures if `succeeded`.
pub(super) struct Compilation {
    pub succeeded: bool,
    pub ptx: Option<String>,
    pub log: String,
    pub messages: Vec<Message>,
    pub locator: Locator,
}

impl Nvcc {
    pub fn version(&self, run: &Run) -> Result<String, RunError> {
        Ok(super::ptxas::version(
            "nvcc",
            &toolchain::answer(&self.path, "--version", run)?,
        ))
    }

    /// It leaves `module.cubin` in the run's folder.
    pub fn compile(
        &self,
        program: &Program,
        target: &str,
        flags: &Flags,
        run: &Run,
    ) -> Result<Compilation, RunError> {
        let mirror = Mirror::with_own_text(program, run)?;
        run.write(SOURCE, mirror.including(program))?;
        run.write(
            PREPROCESSOR_ARGUMENTS,
            preprocessor_arguments(program, flags, &mirror),
        )?;
        let mut words = arguments(["-cubin", "--keep", "-lineinfo", "-Xptxas", "-v", SOURCE]);
        words.extend(arguments([
            &format!("-arch={target}"),
            &format!("-Xcompiler=@{PREPROCESSOR_ARGUMENTS}"),
            "-allow-unsupported-compiler",
            "-Wno-deprecated-gpu-targets",
            // Otherwise such a call only warns, and the code around it is dropped.
            "-Werror=cross-execution-space-call",
        ]));
        if let Some(host) = cuda_host_compiler(&self.sdk) {
            words.extend([OsString::from("-ccbin"), host.into()]);
        }
        words.extend(arguments(&flags.compiler));
        let ptx_file = run.folder().join("module.ptx");
        drop(std::fs::remove_file(&ptx_file));
        let output = run.output(&self.path, &words)?;
        let log =
            mirror.with_real_paths(&(output.stderr + &String::from_utf8_lossy(&output.stdout)));
        let locator = Locator::new(&normal_path(&program.recipe.path), program.recipe.language);
        let mut messages = messages(&log, &locator);
        messages
            .iter_mut()
            .for_each(|message| find_column(message, program));
        let has_error = messages.iter().any(Message::is_error);
        let ptx = Disk::read_bytes(&ptx_file).ok().filter(|_| !has_error);
        if ptx.is_none() && !has_error {
            return Err(clang::unusable(&self.path, &log));
        }
        Ok(Compilation {
            succeeded: output.success,
            ptx: ptx.map(|ptx| mirror.with_real_paths(&String::from_utf8_lossy(&ptx))),
            log,
            messages,
            locator,
        })
    }
}

/// One argument a line, quoted as gcc and clang read them.
fn preprocessor_arguments(program: &Program, flags: &Flags, mirror: &Mirror) -> String {
    let settings = program.settings();
    let mut words = arguments(["-MD", "-MF", &make_rule("nvcc")]);
    words.extend(
        settings
            .defines
            .iter()
            .map(|define| format!("-D{define}").into()),
    );
    words.extend(
        settings
            .includes
            .iter()
            .map(|folder| clang::joined("-I", &mirror.path(folder))),
    );
    let mut rest = flags.preprocessor.iter();
    while let Some(flag) = rest.next() {
        match flag.as_str() {
            // The source includes these, so that they come after NVIDIA's headers.
            "-include" => drop(rest.next()),
            _ => words.push(mirror.argument(flag)),
        }
    }
    let quoted = |word: &OsString| {
        let escaped = word
            .to_string_lossy()
            .replace('\\', "\\\\")
            .replace('"', "\\\"");
        format!("\"{escaped}\"\n")
    };
    words.iter().map(quoted).collect()
}

/// Brings the log into clang's form, which the host compiler's messages already have.
pub(in crate::build) fn messages(log: &str, locator: &Locator) -> Vec<Message> {
    static OWN_FORM: LazyLock<Regex> = LazyLock::new(|| {
        let message = r"(?<file>[^\s(][^\n]*?)\((?<line>[0-9]+)\): (?:catastrophic )?(?<kind>error|warning|note)(?: #[-\w]+)?: ";
        let instance = r"[ ]+(?:detected during )?(?<what>instantiation of .*) at line (?<at>[0-9]+)(?: of (?<of>.+?))?[ ]*$";
        Regex::new(&format!("(?m)^(?:{message}|{instance})")).expect("the pattern is valid")
    });
    let mut file = String::new();
    let log = OWN_FORM.replace_all(log, |found: &Captures| {
        if let Some(named) = found.name("file").or(found.name("of")) {
            file = named.as_str().trim_matches('"').to_owned();
        }
        match found.name("what") {
            Some(what) => format!("{file}:{}:1: note: {}", &found["at"], what.as_str()),
            None => format!("{file}:{}:1: {}: ", &found["line"], &found["kind"]),
        }
    });
    let mut messages = clang::messages(&log, locator);
    let fatal = log
        .lines()
        .filter_map(|line| Some(line.strip_prefix("nvcc fatal")?.split_once(": ")?.1));
    messages.extend(
        fatal.map(|text| Message::new(Severity::Error, Code::Compiler, format!("nvcc: {text}"))),
    );
    messages
}

/// nvcc gives no column, but it mostly quotes a name that is on the line.
fn find_column(message: &mut Message, program: &Program) {
    let Some(location) = message
        .location
        .as_mut()
        .filter(|at| at.position.column == 0)
    else {
        return;
    };
    let header = |path: &Path| Some(&program.included.files.get(&normal_path(path))?.text);
    let text = location.file.as_deref().map_or(Some(&program.text), header);
    let line = text.map_or("", |text| text.line(location.position.line));
    let mut quoted = message
        .text
        .rsplit('"')
        .skip(1)
        .step_by(2)
        .filter(|name| !name.is_empty());
    location.position.column = quoted.find_map(|name| line.find(name)).unwrap_or(0) as u32;
}
