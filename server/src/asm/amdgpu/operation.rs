//! What kind of work an instruction does. AMD's mnemonics are regular enough to tell it by name.

use super::words::can_follow;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Operation {
    Vector(Rate),
    Matrix(Matrix),
    Scalar,
    /// A branch, a call, a message, or the end of the program.
    Branch,
    Memory(Space, Access),
    Export,
    /// It waits until counters of memory accesses have fallen.
    Wait,
    Nop,
    Sleep,
    Barrier,
    /// It only sets a mode of the wave, and goes to no unit.
    Mode,
    /// `s_delay_alu`, which issues together with the instruction before it.
    Delay,
}

/// The vector instructions of one rate take the same time on any one GPU.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Rate {
    Full,
    /// These plain operations on floats have a second ALU from RDNA 3 on.
    Float,
    /// A fused multiply-add of 32-bit floats, which is slow on early GPUs.
    Fma,
    /// A product of 32-bit integers.
    Multiply,
    /// A shift or a comparison of 64-bit integers.
    Wide,
    Transcendental,
    DoubleAdd,
    DoubleMultiply,
    DoubleTranscendental,
}

/// An MFMA or a WMMA, such as `v_mfma_f32_16x16x4_f32`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Matrix {
    pub rows: u16,
    /// The length of each dot product.
    pub depth: u16,
    pub input: Element,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Element {
    Double,
    Single,
    /// `xf32`, a single with fewer digits.
    Reduced,
    Half,
    Byte,
    Nibble,
    /// `f8f6f4`, where a modifier has chosen 8 bits for one of the inputs.
    ChosenByte,
}

/// Where a memory instruction goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Space {
    Lds,
    /// It moves data between lanes through the LDS's crossbar, and takes no space there.
    Lanes,
    /// It goes through the scalar cache.
    Scalar,
    Global,
    /// A buffer or scratch memory.
    Buffer,
    /// The address decides between global memory and LDS.
    Flat,
    Image,
    Sampler,
    RayTracer,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Access {
    Load,
    Store,
    Atomic,
    /// It flushes, invalidates or prefetches a cache, and moves no register.
    Cache,
}

impl Operation {
    /// The operation of a lower-case mnemonic, unless no GPU has an instruction like it.
    pub(super) fn named(mnemonic: &str) -> Option<Operation> {
        let Some((prefix, name)) = mnemonic.split_once('_') else {
            return matches!(mnemonic, "exp" | "export").then_some(Operation::Export);
        };
        let memory = |space| Some(Operation::Memory(space, access(name)?));
        match (prefix, first_word(name)) {
            ("v", "mfma" | "smfmac" | "wmma" | "swmmac") if name != "mfma_ld_scale_b32" => {
                matrix(name).map(Operation::Matrix)
            }
            ("v", "mfma") => Some(Operation::Vector(Rate::Full)),
            ("v", _) => rate(name).map(Operation::Vector),
            ("s", word) if can_follow(prefix, word) => Some(scalar(name)),
            ("ds", word) if can_follow(prefix, word) => Some(lds(name)),
            ("lds", "direct" | "param") => Some(Operation::Memory(Space::Lds, Access::Load)),
            ("global", _) => memory(Space::Global),
            ("buffer" | "tbuffer" | "scratch", _) => memory(Space::Buffer),
            ("flat", _) => memory(Space::Flat),
            ("image", "sample" | "gather4" | "gather4h" | "get" | "msaa") => {
                Some(Operation::Memory(Space::Sampler, Access::Load))
            }
            ("image", "bvh" | "bvh64" | "bvh8") => {
                Some(Operation::Memory(Space::RayTracer, Access::Load))
            }
            ("image", _) => memory(Space::Image),
            _ => None,
        }
    }
}

pub(super) fn first_word(name: &str) -> &str {
    name.split('_').next().unwrap_or(name)
}

