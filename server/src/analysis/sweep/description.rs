//! What to sweep and how to launch it, as the user wrote it. Flags, a saved sweep and a comment all
//! have these same fields. None of them can start a run: only `--time` or an editor's command does.

use std::path::Path;

use clap::Args;
use serde::{Deserialize, Serialize};

#[derive(Args, Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub(crate) struct Description {
    /// A macro, constant or template parameter, and its values: 16, 8,16,24, 4-64:x2, 32-256:+32,
    /// or a mix; repeatable
    #[arg(short = 'D', value_name = "NAME=RANGE")]
    pub defines: Vec<String>,
    /// Keep only the combinations for which this holds, as in 'TS/WPT<=16'; repeatable
    #[arg(long = "where", value_name = "CONDITION", allow_hyphen_values = true)]
    #[serde(rename = "where", skip_serializing_if = "Vec::is_empty")]
    pub conditions: Vec<String>,
    /// The kernel, where the file has several; a template may have arguments: 'gemm<TS,float>'
    #[arg(long, value_name = "NAME")]
    pub kernel: Option<String>,
    /// Caps on the registers of a work-item to try; 0 is no cap
    #[arg(long, value_name = "RANGE")]
    pub max_registers: Option<String>,
    /// An argument: n=4096, n=256-4096:x2, a=random(n), zeros(n), ones(n), fill(n,V), iota(n),
    /// local(n) or FILE.npy; repeatable
    #[arg(long = "arg", value_name = "NAME=VALUE", help_heading = "Launch")]
    #[serde(rename = "args", skip_serializing_if = "Vec::is_empty")]
    pub arguments: Vec<String>,
    /// The work-items in each dimension, as in 'n/WPT,n/WPT'
    #[arg(long, value_name = "SIZES", help_heading = "Launch")]
    pub global: Option<String>,
    /// The work-groups or blocks in each dimension, in place of --global
    #[arg(
        long,
        value_name = "SIZES",
        conflicts_with = "global",
        help_heading = "Launch"
    )]
    pub grid: Option<String>,
    /// The size of a work-group or block; a range such as 32-512:x2 sweeps it
    #[arg(
        long,
        visible_alias = "block",
        value_name = "SIZES",
        help_heading = "Launch"
    )]
    pub local: Option<String>,
    /// The bytes of CUDA's dynamic shared memory
    #[arg(long, value_name = "BYTES", help_heading = "Launch")]
    pub shared: Option<String>,
    /// The floating-point operations of one launch, for GFLOPS
    #[arg(long, value_name = "COUNT", help_heading = "Launch")]
    pub flops: Option<String>,
    /// The bytes that one launch reads and writes, for GB/s
    #[arg(long, value_name = "COUNT", help_heading = "Launch")]
    pub bytes: Option<String>,
    /// A swept macro that changes the problem, so that each value has its own check and winner
    #[arg(long = "problem", value_name = "NAME", help_heading = "Launch")]
    #[serde(rename = "problem", skip_serializing_if = "Vec::is_empty")]
    pub problem_macros: Vec<String>,
    /// What a buffer must hold afterwards, as in c=right.npy; repeatable
    #[arg(long = "expect", value_name = "NAME=FILE", help_heading = "Checking")]
    #[serde(rename = "expect", skip_serializing_if = "Vec::is_empty")]
    pub expected: Vec<String>,
    /// Compare only this buffer, or with 'sum(NAME)' only its sum; repeatable
    #[arg(long = "check", value_name = "NAME", help_heading = "Checking")]
    #[serde(rename = "check", skip_serializing_if = "Vec::is_empty")]
    pub checked: Vec<String>,
    /// Compare no results
    #[arg(long, help_heading = "Checking")]
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub no_check: bool,
    /// The relative difference that is still right [default: 1e-4 for float, 0 for integers]
    #[arg(long, value_name = "SHARE", help_heading = "Checking")]
    pub tolerance: Option<f64>,
    /// A difference that is still right, on top of the relative one [default: 0]
    #[arg(long, value_name = "AMOUNT", help_heading = "Checking")]
    pub absolute_tolerance: Option<f64>,
    /// Search, and time only N combinations for each problem and device
    #[arg(long, value_name = "N", help_heading = "Timing")]
    pub tries: Option<std::num::NonZeroUsize>,
    /// The seed of the random buffers and of the search [default: 0]
    #[arg(long, value_name = "N", help_heading = "Timing")]
    pub seed: Option<u32>,
    /// How long one launch may take before it counts as hung [default: 10]
    #[arg(long, value_name = "SECONDS", help_heading = "Timing")]
    pub timeout: Option<f64>,
}

