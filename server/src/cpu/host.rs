//! Which core this machine has, and which model stands in for one that has none.

use std::fmt;
use std::sync::LazyLock;

use super::known::{known, position};

/// A place in the catalogue.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Match {
    pub(super) index: usize,
    /// The processor is not known, and this is the core that its features suggest.
    pub is_stand_in: bool,
}

/// On a hybrid chip, its fastest core.
pub(crate) struct Processor {
    /// CPUID's vendor and family, or MIDR's implementer.
    maker: String,
    model: u32,
    /// Those that tell cores apart where their numbers do not.
    features: Vec<&'static str>,
}

/// For a processor that is not listed, the first core here whose maker and feature it has.
const STAND_INS: &[(&str, &str, &str)] = &[
    ("AuthenticAMD", "avx512vp2intersect", "znver5"),
    ("AuthenticAMD", "avx512f", "znver4"),
    ("AuthenticAMD", "vaes", "znver3"),
    ("AuthenticAMD", "", "znver1"),
    ("HygonGenuine", "", "znver1"),
    ("", "avx512fp16", "graniterapids"),
    ("", "avx512f", "icelake-server"),
    ("", "avxvnni", "lunarlake"),
    ("", "avx2", "skylake"),
    ("", "sse2", "ivybridge"),
    ("61", "", "apple-m4"),
    ("", "sve2", "neoverse-v2"),
    ("", "sve", "neoverse-v1"),
    ("", "", "neoverse-n1"),
];

pub(super) fn core() -> Option<Match> {
    static CORE: LazyLock<Option<Match>> = LazyLock::new(|| Processor::here()?.core());
    *CORE
}

impl Match {
    pub(super) fn exact(index: usize) -> Match {
        Match {
            index,
            is_stand_in: false,
        }
    }
}

impl Processor {
    pub fn here() -> Option<&'static Processor> {
        static HERE: LazyLock<Option<Processor>> = LazyLock::new(identify);
        HERE.as_ref()
    }

    /// Such as `GenuineIntel-6-cf`.
    pub(super) fn file_stem(&self) -> String {
        let stem = self.to_string();
        stem.replace(|it: char| !it.is_ascii_alphanumeric(), "-")
    }

    /// Of the cores that list it, the last whose feature it has: that is the later of two cores that
    /// share their numbers.
    fn core(&self) -> Option<Match> {
        let has = |feature: &str| feature.is_empty() || self.features.contains(&feature);
        let listed = known().iter().rposition(|core| {
            let (numbers, feature) = core.hosts.split_once('+').unwrap_or((core.hosts, ""));
            lists(numbers, &self.maker, self.model) && has(feature)
        });
        listed.map(Match::exact).or_else(|| {
            let fits = |(maker, feature, _): &&(&str, &'static str, _)| {
                self.maker.starts_with(maker) && has(feature)
            };
            Some(Match {
                index: position(STAND_INS.iter().find(fits)?.2).ok()?,
                is_stand_in: true,
            })
        })
    }
}

/// As `cores.txt` lists it.
impl fmt::Display for Processor {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}:{:x}", self.maker, self.model)
    }
}

/// `hosts` holds words such as `GenuineIntel:6:8f,cf` or `41:d4f`: a maker, and its models or ranges
/// of models in hexadecimal.
fn lists(hosts: &str, maker: &str, model: u32) -> bool {
    let holds = |range: &str| {
        let (first, last) = range.split_once('-').unwrap_or((range, range));
        u32::from_str_radix(first, 16).is_ok_and(|first| first <= model)
            && u32::from_str_radix(last, 16).is_ok_and(|last| model <= last)
    };
    let mut words = hosts
        .split_whitespace()
        .filter_map(|word| word.rsplit_once(':'));
    words.any(|(listed, models)| listed == maker && models.split(',').any(holds))
}

/// The names of those features that the machine has.
macro_rules! detected {
    ($is_detected:ident: $($name:tt)*) => {
        [$(std::arch::$is_detected!($name).then_some($name)),*].into_iter().flatten().collect()
    };
}

#[cfg(target_arch = "x86_64")]
fn identify() -> Option<Processor> {
    // Older compilers have the intrinsic as unsafe. Every x86-64 processor has these two leaves.
    #[allow(unused_unsafe)]
    let (vendor, version) = unsafe {
        (
            std::arch::x86_64::__cpuid(0),
            std::arch::x86_64::__cpuid(1).eax,
        )
    };
    let name = [vendor.ebx, vendor.edx, vendor.ecx].map(u32::to_le_bytes);
    let family = (version >> 8 & 0xf) + (version >> 20 & 0xff);
    Some(Processor {
        maker: format!(
            "{}:{family:x}",
            std::str::from_utf8(name.as_flattened()).ok()?
        ),
        model: (version >> 4 & 0xf) | (version >> 12 & 0xf0),
        features: detected!(is_x86_feature_detected:
            "sse2" "avx2" "vaes" "avxvnni" "avx512f" "avx512vnni" "avx512fp16" "avx512vp2intersect"),
    })
}

#[cfg(target_arch = "aarch64")]
fn identify() -> Option<Processor> {
    let (implementer, part) = crate::toolchain::midr::arm_processor()?;
    Some(Processor {
        maker: format!("{implementer:x}"),
        model: part,
        features: detected!(is_aarch64_feature_detected: "sve" "sve2"),
    })
}

#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
fn identify() -> Option<Processor> {
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn processors_find_their_core_or_one_that_stands_in() {
        let core = |maker: &str, model, features: &[&'static str]| {
            let (maker, features) = (maker.into(), features.into());
            let found = Processor {
                maker,
                model,
                features,
            }
            .core()
            .unwrap();
            (known()[found.index].name, found.is_stand_in)
        };
        let intel = |model, features| core("GenuineIntel:6", model, features);
        assert_eq!(core("AuthenticAMD:19", 0x01, &[]), ("znver3", false));
        assert_eq!(core("AuthenticAMD:19", 0x61, &[]), ("znver4", false));
        assert_eq!(intel(0xcf, &[]), ("sapphirerapids", false));
        assert_eq!(intel(0x55, &["avx512f"]), ("skylake-avx512", false));
        assert_eq!(
            intel(0x55, &["avx512f", "avx512vnni"]),
            ("cascadelake", false)
        );
        assert_eq!(intel(0xc6, &[]), ("arrowlake", false));
        assert_eq!(intel(0xbe, &[]), ("gracemont", false));
        assert_eq!(core("41", 0xd0b, &[]), ("cortex-a76", false));
        assert_eq!(
            intel(0x01, &["sse2", "avx2", "avx512f"]),
            ("icelake-server", true)
        );
        assert_eq!(
            core("AuthenticAMD:1b", 0, &["avx512vp2intersect"]),
            ("znver5", true)
        );
        assert_eq!(core("41", 0xfff, &["sve", "sve2"]), ("neoverse-v2", true));
    }

    #[test]
    fn every_stand_in_is_a_core() {
        assert!(STAND_INS.iter().all(|(_, _, name)| position(name).is_ok()));
    }
}
