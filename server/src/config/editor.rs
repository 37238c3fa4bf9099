//! The editor's settings: JSON with nested or dotted keys.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;

use super::keys::{self, same_name};
use super::layer::Entry;

const SECTION: &str = "kernel-lens";

/// Groups that the editor's plug-in keeps for itself, in the same section.
pub(super) const CLIENT_GROUPS: [&str; 2] = ["server", "trace"];

/// This is no setting that a user writes: a plugin keeps here what its target picker chose.
const PICKED_GPUS: &str = "pickedGpus";

/// The names of GPUs, by the name of a language.
pub(super) fn picked_gpus(section: &Value) -> BTreeMap<String, Vec<String>> {
    let section = section.get("kernelLens").unwrap_or(section);
    BTreeMap::deserialize(&section[PICKED_GPUS]).unwrap_or_default()
}

pub(super) fn entries(settings: &Value) -> Vec<Entry> {
    let mut entries = Vec::new();
    collect("", settings, &mut entries);
    entries
}

fn collect(key: &str, value: &Value, entries: &mut Vec<Entry>) {
    let key = match key.split_once('.').unwrap_or((key, "")) {
        (first, rest) if same_name(first, SECTION) => rest,
        _ => key,
    };
    let group = key.split('.').next().unwrap_or_default();
    if is_unset(value) || CLIENT_GROUPS.contains(&group) || group == PICKED_GPUS {
        return;
    }
    match value {
        Value::Object(members) if key.is_empty() || keys::is_group(key) => {
            for (name, member) in members {
                collect(
                    format!("{key}.{name}").trim_start_matches('.'),
                    member,
                    entries,
                );
            }
        }
        _ => entries.push(Entry::new(
            keys::find(key).map_or(key, |setting| setting.key),
            value.clone(),
        )),
    }
}

/// A settings page cannot leave a field out, so it leaves it empty.
fn is_unset(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::String(text) => text.trim().is_empty(),
        Value::Array(items) => items.is_empty(),
        Value::Object(members) => members.is_empty(),
        Value::Bool(_) | Value::Number(_) => false,
    }
}
