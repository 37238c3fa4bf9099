//! What LLVM's passes tell beside the code: spills by loop, and stack frames.

use std::collections::HashMap;

use crate::build::clang::{Locator, chain};
use crate::gpu::{PrivateVariable, SpillingLoop};

/// Reads `-Rpass-missed=regalloc`: `k.cl:14:5: remark: 133 spills … 142 reloads … in loop`. Where the
/// input is a module, `remark: ` stands before the place.
pub(super) fn spilling_loops(log: &str, locator: &Locator) -> Vec<SpillingLoop> {
    let spilling_loop = |line: &str| {
        let (place, remark) = match line.strip_prefix("remark: ") {
            Some(rest) => rest.rsplit_once(": ")?,
            None => line.split_once(": remark: ")?,
        };
        let words: Vec<&str> = remark.split_whitespace().collect();
        let count = |what| {
            let counts = words.windows(2).filter(|pair| pair[1] == what);
            counts
                .filter_map(|pair| pair[0].parse().ok())
                .fold(0, u32::saturating_add)
        };
        let (spills, reloads) = (count("spills"), count("reloads"));
        let line = locator.fold(&chain(place), false)?;
        let spills_in_loop = remark.contains(" in loop") && (spills, reloads) != (0, 0);
        spills_in_loop.then_some(SpillingLoop {
            line,
            spills,
            reloads,
        })
    };
    log.lines().filter_map(spilling_loop).collect()
}

/// Reads `-Rpass-analysis=stack-frame-layout`, which names variables when there is debug data.
pub(super) fn private_variables(
    log: &str,
    locator: &Locator,
) -> HashMap<String, Vec<PrivateVariable>> {
    let mut variables: HashMap<String, Vec<PrivateVariable>> = HashMap::new();
    let (mut function, mut bytes) = ("", 0);
    for line in log.lines() {
        let line = line.trim_end_matches(" [-Rpass-analysis=stack-frame-layout]");
        if let Some(symbol) = line.strip_prefix("Function: ") {
            function = symbol;
        } else if let Some((_, size)) = line.rsplit_once(", Size: ") {
            bytes = size.parse().unwrap_or(0);
        } else if let Some((name, place)) = line.split_once(" @ ")
            && let Some(location) = locator.outermost(&chain(place))
        {
            let variable = PrivateVariable {
                name: name.trim().to_owned(),
                bytes,
                location,
            };
            let known = variables.entry(function.to_owned()).or_default();
            if !known.contains(&variable) {
                known.push(variable);
            }
        }
    }
    variables
}
