//! `targets`: the names that `--cpu` and `--gpu` take.

use anyhow::Result;
use clap::Args;
use serde_json::{Value, json};

use super::Status;
use super::output::{self, BOLD, ListFormat};
use crate::analysis::wording::cores;
use crate::config::{Isa, machine};
use crate::cpu::{self, Known};
use crate::gpu;
use crate::source::Table;

#[derive(Args)]
pub(super) struct Arguments {
    /// How to print the list
    #[arg(long, value_enum, default_value_t)]
    format: ListFormat,
}

pub(super) fn run(arguments: &Arguments) -> Result<Status> {
    match arguments.format {
        ListFormat::Text => output::print_styled(format_args!(
            "{}{}\n{}\nopencl:P:D is an installed driver; `kernel-lens devices` lists them.\n",
            cpu_table(),
            this_machine(),
            gpu_table()
        ))?,
        ListFormat::Json => output::print(format!("{:#}\n", as_json()))?,
    }
    Ok(Status::Done)
}

fn this_machine() -> String {
    match cpu::find("native")
        .ok()
        .filter(|_| machine::gives_defaults())
    {
        Some(core) if core.is_stand_in => format!("{}\n", cores::stand_in(core.name)),
        Some(core) => format!(
            "This machine's CPU is {}, which `native` also names.\n",
            core.name
        ),
        None => String::new(),
    }
}

fn isa_name(core: &Known) -> &'static str {
    match core.isa {
        Isa::X86 => "x86-64",
        Isa::Aarch64 => "aarch64",
        Isa::Amdgpu => "amdgpu",
    }
}

fn cpu_table() -> Table {
    let mut table = Table::default();
    table.row([
        "CPU",
        "ISA",
        "core",
        "other names",
        "model borrowed from",
        "checked",
    ]);
    table.style_header(BOLD);
    for core in cpu::known() {
        table.row([
            core.name,
            isa_name(core),
            core.description,
            &core.aliases.join(" "),
            core.borrowed_from.unwrap_or_default(),
            &cores::check(core),
        ]);
    }
    table
}

fn gpu_table() -> Table {
    let mut table = Table::default();
    table.row(["GPU family", "names"]);
    table.style_header(BOLD);
    for family in gpu::known_targets().chunk_by(|one, other| one.family == other.family) {
        let names: Vec<&str> = family.iter().map(|target| target.name).collect();
        table.row([family[0].family, &names.join(" ")]);
    }
    table
}

fn as_json() -> Value {
    let cpu = |core: &Known| {
        json!({
            "name": core.name,
            "isa": isa_name(core),
            "description": core.description,
            "aliases": core.aliases,
            "borrowed_from": core.borrowed_from,
            "checked_against": core.check().map(|it| it.against.name()),
            "mean_error_percent": core.check().map(|it| it.error),
        })
    };
    let gpus: Value = gpu::known_targets()
        .iter()
        .map(|target| json!({"name": target.name, "family": target.family}))
        .collect();
    let cpus: Value = cpu::known().iter().map(cpu).collect();
    json!({"version": output::json::VERSION, "cpus": cpus, "gpus": gpus})
}
