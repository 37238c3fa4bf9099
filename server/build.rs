//! Compiles `models/` to static tables, so that start-up parses nothing.

use std::collections::HashMap;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

fn main() -> Result<()> {
    println!("cargo::rerun-if-changed=models");
    // Code is timed in a process that seccomp has shut in, by a harness written for x86-64.
    println!("cargo::rustc-check-cfg=cfg(has_sandbox)");
    if env::var("CARGO_CFG_TARGET_OS")? == "linux" && env::var("CARGO_CFG_TARGET_ARCH")? == "x86_64"
    {
        println!("cargo::rustc-cfg=has_sandbox");
        // Relocating the program's tables would take a fifth of a short run. A static musl
        // program is linked in a way of its own.
        if env::var("CARGO_CFG_TARGET_ENV")? == "gnu" {
            println!("cargo::rustc-link-arg-bins=-no-pie");
        }
    }
    let models = Path::new(&env::var("CARGO_MANIFEST_DIR")?).join("models");
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let mut forms = String::new();
    let mut cores = String::from("&[\n");
    let mut statics = String::new();
    for (name, isa) in [("x86", "X86"), ("aarch64", "Aarch64")] {
        let folder = models.join(name);
        let classes = write_forms(&folder, &out.join(name), &mut forms, name)?;
        let corrections = corrections(&folder)?;
        let layers = measured_layers(&folder, &out, &mut statics)?;
        let mut tables = HashMap::new();
        for row in rows(&read(&folder.join("cores.txt"))?) {
            let columns: Vec<&str> = row.split('|').map(str::trim).collect();
            let [core, borrowed, aliases, options, hosts, description] = columns[..] else {
                return Err(format!("{name}/cores.txt: expected six columns in: {row}").into());
            };
            let has_table = !options.split_whitespace().any(|it| it == "derived");
            if has_table {
                tables.insert(core.to_owned(), table(&folder, core, &classes, &out)?);
            }
            let derived_from = (!has_table).then_some(borrowed);
            let table = (tables.get(derived_from.unwrap_or(core))).ok_or_else(|| {
                format!("{core} has no table, and borrows none of an earlier core")
            })?;
            let lacks = options
                .split_whitespace()
                .filter_map(|it| it.strip_prefix("lacks:"));
            let measured = layers
                .get(core)
                .map_or("None".into(), |it| format!("Some(&{it})"));
            writeln!(
                cores,
                "Known {{ name: {core:?}, isa: Isa::{isa}, description: {description:?}, aliases: &{:?}, \
                 borrowed_from: {:?}, hosts: {hosts:?}, corrections: &[{corrections}], \
                 measured: {measured}, derived_from: {derived_from:?}, lacks: &{:?}, table: {table} }},",
                aliases.split_whitespace().collect::<Vec<_>>(),
                Some(borrowed).filter(|name| !name.is_empty()),
                lacks.collect::<Vec<_>>(),
            )?;
        }
    }
    fs::write(out.join("forms.rs"), forms)?;
    fs::write(out.join("cores.rs"), format!("{{ {statics} {cores}] }}"))?;
    Ok(())
}

fn read(path: &Path) -> Result<String> {
    fs::read_to_string(path).map_err(|error| format!("{}: {error}", path.display()).into())
}

fn rows(text: &str) -> impl Iterator<Item = &str> {
    text.lines()
        .filter(|line| !line.is_empty() && !line.starts_with('#'))
}

/// Writes the rows sorted by key, and for each its offset and the number of its class. Gives the
/// classes' numbers.
fn write_forms(
    folder: &Path,
    stem: &Path,
    code: &mut String,
    name: &str,
) -> Result<HashMap<String, u16>> {
    let source = read(&folder.join("forms.txt"))?;
    let mut sorted: Vec<&str> = rows(&source).collect();
    sorted.sort_unstable();
    let mut classes = HashMap::new();
    let (mut text, mut index) = (String::new(), Vec::new());
    for row in sorted {
        let [key, extension, class, details] = row.split('\t').collect::<Vec<_>>()[..] else {
            return Err(format!("{name}/forms.txt: expected four columns in: {row}").into());
        };
        let next = u16::try_from(classes.len())?;
        index.extend(u32::try_from(text.len())?.to_le_bytes());
        index.extend(
            classes
                .entry(class.to_owned())
                .or_insert(next)
                .to_le_bytes(),
        );
        write!(text, "{key}\t{extension}\t{details}")?;
    }
    let (text_path, index_path) = (stem.with_extension("rows"), stem.with_extension("index"));
    fs::write(&text_path, text)?;
    fs::write(&index_path, index)?;
    writeln!(
        code,
        "static {}: Forms = Forms {{ rows: include_str!({text_path:?}), index: include_bytes!({index_path:?}) }};",
        name.to_uppercase()
    )?;
    Ok(classes)
}

