//! The names of GPUs.

use std::fmt;

use super::{amd, nvidia};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Target {
    /// A target ID, such as `gfx90a` or `gfx90a:xnack-`.
    Amd(String),
    /// Such as `sm_80`.
    Nvidia(String),
    /// An installed OpenCL driver.
    Driver { platform: usize, device: usize },
}

pub(crate) struct KnownTarget {
    pub name: &'static str,
    /// Such as `AMD CDNA 2`.
    pub family: &'static str,
}

impl Target {
    /// The error names the nearest valid targets.
    pub fn parse(name: &str) -> Result<Target, String> {
        let lower = name.trim().to_ascii_lowercase();
        if amd::is_target(&lower) {
            Ok(Target::Amd(lower))
        } else if nvidia::is_target(&lower) {
            Ok(Target::Nvidia(lower))
        } else if lower.starts_with("opencl") {
            driver(&lower).ok_or_else(|| format!("unknown GPU `{name}`; a driver goes by two numbers, as in opencl:0:0 (`kernel-lens devices` lists them)"))
        } else {
            Err(format!("unknown GPU `{name}`; {}", nearest_targets(&lower)))
        }
    }

    /// The target that a PTX module names, unless it is older than every version of ptxas takes.
    pub fn of_ptx(name: &str) -> Option<Target> {
        Target::parse(name)
            .ok()
            .filter(|_| nvidia::capability(name) >= Some(75))
    }
}

impl fmt::Display for Target {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Target::Amd(name) | Target::Nvidia(name) => out.write_str(name),
            Target::Driver { platform, device } => write!(out, "opencl:{platform}:{device}"),
        }
    }
}

/// A newer compiler may know more, so any name of the same form is tried too.
pub(crate) fn known_targets() -> Vec<KnownTarget> {
    let families = amd::FAMILIES.iter().chain(nvidia::FAMILIES);
    families
        .flat_map(|&(family, names)| names.iter().map(move |name| KnownTarget { name, family }))
        .collect()
}

fn driver(name: &str) -> Option<Target> {
    let (platform, device) = name.strip_prefix("opencl:")?.split_once(':')?;
    Some(Target::Driver {
        platform: platform.parse().ok()?,
        device: device.parse().ok()?,
    })
}

/// The way out of an unknown name.
pub(crate) fn nearest_targets(name: &str) -> String {
    let mut names: Vec<&str> = known_targets().iter().map(|known| known.name).collect();
    names.retain(|known| *known != name);
    let likeness = |known: &str| {
        strsim::normalized_damerau_levenshtein(name, known) + strsim::jaro_winkler(name, known)
    };
    names.sort_by(|left, right| likeness(right).total_cmp(&likeness(left)));
    format!(
        "the nearest are {} (`kernel-lens targets` lists all)",
        names[..3].join(", ")
    )
}
