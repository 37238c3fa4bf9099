//! Keeps the files that describe the settings in step with their table.
//! `UPDATE_GENERATED=1 cargo test generated` writes them anew.

use std::path::{Path, PathBuf};

use serde_json::{Map, Value, json};

use super::allow_list::*;
use super::keys::camel_case;
use super::table::{Kind, SETTINGS, Setting, defaults_as_json};
use super::{Layers, Settings, editor, file};

/// Each setting with its default and its help.
fn described() -> impl Iterator<Item = (&'static Setting, Value, &'static str)> {
    let rows = SETTINGS.iter().zip(defaults_as_json());
    rows.map(|(setting, default)| (setting, on_a_page(&setting.kind, default), setting.help))
}

/// A settings page has no empty switch, choice or text, so it shows what the editor gets unset.
fn on_a_page(kind: &Kind, default: Value) -> Value {
    match (kind, default.as_f64()) {
        (_, Some(number)) if number.fract() == 0.0 => (number as u32).into(),
        _ if !default.is_null() => default,
        (Kind::Cpu | Kind::File(_) | Kind::Program(_) | Kind::Library(_), _) => "".into(),
        (Kind::Choice(names, _), _) => names[0].into(),
        (Kind::Switch(_), _) => true.into(),
        _ => default,
    }
}

fn in_repository(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(name)
}

fn keep_fresh(name: &str, rewrite: impl FnOnce(&str) -> String) {
    let old = std::fs::read_to_string(in_repository(name)).unwrap_or_default();
    let new = rewrite(&old);
    if std::env::var_os("UPDATE_GENERATED").is_some() {
        std::fs::write(in_repository(name), new).unwrap();
    } else {
        assert!(
            old == new,
            "{name} is stale: run `UPDATE_GENERATED=1 cargo test generated`"
        );
    }
}

/// The one form of a value that a settings page can draw.
fn plain_schema(kind: &Kind) -> Value {
    match kind {
        Kind::Cpu | Kind::File(_) | Kind::Program(_) | Kind::Library(_) => {
            json!({"type": "string"})
        }
        Kind::Gpus
        | Kind::Defines
        | Kind::Includes
        | Kind::Flags
        | Kind::Preludes
        | Kind::Instantiations => {
            json!({"type": "array", "items": {"type": "string"}})
        }
        Kind::LocalBytes => {
            json!({"type": "object", "additionalProperties": {"type": "integer", "minimum": 0}})
        }
        Kind::Choice(names, _) => json!({"type": "string", "enum": names}),
        Kind::Switch(_) => json!({"type": "boolean"}),
        Kind::Whole(range, _) => {
            json!({"type": "integer", "minimum": range.start(), "maximum": range.end()})
        }
        Kind::Number(range, _) => {
            json!({"type": "number", "minimum": *range.start() as u32, "maximum": *range.end() as u32})
        }
    }
}

/// The plain form, and the shorter ones that TOML allows.
fn toml_schema(kind: &Kind) -> Value {
    let plain = plain_schema(kind);
    match kind {
        Kind::Gpus | Kind::Includes | Kind::Flags | Kind::Preludes | Kind::Instantiations => {
            json!({"anyOf": [plain, {"type": "string"}]})
        }
        Kind::Defines => json!({"anyOf": [plain, {"type": ["string", "object"]}]}),
        Kind::LocalBytes => json!({"anyOf": [plain, {"type": "integer", "minimum": 0}]}),
        Kind::Choice(names, _) => {
            let numbers = names
                .iter()
                .filter_map(|name| serde_json::from_str::<Value>(name).ok());
            json!({"enum": names.iter().map(|&name| name.into()).chain(numbers).collect::<Value>()})
        }
        _ => plain,
    }
}

#[test]
fn schema_of_the_project_file() {
    let mut definitions = Map::new();
    let mut properties = json!({});
    for (setting, _, help) in described().filter(|(setting, ..)| !setting.names_tool()) {
        let name = setting.short_key();
        let mut schema = toml_schema(&setting.kind);
        schema["description"] = help.into();
        definitions.insert(name.into(), schema);
        let reference = json!({"$ref": format!("#/definitions/{name}")});
        if let Some((group, _)) = setting.key.split_once('.') {
            properties[group]["type"] = "object".into();
            properties[group]["additionalProperties"] = false.into();
            properties[group]["properties"][name] = reference.clone();
        }
        properties[name] = reference;
    }
    let mut in_override = properties.clone();
    in_override["files"] = toml_schema(&Kind::Includes);
    in_override["files"]["description"] =
        "Globs, from this file's folder, as in .gitignore.".into();
    properties["version"] =
        json!({"const": file::VERSION, "description": "The version of this file's format."});
    properties["overrides"] = json!({
        "description": "Settings for some files only. Later ones win.",
        "type": "array",
        "items": {
            "type": "object",
            "required": ["files"],
            "additionalProperties": false,
            "properties": in_override,
        },
    });
    let schema = json!({
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": super::layers::PROJECT_FILE,
        "type": "object",
        "additionalProperties": false,
        "properties": properties,
        "definitions": definitions,
    });
    keep_fresh("editors/vscode/kernel-lens.schema.json", |_| {
        format!("{schema:#}\n")
    });
}

