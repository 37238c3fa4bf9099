//! The user's flags, as each of NVIDIA's tools and clang takes them. A flag may be spelled for
//! nvcc or for clang, whichever compiles.

use crate::config::takes_value;

/// Modes of AMD's GPUs, which a project with both vendors has in its flags.
const AMD_MODES: [&str; 8] = [
    "wavefrontsize",
    "cumode",
    "xnack",
    "sram",
    "tgsplit",
    "amdgpu",
    "unsafe-fp-atomics",
    "code-object",
];
/// The flags of the preprocessor that take a path.
const PATH_FLAGS: [&str; 5] = ["-include", "-imacros", "-iquote", "-isystem", "-idirafter"];
/// What nvcc's `--use_fast_math` does, in clang's words.
const FAST_MATH: [&str; 2] = ["-ffast-math", "-fgpu-flush-denormals-to-zero"];

#[derive(Debug, Default, PartialEq)]
pub(super) struct Flags {
    /// For nvcc or clang.
    pub compiler: Vec<String>,
    /// For the host compiler, which is nvcc's preprocessor.
    pub preprocessor: Vec<String>,
    /// For a ptxas that we run ourselves.
    pub ptxas: Vec<String>,
    /// The compiler in use has nothing like these.
    pub unused: Vec<String>,
}

/// Whether some flag has a meaning only for clang.
pub(in crate::build) fn need_clang(flags: &[String]) -> bool {
    with_values(flags).any(|(flag, _)| is_clangs(flag))
}

fn is_clangs(flag: &str) -> bool {
    let starts = [
        "-f",
        "-m",
        "-cl-",
        "-Xclang",
        "-Xcuda-",
        "-Xarch",
        "--cuda-",
        "--offload",
        "-Ofast",
        "-Os",
        "-Oz",
        "-Og",
    ];
    let nvccs = [
        "-ftz",
        "-fmad",
        "-forward",
        "-frandom-seed",
        "-maxrregcount",
        "-m64",
        "--cuda-api",
    ];
    let starts_with_any = |starts: &[&str]| starts.iter().any(|start| flag.starts_with(start));
    starts_with_any(&starts) && !starts_with_any(&nvccs) && !is_amds(flag)
}

fn is_amds(flag: &str) -> bool {
    flag.starts_with("-m") && AMD_MODES.iter().any(|mode| flag.contains(mode))
}

fn with_values(flags: &[String]) -> impl Iterator<Item = (&str, Option<&str>)> {
    let mut words = flags.iter().map(String::as_str);
    std::iter::from_fn(move || {
        let flag = words.next()?;
        Some((flag, takes_value(flag).then(|| words.next()).flatten()))
    })
}

/// The name and the value of an option of nvcc, which may have one dash or two.
fn option(flag: &str) -> (&str, &str) {
    let flag = flag.trim_start_matches('-');
    flag.split_once('=').unwrap_or((flag, ""))
}

fn words<'a>(flag: &'a str, value: Option<&'a str>) -> impl Iterator<Item = String> {
    [flag].into_iter().chain(value).map(str::to_owned)
}

impl Flags {
    pub fn for_nvcc(flags: &[String]) -> Flags {
        let mut sorted = Flags::default();
        for (flag, value) in with_values(flags).filter(|(flag, _)| !is_amds(flag)) {
            sorted.add_for_ptxas(flag, value);
            match flag {
                "-Xcuda-ptxas" => sorted.compiler.extend(words("-Xptxas", value)),
                "-fgpu-rdc" => sorted.compiler.push("-rdc=true".into()),
                _ if matches!(option(flag).0, "dc" | "device-c") => {
                    sorted.compiler.push("-rdc=true".into())
                }
                _ if PATH_FLAGS.contains(&flag) || flag.starts_with("-U") => {
                    sorted.preprocessor.extend(words(flag, value));
                }
                "-Wno-deprecated-gpu-targets" | "-Wno-deprecated-declarations" => {
                    sorted.compiler.push(flag.into())
                }
                // These warn only of host code.
                _ if flag.starts_with("-W") => {}
                _ if is_clangs(flag) => sorted
                    .unused
                    .push(words(flag, value).collect::<Vec<_>>().join(" ")),
                _ => sorted.compiler.extend(words(flag, value)),
            }
        }
        sorted
    }

    pub fn for_clang(flags: &[String]) -> Flags {
        let mut sorted = Flags::default();
        for (flag, value) in with_values(flags).filter(|(flag, _)| !is_amds(flag)) {
            sorted.add_for_ptxas(flag, value);
            let translated: &[&str] = match option(flag) {
                ("use_fast_math", _) => &FAST_MATH,
                ("ftz", "true") => &FAST_MATH[1..],
                ("fmad", "false") => &["-ffp-contract=off"],
                ("rdc" | "relocatable-device-code", "true") | ("dc" | "device-c", _) => {
                    &["-fgpu-rdc"]
                }
                // These are clang's defaults, or concern only ptxas or the host.
                ("prec-div" | "prec-sqrt" | "fmad", "true")
                | ("ftz" | "rdc" | "relocatable-device-code", _) => &[],
                (
                    "expt-relaxed-constexpr"
                    | "expt-extended-lambda"
                    | "extended-lambda"
                    | "default-stream",
                    _,
                ) => &[],
                ("maxrregcount" | "Xptxas" | "Xcuda-ptxas" | "Wno-deprecated-gpu-targets", _) => {
                    &[]
                }
                ("cl-nv-verbose" | "cl-nv-maxrregcount" | "cl-nv-opt-level", _) => &[],
                ("prec-div" | "prec-sqrt" | "restrict" | "extra-device-vectorization", _) => {
                    sorted.unused.push(flag.into());
                    continue;
                }
                _ => {
                    sorted.compiler.extend(words(flag, value));
                    continue;
                }
            };
            sorted
                .compiler
                .extend(translated.iter().map(|&word| word.into()));
        }
        sorted
            .ptxas
            .extend(flags.iter().find(|flag| *flag == "-O0").cloned());
        sorted
    }

    fn add_for_ptxas(&mut self, flag: &str, value: Option<&str>) {
        match option(flag) {
            ("Xptxas" | "Xcuda-ptxas", _) => {
                self.ptxas
                    .extend(value.unwrap_or_default().split(',').map(str::to_owned));
            }
            ("maxrregcount" | "cl-nv-maxrregcount", most) => {
                self.ptxas.push(format!("--maxrregcount={most}"))
            }
            ("cl-nv-opt-level", level) => self.ptxas.push(format!("--opt-level={level}")),
            ("fmad", "false") => self.ptxas.push("--fmad=false".into()),
            ("rdc" | "relocatable-device-code", "true") | ("dc" | "device-c" | "fgpu-rdc", _) => {
                self.ptxas.push("--compile-only".into());
            }
            _ => {}
        }
    }
}
