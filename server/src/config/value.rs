//! Checking a value and storing it. A comment has only text, so text may spell any kind of value.

use std::ops::RangeInclusive;
use std::path::PathBuf;

use serde_json::Value;

use super::keys::{self, same_name};
use super::layer::{Entry, Layer, MOST_PROBLEMS, Source};
use super::table::{Kind, Setting};
use super::{Resolved, Settings, flags};

/// What people also call the choices.
const SYNONYMS: [(&str, &str); 8] = [
    ("x86-64", "x86"),
    ("x64", "x86"),
    ("amd64", "x86"),
    ("arm64", "aarch64"),
    ("att", "gas"),
    ("CL1.2", "1.2"),
    ("CL2.0", "2.0"),
    ("CL3.0", "3.0"),
];

impl Layer<'_> {
    /// Lays the entries over the layers before this one.
    pub fn apply<'e>(self, entries: impl IntoIterator<Item = &'e Entry>, resolved: &mut Resolved) {
        for entry in entries {
            let complaints = match keys::find(&entry.key) {
                Some(setting) => apply(setting, &entry.value, self, &mut resolved.settings),
                None if resolved.problems.len() >= MOST_PROBLEMS => continue,
                None => vec![self.unknown_key(&entry.key)],
            };
            for complaint in complaints {
                self.complain(entry.line, &complaint, resolved);
            }
        }
    }

    fn unknown_key(self, key: &str) -> String {
        let nearest = keys::nearest_key(key);
        let nearest = match self.source {
            Source::InitializationOptions | Source::EditorSection => keys::camel_case(nearest),
            _ => nearest.to_owned(),
        };
        format!("unknown setting `{key}`; the nearest is `{nearest}`")
    }
}

/// Stores what is good in the value, and gives a complaint for each part that is not.
fn apply(setting: &Setting, value: &Value, layer: Layer, settings: &mut Settings) -> Vec<String> {
    let mut refused = Vec::new();
    if let Err(expected) = store(&setting.kind, value, layer, settings, &mut refused) {
        let value = text(value).unwrap_or_else(|| value.to_string());
        refused.push(format!("`{}` cannot be `{value}`: {expected}", setting.key));
    }
    refused
}

/// The error says what would be right. Items of a list that are left out go to `refused`.
fn store(
    kind: &Kind,
    value: &Value,
    layer: Layer,
    settings: &mut Settings,
    refused: &mut Vec<String>,
) -> Result<(), String> {
    match kind {
        Kind::Cpu => {
            settings.cpu = Some(name(value).ok_or("give one name from `kernel-lens targets`")?)
        }
        Kind::Gpus => {
            let gpus = gpus(value, layer.source, refused)?;
            if !gpus.is_empty() || refused.is_empty() {
                settings.gpu = gpus;
            }
        }
        Kind::Defines => {
            for definition in definitions(value)? {
                refused.extend(flags::define(&definition, settings).err());
            }
        }
        Kind::Includes => flags::add_includes(paths(value, layer)?, settings),
        Kind::Preludes => settings.preludes = paths(value, layer)?,
        Kind::Flags => {
            let refusals = flags::apply(&arguments(value)?, layer, settings);
            refused.extend(refusals.into_iter().map(flags::Refusal::complaint));
        }
        Kind::Instantiations => settings.instantiations.extend(instantiations(value)?),
        Kind::File(set) => set(
            settings,
            text(value)
                .map(|path| (!path.is_empty()).then(|| layer.path(&path)))
                .ok_or("give one path")?,
        ),
        Kind::LocalBytes => settings.local_bytes.extend(local_bytes(value)?),
        Kind::Choice(names, set) => set(settings, choice(value, names)?),
        Kind::Switch(set) => set(settings, switch(value)?),
        Kind::Whole(range, set) => set(settings, whole(value, range)?),
        Kind::Number(range, set) => set(settings, number(value, range)?),
        Kind::Program(field) => {
            field(&mut settings.tools).path = Some(tool_path(value, layer, true)?)
        }
        Kind::Library(field) => {
            field(&mut settings.tools).path = Some(tool_path(value, layer, false)?)
        }
    }
    Ok(())
}

fn text(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.trim().to_owned()),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string()),
        _ => None,
    }
}

fn name(value: &Value) -> Option<String> {
    text(value).filter(|name| !name.is_empty())
}

/// A list, or one item by itself.
fn list(value: &Value) -> Result<Vec<String>, String> {
    let items = value
        .as_array()
        .map_or(std::slice::from_ref(value), Vec::as_slice);
    items
        .iter()
        .map(text)
        .collect::<Option<_>>()
        .ok_or("give a list of strings".into())
}

fn paths(value: &Value, layer: Layer) -> Result<Vec<PathBuf>, String> {
    // A comment and `--set` have no other way to write a list than with commas.
    let is_text = value.is_string() && matches!(layer.source, Source::Comment | Source::Flags);
    let items = list(value)?;
    let paths = items.iter().flat_map(|item| {
        let is_list = is_text && !layer.path(item).exists();
        item.split(move |character| is_list && character == ',')
    });
    let paths = paths.filter(|path| !path.is_empty());
    Ok(paths.map(|path| layer.path(path)).collect())
}

