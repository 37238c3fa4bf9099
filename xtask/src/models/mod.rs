//! Generates `server/models`: each ISA's forms, and each core's table from LLVM's scheduling model.

pub mod form;
pub mod llvm;
mod measured;
mod ports;
mod timing;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fmt::Write;
use std::fs;

use anyhow::{Context, Result, ensure};

use form::Isa;
use llvm::Llvm;
use timing::Timings;

#[derive(clap::Args)]
pub struct Arguments {
    /// Generate only one ISA's tables, or only the layers that are fitted to timings, which need no LLVM.
    #[arg(value_parser = ["x86", "aarch64", "measured"])]
    isa: Option<String>,
    /// With `measured`, fit only the layers of these cores.
    cores: Vec<String>,
}

struct Table {
    core: String,
    header: String,
    /// For each form; `None` where the core lacks it.
    timings: Vec<Option<String>>,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    if arguments.isa.as_deref() == Some("measured") {
        return measured::generate(&arguments.cores);
    }
    let llvm = Llvm::find()?;
    let wanted = |name| arguments.isa.as_deref().is_none_or(|isa| isa == name);
    if wanted("x86") {
        generate(&llvm, crate::x86::isa()?)?;
    }
    if wanted("aarch64") {
        generate(&llvm, crate::aarch64::isa(&llvm)?)?;
    }
    Ok(())
}

fn generate(llvm: &Llvm, mut isa: Isa) -> Result<()> {
    isa.forms.sort_by(|a, b| a.key.cmp(&b.key));
    if let Some(pair) = isa.forms.windows(2).find(|pair| pair[0].key == pair[1].key) {
        anyhow::bail!("two forms have the key {}", pair[0].key);
    }
    for probe in isa.memory_probes {
        ensure!(
            isa.forms.iter().any(|form| form.key == *probe),
            "no form has the key {probe}"
        );
    }
    let folder = crate::root().join("server/models").join(isa.folder);
    let samples = tempfile::NamedTempFile::new()?;
    let hex = |form: &form::Form| {
        form.bytes
            .iter()
            .map(|byte| format!("{byte:02x}"))
            .collect::<String>()
            + "\n"
    };
    fs::write(&samples, isa.forms.iter().map(hex).collect::<String>())?;

    let mut opcodes: Vec<Option<String>> = vec![None; isa.forms.len()];
    let mut tables = Vec::new();
    let cores = fs::read_to_string(folder.join("cores.txt"))?;
    for line in cores
        .lines()
        .filter(|line| !line.is_empty() && !line.starts_with('#'))
    {
        let columns: Vec<&str> = line.split('|').map(str::trim).collect();
        let options = columns
            .get(3)
            .with_context(|| format!("too few columns: {line}"))?;
        if options.split_whitespace().any(|word| word == "derived") {
            continue;
        }
        let features: Vec<&str> = options
            .split_whitespace()
            .filter(|word| word.starts_with(['+', '-']))
            .collect();
        let dump = llvm.dump(isa.triple, columns[0], &features.join(","), samples.path())?;
        for (opcode, sample) in opcodes.iter_mut().zip(&dump.samples) {
            *opcode = opcode
                .take()
                .or_else(|| Some(sample.as_ref()?.opcode.clone()));
        }
        let timings = Timings::new(&isa, &dump, options);
        tables.push(Table {
            core: columns[0].into(),
            header: format!(
                "ports {}\nset issue-width={} window={}\n",
                timings.ports.names.join(" "),
                dump.issue_width,
                dump.window
            ),
            timings: (0..isa.forms.len())
                .map(|index| timings.text(index))
                .collect(),
        });
    }

    let notice = llvm.notice();
    let classes = class_names(&tables, &opcodes);
    let mut forms = notice.clone() + "# key\textension\tclass\tdetails\n";
    for (form, class) in isa.forms.iter().zip(&classes) {
        writeln!(
            forms,
            "{}\t{}\t{class}\t{}",
            form.key, form.extension, form.details
        )?;
    }
    fs::write(folder.join("forms.txt"), forms)?;
    fs::create_dir_all(folder.join("tables"))?;
    for table in &tables {
        fs::write(
            folder.join(format!("tables/{}.txt", table.core)),
            notice.clone() + &table_text(table, &classes),
        )?;
    }
    println!(
        "{}: {} forms on {} cores",
        isa.folder,
        isa.forms.len(),
        tables.len()
    );
    Ok(())
}

/// Forms that behave alike on every core are one class, named after LLVM's opcode for the first.
fn class_names(tables: &[Table], opcodes: &[Option<String>]) -> Vec<String> {
    let mut by_behaviour: HashMap<Vec<&Option<String>>, String> = HashMap::new();
    let mut taken = HashSet::new();
    let name = |(index, opcode): (usize, &Option<String>)| {
        let behaviour = tables.iter().map(|table| &table.timings[index]).collect();
        let fresh = || {
            let opcode = opcode.as_deref().unwrap_or("UNDECODED");
            let numbered = (2..).map(|number| format!("{opcode}.{number}"));
            let mut names = std::iter::once(opcode.to_owned()).chain(numbered);
            names
                .find(|name| taken.insert(name.clone()))
                .expect("the names never run out")
        };
        by_behaviour.entry(behaviour).or_insert_with(fresh).clone()
    };
    opcodes.iter().enumerate().map(name).collect()
}

/// Each timing, then the classes that have it on indented lines.
fn table_text(table: &Table, classes: &[String]) -> String {
    let mut by_timing: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    for (timing, class) in table.timings.iter().zip(classes) {
        if let Some(timing) = timing {
            by_timing.entry(timing).or_default().push(class);
        }
    }
    let mut text = table.header.clone();
    for (timing, mut classes) in by_timing {
        classes.sort_unstable();
        classes.dedup();
        text += &format!("{timing}\n");
        text.extend(
            classes
                .chunks(8)
                .map(|names| format!("  {}\n", names.join(" "))),
        );
    }
    text
}
