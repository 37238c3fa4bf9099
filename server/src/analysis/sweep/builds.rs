//! Compiling one combination.

use std::sync::Arc;

use super::axes::REGISTER_CAP;
use super::code::{Declarations, Instance};
use super::defines::{is_macro, with_values};
use super::plan::Plan;
use super::space::Combination;
use crate::analysis::{Analyzer, Kernel, Language, Options, Report, Snapshot};
use crate::config::Budgets;
use crate::source::c::Source;
use crate::source::{Diagnostic, Range, Severity, Text, TextEdit};
use crate::toolchain::Cancel;

pub(crate) struct Build {
    pub report: Report,
    /// The report's findings in words.
    pub diagnostics: Vec<Diagnostic>,
    pub(super) declarations: Declarations,
    /// The templates that the sweep instantiated, or why it could not.
    instances: Result<Vec<Instance>, String>,
    /// The plain name of the only kernel that counts.
    chosen: Option<String>,
}

impl Build {
    /// `combination` names the GPU to compile for. Gives `None` when cancelled.
    pub(super) fn new(plan: &Plan, combination: &Combination, cancel: &Cancel) -> Option<Build> {
        let declarations = Declarations::read(&plan.code, &combination.defines, &[]);
        let instances = instances(plan, combination, &declarations);
        let report = match &instances {
            Ok(instances) => {
                Analyzer::default().finish(&snapshot(plan, combination, instances), cancel)
            }
            Err(_) => Report::default(),
        };
        let chosen = plan
            .description
            .kernel
            .as_deref()
            .map(Instance::plain_name)
            .map(str::to_owned);
        let diagnostics = report.diagnostics();
        (!cancel.is_cancelled()).then_some(Build {
            report,
            diagnostics,
            declarations,
            instances,
            chosen,
        })
    }

    /// The kernels that the sweep is about, each with a name that its other builds share.
    pub(super) fn kernels(&self) -> impl Iterator<Item = (String, Kernel<'_>)> {
        self.report.kernels().filter_map(|kernel| {
            let name = Instance::plain_name(&kernel.unit.name);
            if self
                .chosen
                .as_ref()
                .is_some_and(|chosen| chosen != name && *chosen != kernel.symbol)
            {
                return None;
            }
            match self.instance_of(name) {
                Some(it) => it
                    .is_named(&kernel.name, &self.declarations)
                    .then(|| (name.to_owned(), kernel)),
                None => Some((kernel.symbol.clone(), kernel)),
            }
        })
    }

    pub(super) fn instance_of(&self, plain_name: &str) -> Option<&Instance> {
        self.instances
            .iter()
            .flatten()
            .find(|instance| instance.plain() == plain_name)
    }

    /// The first error, with its line.
    pub(super) fn error(&self) -> Option<String> {
        let first = self
            .diagnostics
            .iter()
            .find(|it| it.severity == Severity::Error);
        let first =
            first.map(|error| format!("line {}: {}", error.range.start.line, error.message));
        self.instances.as_ref().err().cloned().or(first)
    }
}

/// A template is instantiated if its arguments are written or swept, or if it is to be run.
fn instances(
    plan: &Plan,
    combination: &Combination,
    declarations: &Declarations,
) -> Result<Vec<Instance>, String> {
    let (written, mut instances) = (plan.description.kernel.as_deref(), Vec::<Instance>::new());
    let is_only = declarations.kernels.len() == 1;
    for head in declarations
        .kernels
        .iter()
        .filter(|head| !head.template_parameters.is_empty())
    {
        if written.is_some_and(|written| Instance::plain_name(written) != head.name) {
            continue;
        }
        let is_swept = head
            .template_parameters
            .iter()
            .any(|(name, _)| combination.defines.iter().any(|it| it.0 == *name));
        let is_needed = is_swept || written.is_some_and(|written| written.contains('<'));
        match Instance::new(
            written.unwrap_or(&head.name),
            head,
            declarations,
            &combination.defines,
        ) {
            instance if is_needed => instances.push(instance?),
            // Else the file's own instantiation may do.
            instance if plan.is_timed && (is_only || written.is_some()) => {
                instances.extend(instance)
            }
            _ => {}
        }
    }
    Ok(instances)
}

fn snapshot(plan: &Plan, combination: &Combination, instances: &[Instance]) -> Snapshot {
    let source = &plan.code.own;
    let mut snapshot = plan.snapshot(&combination.options).clone();
    let mut text = with_values(source, &combination.defines);
    snapshot.options = Options {
        keeps_executable: plan.is_timed,
        ..Options::default()
    };
    let settings = Arc::make_mut(&mut snapshot.settings);
    for (name, value) in &combination.defines {
        if name == REGISTER_CAP && plan.description.max_registers.is_some() {
            match snapshot.language {
                _ if value == "0" => {}
                Language::Cuda | Language::Ptx => {
                    settings.flags.push(format!("-maxrregcount={value}"))
                }
                _ if ["sm_", "opencl:"]
                    .iter()
                    .any(|start| combination.target.starts_with(start)) =>
                {
                    settings.flags.push(format!("-cl-nv-maxrregcount={value}"));
                }
                _ => text = with_attribute(text, &format!("amdgpu_num_vgpr({value})")),
            }
        } else if is_macro(source, name) && !plan.declarations.is_template_parameter(name) {
            settings.define(&format!("{name}={value}"));
        }
    }
    if !combination.target.is_empty() {
        settings.gpu = vec![combination.target.clone()];
    }
    // A sweep explores; most of its builds are meant to be thrown away.
    settings.budgets = Budgets::default();
    let lines = instances
        .iter()
        .enumerate()
        .map(|(number, instance)| instance.line(number));
    snapshot.text = Text::new(text.to_string() + &lines.collect::<String>());
    snapshot
}

/// AMD's compilers have no flag that caps registers.
fn with_attribute(text: Text, attribute: &str) -> Text {
    let source = Source::new(text);
    let keywords = source
        .functions
        .iter()
        .filter_map(|function| function.kernel_keyword(&source));
    let edit = |keyword: usize| {
        let end = source.tokens[keyword].range().end;
        TextEdit {
            range: Range { start: end, end },
            text: format!(" __attribute__(({attribute}))"),
        }
    };
    source.text.apply(&keywords.map(edit).collect::<Vec<_>>())
}