fn gpus(value: &Value, source: Source, refused: &mut Vec<String>) -> Result<Vec<String>, String> {
    let mut gpus = Vec::new();
    for name in list(value)?.iter().flat_map(|item| item.split(',')) {
        let name = name.trim().to_lowercase();
        if name.starts_with("opencl") && !source.may_choose_driver() {
            refused.push(format!(
                "`{name}` is refused: a project cannot run an installed driver; choose it with \
                 --gpu, in your editor or in your own config file"
            ));
        } else if !name.is_empty() && !gpus.contains(&name) {
            gpus.push(name);
        }
    }
    Ok(gpus)
}

/// A list of `NAME=VALUE`, or a table from names to values.
fn definitions(value: &Value) -> Result<Vec<String>, String> {
    let Some(table) = value.as_object() else {
        return list(value);
    };
    let definition = |(name, value): (&String, &Value)| match value {
        Value::Bool(on) => Some(format!("{name}={}", u8::from(*on))),
        _ => Some(format!("{name}={}", text(value)?)),
    };
    table
        .iter()
        .map(definition)
        .collect::<Option<_>>()
        .ok_or("give each macro a string or a number".into())
}

/// Names such as `gemm<float, 16>`. A comma outside the brackets starts the next one.
fn instantiations(value: &Value) -> Result<Vec<String>, String> {
    let mut names = Vec::new();
    for item in list(value)? {
        let mut depth = 0;
        let parts = item.split(|character| {
            depth += i32::from(character == '<') - i32::from(character == '>');
            character == ',' && depth == 0
        });
        names.extend(parts.map(|name| name.trim().to_owned()));
    }
    let is_name = |name: &String| {
        name.contains('<') && name.ends_with('>') && !name.contains(['\n', '\r', ';'])
    };
    match names.iter().all(is_name) {
        true => Ok(names),
        false => Err("give a template with its arguments, as in `gemm<float, 16>`".into()),
    }
}

/// One string is split as a shell would; so is an item such as `-I include`.
fn arguments(value: &Value) -> Result<Vec<String>, String> {
    let mut arguments = Vec::new();
    for item in list(value)? {
        let is_one_definition =
            item.starts_with("-D") && !item.starts_with("-D ") && !item.contains(" -");
        if value.is_array() && (is_one_definition || !item.starts_with('-')) {
            arguments.push(item);
        } else {
            arguments.extend(shlex::split(&item).ok_or("close its quotes")?);
        }
    }
    Ok(arguments)
}

/// `1024`, a table by kernel, or in a comment `gemm:1024,reduce:256`.
fn local_bytes(value: &Value) -> Result<Vec<(String, u32)>, String> {
    let entry =
        |kernel: &str, bytes: &Value| Ok((kernel.to_owned(), whole(bytes, &(0..=1 << 24))?));
    if let Some(table) = value.as_object() {
        return table
            .iter()
            .map(|(kernel, bytes)| entry(kernel, bytes))
            .collect();
    }
    let text = text(value).unwrap_or_default();
    let pairs = text
        .split(',')
        .map(|item| item.rsplit_once(':').unwrap_or(("*", item)));
    pairs
        .map(|(kernel, bytes)| entry(kernel, &bytes.into()))
        .collect()
}

fn choice(value: &Value, names: &[&'static str]) -> Result<&'static str, String> {
    let given = text(value).unwrap_or_default();
    let synonym = SYNONYMS.iter().find(|(other, _)| same_name(other, &given));
    let given = synonym.map_or(given.as_str(), |(_, name)| name);
    // TOML's `2` and `2.0` are both the version "2.0".
    let same_number = |name: &str| {
        given
            .parse::<f64>()
            .is_ok_and(|number| name.parse() == Ok(number))
    };
    let found = names
        .iter()
        .find(|name| name.eq_ignore_ascii_case(given) || same_number(name));
    found.copied().ok_or_else(|| {
        let nearest = super::nearest(given, names.iter().copied());
        format!("the nearest of {} is `{nearest}`", names.join(", "))
    })
}

fn switch(value: &Value) -> Result<bool, String> {
    match text(value).unwrap_or_default().to_lowercase().as_str() {
        "true" | "on" | "yes" | "1" => Ok(true),
        "false" | "off" | "no" | "0" => Ok(false),
        _ => Err("give `true` or `false`".into()),
    }
}

fn number(value: &Value, range: &RangeInclusive<f64>) -> Result<f64, String> {
    let number = text(value).and_then(|text| text.parse().ok());
    number
        .filter(|number| range.contains(number))
        .ok_or_else(|| format!("give a number from {} to {}", range.start(), range.end()))
}

fn whole(value: &Value, range: &RangeInclusive<u32>) -> Result<u32, String> {
    let (&least, &most) = (range.start(), range.end());
    match number(value, &(least.into()..=most.into())) {
        Ok(number) if number.fract() == 0.0 => Ok(number as u32),
        _ if most == u32::MAX => Err(format!("give a whole number, {least} or more")),
        _ => Err(format!("give a whole number from {least} to {most}")),
    }
}

fn tool_path(value: &Value, layer: Layer, is_program: bool) -> Result<PathBuf, String> {
    if !layer.source.may_name_programs() {
        let reason = "only your own config file, the editor's initialization options, a flag or \
                      the environment may name a tool";
        return Err(reason.into());
    }
    let path = name(value).ok_or("give a path")?;
    if is_program && !path.contains('/') {
        return Ok(path.into());
    }
    if layer.source == Source::InitializationOptions
        && !path.starts_with('/')
        && !path.starts_with("~/")
    {
        return Err(
            "give an absolute path, as a relative one would run what the workspace holds".into(),
        );
    }
    Ok(layer.path(&path))
}