/// `name` is what follows `v_`.
fn rate(name: &str) -> Option<Rate> {
    let (is_packed, name) = match name.split_once('_') {
        Some((variant @ ("pk" | "dual" | "s"), rest)) => (variant != "s", rest),
        _ => (false, name),
    };
    let word = first_word(name);
    let has = |part: &str| name.split('_').any(|it| it == part);
    let has_no_type = matches!(word, "nop" | "illegal" | "clrexcp" | "pipeflush");
    if !can_follow("v", word) || word == name && !has_no_type {
        return None;
    }
    let is_transcendental = matches!(word, "rcp" | "rsq" | "sqrt" | "exp" | "log" | "sin" | "cos");
    Some(match word {
        _ if has("f64") && is_transcendental => Rate::DoubleTranscendental,
        "fma" | "fmac" | "mul" | "div" | "trig" if has("f64") => Rate::DoubleMultiply,
        _ if has("f64") => Rate::DoubleAdd,
        _ if is_transcendental => Rate::Transcendental,
        _ if is_packed => Rate::Full,
        "mul" if (has("lo") || has("hi")) && !name.contains("24") && !has("u16") => Rate::Multiply,
        "mad" if has("u64") || has("i64") => Rate::Multiply,
        "qsad" | "mqsad" => Rate::Multiply,
        _ if has("b64") || has("u64") || has("i64") => Rate::Wide,
        "fma" | "fmac" if has("f32") => Rate::Fma,
        "fma" | "fmac" | "add" | "sub" | "subrev" | "mul" if has("f32") || has("f16") => {
            Rate::Float
        }
        _ => Rate::Full,
    })
}

/// The input's type follows the shape, with an underscore from CDNA 3 on and without one before.
fn matrix(name: &str) -> Option<Matrix> {
    let shape_starts = |(at, _): &(usize, &str)| name[at + 1..].starts_with(char::is_numeric);
    let (at, _) = name.match_indices('_').find(shape_starts)?;
    let (rows, rest) = name[at + 1..].split_once('x')?;
    let (_, rest) = rest.split_once('x')?;
    let (depth, types) = rest.split_at(rest.find(|it: char| !it.is_ascii_digit())?);
    let input = types.split('_').find_map(|word| {
        Some(match word {
            "f64" => Element::Double,
            "f32" => Element::Single,
            "xf32" => Element::Reduced,
            "f16" | "bf16" => Element::Half,
            "i8" | "iu8" | "fp8" | "bf8" => Element::Byte,
            "iu4" => Element::Nibble,
            "f8f6f4" => Element::ChosenByte,
            _ => return None,
        })
    })?;
    Some(Matrix {
        rows: rows.parse().ok().filter(|it| matches!(it, 4 | 16 | 32))?,
        depth: depth.parse().ok()?,
        input,
    })
}

/// `name` is what follows `s_`.
fn scalar(name: &str) -> Operation {
    let memory = |access| Operation::Memory(Space::Scalar, access);
    match first_word(name) {
        "buffer" | "scratch" => {
            let access = name.split_once('_').and_then(|(_, rest)| access(rest));
            memory(access.unwrap_or(Access::Cache))
        }
        "load" | "memtime" | "memrealtime" => memory(Access::Load),
        "sendmsg" if name.contains("rtn") => memory(Access::Load),
        "store" => memory(Access::Store),
        "atomic" => memory(Access::Atomic),
        "dcache" | "gl1" | "atc" | "prefetch" => memory(Access::Cache),
        "branch" | "cbranch" | "setpc" | "swappc" | "call" | "rfe" | "endpgm" | "trap"
        | "sendmsg" | "sendmsghalt" | "subvector" => Operation::Branch,
        "wait" | "waitcnt" => Operation::Wait,
        "nop" => Operation::Nop,
        "sleep" => Operation::Sleep,
        "barrier" => Operation::Barrier,
        "delay" => Operation::Delay,
        "clause" | "setprio" | "inst" | "set" | "denorm" | "round" | "code" | "version"
        | "icache" | "sethalt" | "setkill" | "wakeup" | "ttracedata" | "incperflevel"
        | "decperflevel" => Operation::Mode,
        _ => Operation::Scalar,
    }
}

/// `name` is what follows `ds_`.
fn lds(name: &str) -> Operation {
    let (space, access) = match first_word(name) {
        "permute" | "bpermute" | "swizzle" => (Space::Lanes, Access::Load),
        "load" | "read" | "read2" | "read2st64" | "param" | "direct" | "append" | "consume"
        | "ordered" => (Space::Lds, Access::Load),
        "store" | "write" | "write2" | "write2st64" => (Space::Lds, Access::Store),
        _ => (Space::Lds, Access::Atomic),
    };
    Operation::Memory(space, access)
}

fn access(name: &str) -> Option<Access> {
    Some(match first_word(name) {
        "load" => Access::Load,
        "store" => Access::Store,
        "atomic" => Access::Atomic,
        "inv" | "invl2" | "wb" | "wbinv" | "wbinvl1" | "wbl2" | "gl0" | "gl1" => Access::Cache,
        _ => return None,
    })
}