impl Description {
    /// Conditions add up. Anything else replaces what `weaker` says of the same name.
    pub fn over(self, weaker: Description) -> Description {
        let has_sizes = self.global.is_some() || self.grid.is_some();
        Description {
            defines: by_name(weaker.defines, self.defines),
            conditions: joined(weaker.conditions, self.conditions),
            kernel: self.kernel.or(weaker.kernel),
            max_registers: self.max_registers.or(weaker.max_registers),
            arguments: by_name(weaker.arguments, self.arguments),
            global: if has_sizes {
                self.global
            } else {
                weaker.global
            },
            grid: if has_sizes { self.grid } else { weaker.grid },
            local: self.local.or(weaker.local),
            shared: self.shared.or(weaker.shared),
            flops: self.flops.or(weaker.flops),
            bytes: self.bytes.or(weaker.bytes),
            problem_macros: joined(weaker.problem_macros, self.problem_macros),
            expected: by_name(weaker.expected, self.expected),
            checked: if self.checked.is_empty() {
                weaker.checked
            } else {
                self.checked
            },
            no_check: self.no_check || weaker.no_check,
            tolerance: self.tolerance.or(weaker.tolerance),
            absolute_tolerance: self.absolute_tolerance.or(weaker.absolute_tolerance),
            tries: self.tries.or(weaker.tries),
            seed: self.seed.or(weaker.seed),
            timeout: self.timeout.or(weaker.timeout),
        }
    }

    /// Rewrites the paths of its data files, which start at another folder in a file than in flags.
    pub fn move_paths<Error>(
        &mut self,
        moved: impl Fn(&Path) -> Result<String, Error>,
    ) -> Result<(), Error> {
        for entry in self.arguments.iter_mut().chain(&mut self.expected) {
            let Some((name, value)) = entry.split_once('=') else {
                continue;
            };
            let (value, element) = split_type(value);
            if let Some(path) = data_file(value) {
                let path = moved(path)?;
                let element = element
                    .map(|name| format!(" as {name}"))
                    .unwrap_or_default();
                *entry = match data_file(&path) {
                    Some(_) => format!("{name}={path}{element}"),
                    None => format!("{name}=file({path}){element}"),
                };
            }
        }
        Ok(())
    }
}

/// Parts `random(n) as float` into the value and the type.
pub(super) fn split_type(value: &str) -> (&str, Option<&str>) {
    match value.rsplit_once(" as ") {
        Some((value, name)) if !name.contains(['.', '/', ')']) => (value.trim(), Some(name.trim())),
        _ => (value.trim(), None),
    }
}

/// The path in `x.npy` or `file(x.bin)`.
pub(super) fn data_file(value: &str) -> Option<&Path> {
    let named = value
        .strip_prefix("file(")
        .and_then(|rest| rest.strip_suffix(')'));
    named
        .or(Some(value).filter(|path| is_npy(Path::new(path))))
        .map(Path::new)
}

pub(super) fn is_npy(path: &Path) -> bool {
    path.extension()
        .is_some_and(|extension| extension.eq_ignore_ascii_case("npy"))
}

fn by_name(mut weaker: Vec<String>, stronger: Vec<String>) -> Vec<String> {
    let name = |entry: &str| entry.split('=').next().map(|name| name.trim().to_owned());
    weaker.retain(|old| stronger.iter().all(|new| name(new) != name(old)));
    [weaker, stronger].concat()
}

fn joined(mut weaker: Vec<String>, stronger: Vec<String>) -> Vec<String> {
    weaker.retain(|old| !stronger.contains(old));
    [weaker, stronger].concat()
}