/// The files of corrections in the order that they apply: by name.
fn corrections(folder: &Path) -> Result<String> {
    let mut paths = Vec::new();
    for entry in fs::read_dir(folder.join("corrections"))? {
        paths.push(entry?.path());
    }
    paths.sort();
    Ok(paths.iter().map(|path| named_text(path) + ",").collect())
}

/// Writes a static for each layer of measurements, and gives the name of that of each core that has one.
fn measured_layers(
    folder: &Path,
    out: &Path,
    code: &mut String,
) -> Result<HashMap<String, String>> {
    let mut names = HashMap::new();
    for entry in fs::read_dir(folder.join("measured")).into_iter().flatten() {
        let path = entry?.path();
        let (text, file) = (read(&path)?, path.file_name().unwrap_or_default());
        let name = path
            .file_stem()
            .unwrap_or_default()
            .to_string_lossy()
            .to_uppercase();
        let head_lines = text
            .split_inclusive('\n')
            .take_while(|line| !line.contains(" : "));
        let (head, rules) = text.split_at(head_lines.map(str::len).sum());
        let after = |word| {
            head.lines()
                .find_map(|line| line.strip_prefix(word))
                .unwrap_or_default()
        };
        let lines = rules.split_inclusive('\n');
        let starts = Vec::from_iter(lines.scan(0, |end, line| {
            Some(std::mem::replace(end, *end + line.len()))
        }));
        let rules_path = out.join(file);
        fs::write(&rules_path, rules)?;
        writeln!(
            code,
            "static {name}: SortedRules = SortedRules {{ file: {file:?}, head: {head:?}, source: {:?}, \
             rules: include_str!({rules_path:?}), starts: &{starts:?} }};",
            after("source "),
        )?;
        names.extend(
            after("cores ")
                .split(' ')
                .map(|core| (core.into(), name.clone())),
        );
    }
    Ok(names)
}

/// The code for a file's name and its text.
fn named_text(path: &Path) -> String {
    let name = path.file_name().unwrap_or_default();
    format!("({name:?}, include_str!({path:?}))")
}

/// Writes the timings, and for each class the range of its timing among them.
fn table(folder: &Path, core: &str, classes: &HashMap<String, u16>, out: &Path) -> Result<String> {
    let source = read(&folder.join(format!("tables/{core}.txt")))?;
    let (mut header, mut timings) = (String::new(), String::new());
    let mut ranges = vec![[0; 8]; classes.len()];
    let mut range = [0; 8];
    for row in rows(&source) {
        if row.starts_with("ports ") || row.starts_with("set ") {
            writeln!(header, "{row}")?;
        } else if row.starts_with(' ') {
            for class in row.split_whitespace() {
                let number = classes
                    .get(class)
                    .ok_or_else(|| format!("{core}: no form has the class {class}"))?;
                ranges[usize::from(*number)] = range;
            }
        } else {
            range[..4].copy_from_slice(&u32::try_from(timings.len())?.to_le_bytes());
            timings.push_str(row);
            range[4..].copy_from_slice(&u32::try_from(timings.len())?.to_le_bytes());
        }
    }
    let (timings_path, ranges_path) = (
        out.join(format!("{core}.timings")),
        out.join(format!("{core}.ranges")),
    );
    fs::write(&timings_path, timings)?;
    fs::write(&ranges_path, ranges.as_flattened())?;
    Ok(format!(
        "Table {{ header: {header:?}, timings: include_str!({timings_path:?}), ranges: include_bytes!({ranges_path:?}) }}"
    ))
}
