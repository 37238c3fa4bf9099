//! Ports that close while the widest vector instructions are in flight. Intel's cores then join the
//! vector units of ports 0 and 1, so that port 1 takes only scalar integer work.

use super::front_end::Issued;
use crate::cpu::{Body, PortSet};

/// Moves work off the closed ports, unless it has no other. Says whether any was moved.
pub(super) fn close_ports(body: &Body, issued: &mut [Issued]) -> bool {
    if !body.iter().flatten().any(|cost| cost.timing.wide) {
        return false;
    }
    let mut moved = false;
    for (cost, one) in body.iter().zip(issued) {
        one.delay = cost.map_or(0.0, |cost| cost.timing.wide_delay);
        let Some((closed, opened)) = cost.and_then(|cost| cost.timing.beside_wide) else {
            continue;
        };
        for (ports, _) in one.operations_mut() {
            let left = ports.0 & !closed.0;
            if left != ports.0 && left != 0 {
                *ports = PortSet(left | opened.0);
                moved = true;
            }
        }
    }
    moved
}