#[test]
fn settings_of_the_vscode_extension() {
    let is_the_clients =
        |key: &str| editor::CLIENT_GROUPS.contains(&key.split('.').nth(1).unwrap_or_default());
    keep_fresh("editors/vscode/package.json", |old| {
        let mut package: Value = serde_json::from_str(old).unwrap();
        let mut properties = Map::new();
        let mut restricted = Vec::new();
        for (order, (setting, default, help)) in described().enumerate() {
            let key = format!("kernelLens.{}", camel_case(setting.key));
            let mut schema = plain_schema(&setting.kind);
            if default.is_null() {
                schema["type"] = json!([schema["type"], "null"]);
            }
            schema["default"] = default;
            schema["markdownDescription"] = help.into();
            schema["scope"] = if setting.names_tool() {
                "machine"
            } else {
                "window"
            }
            .into();
            schema["order"] = order.into();
            // `gpu` can name an installed driver, which then runs on the workspace's code.
            if setting.names_tool() || matches!(setting.kind, Kind::Gpus) {
                restricted.push(Value::from(key.clone()));
            }
            properties.insert(key, schema);
        }
        let all = &mut package["contributes"]["configuration"]["properties"];
        properties.extend(
            all.as_object()
                .cloned()
                .into_iter()
                .flatten()
                .filter(|(key, _)| is_the_clients(key)),
        );
        *all = properties.into();
        let all = &mut package["capabilities"]["untrustedWorkspaces"]["restrictedConfigurations"];
        restricted.extend(
            all.as_array()
                .cloned()
                .into_iter()
                .flatten()
                .filter(|key| key.as_str().is_some_and(is_the_clients)),
        );
        *all = restricted.into();
        format!("{package:#}\n")
    });
}

fn replace_part(page: &str, name: &str, content: &str) -> String {
    let (start, end) = (format!("<!-- generated: {name} -->\n"), "<!-- end -->");
    let (before, rest) = page.split_once(&start).expect("the page has the part");
    let (_, after) = rest.split_once(end).expect("the part has an end");
    format!("{before}{start}{content}{end}{after}")
}

fn in_code(names: &[&str], prefix: &str) -> String {
    names
        .iter()
        .map(|name| format!("`{prefix}{name}`"))
        .collect::<Vec<_>>()
        .join(", ")
}

#[test]
fn page_of_the_manual() {
    let mut table = String::from("| Key | Value | Default | Meaning |\n|---|---|---|---|\n");
    for (setting, default, help) in described() {
        let value = match &setting.kind {
            Kind::Cpu => "name".into(),
            Kind::Gpus
            | Kind::Defines
            | Kind::Includes
            | Kind::Flags
            | Kind::Preludes
            | Kind::Instantiations => "list".into(),
            Kind::LocalBytes => "number or table".into(),
            Kind::Choice(names, _) => in_code(names, ""),
            Kind::Switch(_) => "`true`, `false`".into(),
            Kind::Whole(..) => "whole number".into(),
            Kind::Number(..) => "number".into(),
            Kind::File(_) | Kind::Program(_) | Kind::Library(_) => "path".into(),
        };
        let default = match default.to_string().trim_matches(['"', '[', ']', '{', '}']) {
            "" | "null" => String::new(),
            default => format!("`{default}`"),
        };
        table += &format!("| `{}` | {value} | {default} | {help} |\n", setting.key);
    }
    let lists = [
        (&*LEVELS.join(" "), "-O", ""),
        (MACHINE_MODES, "-m", ", each also with `no-`"),
        (
            EXTENSIONS,
            "-m",
            ", each also with `no-`, and longer names that start so",
        ),
        (CODE_MODES, "-f", ", each also with `no-`"),
        (VALUED_MODES, "", ", each with `=` and a plain word"),
        (NVCC_SWITCHES, "--", ", for nvcc"),
        (NVCC_OPTIONS, "--", ", for nvcc, each with a plain word"),
        (PTXAS_OPTIONS, "-", ", after `-Xptxas` or `-Xcuda-ptxas`"),
    ];
    let item = |(names, prefix, remark): (&str, &str, &str)| {
        let names = Vec::from_iter(names.split(' '));
        format!("- {}{remark}\n", in_code(&names, prefix))
    };
    let modes = lists.map(item).concat();
    keep_fresh("docs/settings.md", |old| {
        replace_part(&replace_part(old, "settings", &table), "modes", &modes)
    });
}

#[test]
fn stated_defaults_are_the_real_ones() {
    let defaults: Value = described()
        .map(|(setting, default, _)| (camel_case(setting.key), default))
        .collect();
    let mut layers = Layers::default();
    layers.set_editor_section(&defaults);
    let resolved = layers.resolve_without_file();
    assert_eq!(resolved.problems, []);
    assert_eq!(
        resolved.settings,
        Settings {
            assemble: Some(true),
            ..Settings::default()
        }
    );
}
