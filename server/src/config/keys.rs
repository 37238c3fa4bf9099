//! Finding a setting by its key, and what code outside `config` may ask about a key.

use serde_json::Value;

use super::table::{Kind, SETTINGS, Setting};

impl Setting {
    /// The key without its group, which is enough to tell it.
    pub fn short_key(&self) -> &'static str {
        self.key.rsplit('.').next().unwrap_or(self.key)
    }

    pub fn names_tool(&self) -> bool {
        matches!(self.kind, Kind::Program(_) | Kind::Library(_))
    }
}

pub(super) fn find(key: &str) -> Option<&'static Setting> {
    SETTINGS
        .iter()
        .find(|setting| same_name(key, setting.key) || same_name(key, setting.short_key()))
}

/// Whether the key, such as `hints`, holds further keys.
pub(super) fn is_group(key: &str) -> bool {
    let mut groups = SETTINGS
        .iter()
        .filter_map(|setting| setting.key.split_once('.'));
    groups.any(|(group, _)| same_name(key, group))
}

pub(super) fn nearest_key(key: &str) -> &'static str {
    nearest(
        key,
        SETTINGS
            .iter()
            .flat_map(|setting| [setting.key, setting.short_key()]),
    )
}

/// Kebab case, camel case and snake case spell the same name.
pub(super) fn same_name(one: &str, other: &str) -> bool {
    fn letters(name: &str) -> impl Iterator<Item = u8> {
        name.bytes()
            .filter(|byte| !b"-_".contains(byte))
            .map(|byte| byte.to_ascii_lowercase())
    }
    letters(one).eq(letters(other))
}

pub(super) fn camel_case(key: &str) -> String {
    let mut words = key.split('-');
    let first = words.next().unwrap_or_default().to_owned();
    words.fold(first, |name, word| {
        name + &word[..1].to_uppercase() + &word[1..]
    })
}

/// The key and the help of each setting that names a program or a library.
pub(crate) fn tool_settings() -> impl Iterator<Item = (&'static str, &'static str)> {
    let tools = SETTINGS.iter().filter(|setting| setting.names_tool());
    tools.map(|setting| (setting.key, setting.help))
}

pub(crate) fn names_tool(key: &str) -> bool {
    find(key).is_some_and(Setting::names_tool)
}

/// Whether the value is a list of files or folders of the project.
pub(crate) fn holds_paths(key: &str) -> bool {
    find(key).is_some_and(|setting| matches!(setting.kind, Kind::Includes | Kind::Preludes))
}

/// One value that does what two would do in turn: some lists add up, and other values replace.
pub(crate) fn combine(key: &str, weaker: Value, stronger: Value) -> Value {
    let items = |value| match value {
        Value::Array(items) => items,
        one => vec![one],
    };
    match find(key).map(|setting| &setting.kind) {
        Some(Kind::Includes) => [items(stronger), items(weaker)].concat().into(),
        Some(Kind::Defines | Kind::Flags | Kind::Instantiations) => {
            [items(weaker), items(stronger)].concat().into()
        }
        _ => stronger,
    }
}

/// The candidate that takes the fewest edits to reach from `name`, in any case.
pub(crate) fn nearest<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> &'a str {
    let name: String = name.to_lowercase().chars().take(64).collect();
    let likeness =
        |candidate: &&str| strsim::normalized_damerau_levenshtein(&name, &candidate.to_lowercase());
    candidates
        .into_iter()
        .max_by(|a, b| likeness(a).total_cmp(&likeness(b)))
        .unwrap_or_default()
}
