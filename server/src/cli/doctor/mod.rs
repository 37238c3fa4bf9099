//! `doctor`: which tools are here, and how to get the rest.

mod install;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anstyle::AnsiColor;
use anyhow::{Result, ensure};
use clap::Args;
use serde_json::{Value, json};

use self::install::Part;
use super::Status;
use super::output::{self, BOLD, ListFormat, json};
use crate::config::{Layers, Resolved, Tools};
use crate::source::{Cell, Table};
use crate::toolchain::{self, Cancel, OLDEST_CLANG, Run, Tool};

/// Each tool, and what needs it.
const TOOLS: [(Tool, &str); 12] = [
    (Tool::Clang, "OpenCL, CUDA, HIP and .S files"),
    (Tool::DeviceLibs, "figures for AMD GPUs"),
    (Tool::Ptxas, "figures for NVIDIA GPUs"),
    (Tool::Libclc, "OpenCL on NVIDIA targets"),
    (Tool::CudaSdk, "CUDA that includes the SDK's headers"),
    (Tool::Nasm, "NASM's macros and errors"),
    (Tool::GasX86, "assembler errors for x86-64"),
    (Tool::GasAarch64, "assembler errors for AArch64"),
    (Tool::Masm, "assembler errors for MASM"),
    (Tool::Nvcc, "CUDA figures that are NVIDIA's own"),
    (Tool::Comgr, "OpenCL figures that are AMD's own"),
    (Tool::Nvdisasm, "SASS and live registers for NVIDIA GPUs"),
];

/// `--install` fails if one of these is still missing. A system's packages may lack the others.
const ESSENTIAL: [Tool; 3] = [Tool::Clang, Tool::DeviceLibs, Tool::Nvcc];

#[derive(Args)]
pub(super) struct Arguments {
    /// Install what is missing: from conda-forge through micromamba, mamba or conda, else with apt.
    /// With no names, all but `cuda`
    #[arg(long, value_name = "FOR", num_args = 0.., value_delimiter = ',')]
    install: Option<Vec<Part>>,
    /// Install even if the system's own tools would do
    #[arg(long, requires = "install")]
    force: bool,
    /// How to print the findings
    #[arg(long, value_enum, default_value_t)]
    format: ListFormat,
}

struct Finding {
    tool: Tool,
    purpose: &'static str,
    path: Option<PathBuf>,
    version: Option<String>,
    /// What is wrong, and the way out.
    problem: Option<String>,
}

pub(super) fn run(arguments: &Arguments) -> Result<Status> {
    let resolved = Layers::load().resolve_without_file();
    let examine_all =
        || TOOLS.map(|(tool, purpose)| examine(tool, purpose, &resolved.settings.tools));
    let lacks = |findings: &[Finding], tools: &[Tool]| {
        findings
            .iter()
            .any(|finding| finding.problem.is_some() && tools.contains(&finding.tool))
    };
    let mut findings = examine_all();
    let parts = match arguments.install.as_deref() {
        Some([]) => &Part::USUAL,
        named => named.unwrap_or_default(),
    };
    let wanted = Vec::from_iter(parts.iter().flat_map(|part| part.tools()).copied());
    if arguments.force || lacks(&findings, &wanted) {
        install::run(parts)?;
        findings = examine_all();
    } else if !parts.is_empty() {
        output::log("Nothing is missing that --install gets; --force installs it all the same.");
    }
    match arguments.format {
        ListFormat::Text => output::print_styled(as_text(&findings, &resolved))?,
        ListFormat::Json => output::print(json::document("tools", findings.iter().map(as_json)))?,
    }
    for tool in ESSENTIAL.into_iter().filter(|tool| wanted.contains(tool)) {
        ensure!(
            !lacks(&findings, &[tool]),
            "still missing: {}; the list above says why",
            tool.name()
        );
    }
    Ok(Status::Done)
}

fn examine(tool: Tool, purpose: &'static str, tools: &Tools) -> Finding {
    let mut finding = Finding {
        tool,
        purpose,
        path: None,
        version: None,
        problem: None,
    };
    match toolchain::find(tool, tools) {
        Err(missing) => finding.problem = Some(missing.reason),
        Ok(path) => {
            if !matches!(
                tool,
                Tool::DeviceLibs | Tool::Libclc | Tool::CudaSdk | Tool::Masm | Tool::Comgr
            ) {
                match ask(&path, "--version") {
                    Some(answer) => {
                        finding.version = toolchain::version_in(&answer).map(str::to_owned)
                    }
                    None => {
                        finding.problem = Some(format!(
                            "`{} --version` fails; install it again",
                            path.display()
                        ))
                    }
                }
            }
            if tool == Tool::Clang && finding.problem.is_none() {
                finding.problem = clang_problem(&path, finding.version.as_deref());
            }
            finding.path = Some(path);
        }
    }
    finding
}

fn ask(program: &Path, question: &'static str) -> Option<Arc<str>> {
    let answer = toolchain::answer(program, question, &Run::new(&Cancel::default()).ok()?);
    answer.ok().filter(|answer| !answer.is_empty())
}

fn clang_problem(clang: &Path, version: Option<&str>) -> Option<String> {
    let major = version.and_then(|version| version.split('.').next()?.parse::<u32>().ok());
    let fault = if major.is_some_and(|major| major < OLDEST_CLANG) {
        format!("is older than clang {OLDEST_CLANG}")
    } else if !ask(clang, "-print-targets")?.contains("amdgcn") {
        "was built without AMD GPUs".into()
    } else {
        return None;
    };
    Some(format!(
        "{} {fault}; run `kernel-lens doctor --install`",
        clang.display()
    ))
}

fn as_text(findings: &[Finding], resolved: &Resolved) -> String {
    let mut table = Table::default();
    table.row(["tool", "status", "for", "path"]);
    table.style_header(BOLD);
    for finding in findings {
        let version = finding.version.as_deref();
        let status = match (&finding.path, &finding.problem) {
            (_, None) => Cell::styled(version.unwrap_or("found"), AnsiColor::Green.on_default()),
            (Some(_), Some(_)) => Cell::styled("unfit", AnsiColor::Yellow.on_default()),
            (None, Some(_)) => Cell::styled("missing", AnsiColor::Yellow.on_default()),
        };
        let path = finding
            .path
            .as_deref()
            .unwrap_or(Path::new(""))
            .to_string_lossy();
        table.row([
            finding.tool.name().into(),
            status,
            finding.purpose.into(),
            path.into(),
        ]);
    }
    let problems = findings
        .iter()
        .filter_map(|finding| finding.problem.as_ref());
    let problems = problems.chain(resolved.problems.iter().map(|problem| &problem.message));
    let problems: String = problems.map(|problem| format!("- {problem}\n")).collect();
    let config = resolved
        .files
        .first()
        .map(|file| format!(" Your config file is {}.", file.display()));
    format!(
        "{table}\n{problems}Plain assembly needs none of these.{}\n",
        config.unwrap_or_default()
    )
}

fn as_json(finding: &Finding) -> Value {
    json!({
        "name": finding.tool.name(),
        "purpose": finding.purpose,
        "path": finding.path.as_ref().map(|path| path.to_string_lossy()),
        "version": finding.version,
        "problem": finding.problem,
    })
}
