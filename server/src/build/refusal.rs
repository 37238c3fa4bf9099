//! Noticing that a tool does not know the GPU that it was asked to compile for.

use std::path::Path;

use crate::build::message::Message;
use crate::gpu::nearest_targets;
use crate::source::{Code, Severity};

/// Replaces a tool's own words for a target that it lacks, which offer no way out. Says whether
/// there were any.
pub(super) fn explain_refusal(messages: &mut Vec<Message>, tool: &Path, target: &str) -> bool {
    const REFUSALS: &[&str] = &[
        "invalid target ID",
        "unsupported HIP gpu architecture",
        "unsupported CUDA gpu architecture",
        "unknown target CPU",
        "Unsupported gpu architecture",
        "not defined for option 'gpu-name'",
    ];
    let is_refusal = |message: &Message| REFUSALS.iter().any(|words| message.text.contains(words));
    let refused = messages.iter().any(is_refusal);
    if refused {
        let text = format!(
            "{} does not know the GPU `{target}`; use another version of it, or another GPU: {}",
            tool.display(),
            nearest_targets(target)
        );
        *messages = vec![Message::new(Severity::Error, Code::Toolchain, text)];
    }
    refused
}
