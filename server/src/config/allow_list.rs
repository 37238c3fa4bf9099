//! The flags that a repository may choose. Other flags can load plug-ins (`-fplugin`), run programs
//! (`-B`, `-ccbin`) or write files (`-MF`).

pub(super) const LEVELS: &[&str] = &["", "0", "1", "2", "3", "s", "z", "g", "fast"];

/// Each is allowed as `-mNAME` and `-mno-NAME`.
pub(super) const MACHINE_MODES: &str = "amdgpu-ieee cumode sram-ecc tgsplit unsafe-fp-atomics \
    wavefrontsize64 xnack";

/// An extension of a CPU is allowed as `-mNAME` and `-mno-NAME` if its name starts with one of these.
pub(super) const EXTENSIONS: &str = "adx aes amx apx avx bmi crc32 cx16 f16c fma gfni lzcnt mmx \
    movbe pclmul popcnt prfchw sha sse ssse3 vaes vpclmulqdq";

/// Each is allowed as `-fNAME` and `-fno-NAME`.
pub(super) const CODE_MODES: &str = "PIC PIE approx-func associative-math builtin \
    cuda-flush-denormals-to-zero cuda-short-ptr cx-limited-range exceptions fast-math \
    finite-math-only fixed-form free-form gpu-approx-transcendentals gpu-flush-denormals-to-zero \
    gpu-rdc hip-fp32-correctly-rounded-divide-sqrt honor-infinities honor-nans inline \
    inline-functions math-errno offload-uniform-block omit-frame-pointer openmp openmp-simd \
    peel-loops pic pie protect-parens reciprocal-math rtti signed-char signed-zeros slp-vectorize \
    strict-aliasing strict-overflow trapping-math tree-loop-vectorize tree-slp-vectorize \
    tree-vectorize unroll-all-loops unroll-loops unsafe-math-optimizations unsigned-char vectorize \
    wrapv";

/// Each is allowed with `=` and one plain word or number.
pub(super) const VALUED_MODES: &str = "-Copt-level -Ctarget-cpu -Ctarget-feature \
    -fdenormal-fp-math -ffp-contract -ffp-model \
    -fvect-cost-model -march -mcode-object-version -mcpu -mfpmath -mprefer-vector-width \
    -msve-vector-bits -mtune -std";

/// The switches of nvcc. Each is allowed after one dash or two.
pub(super) const NVCC_SWITCHES: &str = "dc device-c expt-extended-lambda expt-relaxed-constexpr \
    extended-lambda extra-device-vectorization restrict use_fast_math";

/// The options of nvcc. Each is allowed after one dash or two, with one plain word or number.
pub(super) const NVCC_OPTIONS: &str = "default-stream fmad ftz maxrregcount prec-div prec-sqrt rdc \
    relocatable-device-code std";

/// What `-Xptxas` and `-Xcuda-ptxas` may pass on, after one dash or two.
pub(super) const PTXAS_OPTIONS: &str = "O0 O1 O2 O3 allow-expensive-optimizations def-load-cache \
    def-store-cache dlcm dscm flcm fmad fscm maxntid maxrregcount minnctapersm opt-level \
    register-usage-level v verbose warn-lmem-usage warn-on-local-memory-usage warn-on-spills \
    warn-spills";

fn lists(list: &str, name: &str) -> bool {
    list.split(' ').any(|listed| listed == name)
}

fn is_word(text: &str, also: &str) -> bool {
    let is_plain = |letter: char| letter.is_ascii_alphanumeric() || also.contains(letter);
    !text.is_empty() && text.chars().all(is_plain)
}

fn without_dashes(flag: &str) -> &str {
    (flag.strip_prefix("--").or(flag.strip_prefix('-'))).unwrap_or_default()
}

/// Whether nvcc takes the flag's value from the next argument, as in `--maxrregcount 32`.
pub(super) fn is_nvcc_option(flag: &str) -> bool {
    lists(NVCC_OPTIONS, without_dashes(flag))
}

pub(super) fn is_allowed(flag: &str) -> bool {
    let mode = |prefix| {
        let mode: &str = flag.strip_prefix(prefix)?;
        Some(mode.strip_prefix("no-").unwrap_or(mode))
    };
    let is_extension =
        |mode: &str| is_word(mode, "-.") && EXTENSIONS.split(' ').any(|it| mode.starts_with(it));
    let has_plain_value = |(name, value)| {
        (lists(VALUED_MODES, name) || is_nvcc_option(name)) && is_word(value, "+-._,")
    };
    flag == "-w"
        || flag.strip_prefix("-O").is_some_and(|level| LEVELS.contains(&level))
        || flag.strip_prefix("-cl-").is_some_and(|option| is_word(option, "-_=+.,"))
        // With no comma: `-Wp,` `-Wa,` and `-Wl,` pass any flag on.
        || flag.strip_prefix("-W").is_some_and(|warning| is_word(warning, "-=+#"))
        || mode("-m").is_some_and(|mode| lists(MACHINE_MODES, mode) || is_extension(mode))
        || mode("-f").is_some_and(|mode| lists(CODE_MODES, mode))
        || lists(NVCC_SWITCHES, without_dashes(flag))
        || flag.split_once('=').is_some_and(has_plain_value)
}

/// `options` has commas between them.
pub(super) fn is_allowed_for_ptxas(options: &str) -> bool {
    options.split(',').all(|option| {
        let (name, value) = option.split_once('=').unwrap_or((option, "1"));
        lists(PTXAS_OPTIONS, without_dashes(name)) && is_word(value, "")
    })
}
