//! Fits the built-in layers of measurements to the timings that `model calibrate --timings` wrote.

use std::fs;

use anyhow::{Context, Result};
use kernel_lens::engine;

/// For each layer: its cores, of which it is fitted to the first, the core that was timed, and the source.
const LAYERS: [(&[&str], &str, &str); 4] = [
    (&["znver3"], "znver3", "timed on a Zen 3 EPYC"),
    (&["znver5"], "znver5", "timed on a Zen 5 EPYC"),
    (
        &["sapphirerapids", "graniterapids"],
        "sapphirerapids",
        "timed on Sapphire Rapids",
    ),
    (
        &["alderlake", "meteorlake"],
        "sapphirerapids",
        "timed on Sapphire Rapids, whose core is nearly the same",
    ),
];

pub(super) fn generate(only: &[String]) -> Result<()> {
    for (cores, timed, source) in LAYERS {
        let core = cores[0];
        if !only.is_empty() && !only.iter().any(|it| it == core) {
            continue;
        }
        let path = crate::root().join(format!("fixtures/measured/{timed}.timings"));
        let timings =
            fs::read_to_string(&path).with_context(|| format!("cannot read {}", path.display()))?;
        let layer = engine::measured_layer(core, &timings, source)?;
        let layer = layer.replacen(
            &format!("cores {core}"),
            &format!("cores {}", cores.join(" ")),
            1,
        );
        fs::write(
            crate::root().join(format!("server/models/x86/measured/{core}.model")),
            layer,
        )?;
    }
    Ok(())
}
