//! One combination made ready to run: its build, and its launch in plain numbers.

use std::sync::Arc;

use crate::analysis::sweep::builds::Build;
use crate::analysis::sweep::code::{Declarations, Instance};
use crate::analysis::sweep::examine::at_launch;
use crate::analysis::sweep::expression::Expression;
use crate::analysis::sweep::launch::{Binding, Mistake};
use crate::analysis::sweep::plan::Plan;
use crate::analysis::sweep::row::Timing;
use crate::analysis::sweep::space::Combination;
use crate::analysis::{Kernel, Unit};
use crate::gpu::{Executable, Signature};
use crate::measure::kernels::{Buffer, Check, Launch, Refusal, Times};

pub(super) struct Entrant<'a> {
    plan: &'a Plan,
    combination: &'a Combination,
    pub key: String,
    pub kernel: Kernel<'a>,
    pub executable: &'a Arc<Executable>,
    signature: Signature,
    build: &'a Build,
    /// For a template: the declarations with its parameters bound.
    of_instance: Option<Declarations>,
}

impl<'a> Entrant<'a> {
    /// `None` for a build that failed.
    pub fn new(
        plan: &'a Plan,
        combination: &'a Combination,
        build: &'a Build,
    ) -> Result<Option<Entrant<'a>>, Mistake> {
        let mut kernels = build.kernels();
        let (key, kernel) = match (kernels.next(), kernels.next()) {
            (Some(only), None) => only,
            (None, _) if build.error().is_some() => return Ok(None),
            _ => return Err(no_single_kernel(plan, build).into()),
        };
        let lacks = |what| {
            format!(
                "{} gives no {what} of `{}`",
                kernel.compilation.compiler, kernel.name
            )
        };
        let executable = kernel
            .usage
            .listing
            .executable()
            .ok_or_else(|| lacks("binary"))?;
        let name = Instance::plain_name(&kernel.unit.name);
        let head = build
            .declarations
            .kernels
            .iter()
            .find(|head| head.name == name);
        let signature = executable
            .signatures
            .get(&kernel.symbol)
            .cloned()
            .or(head.map(|it| it.signature()));
        let of_instance = head
            .filter(|head| !head.template_parameters.is_empty())
            .map(|head| {
                let instance = Instance::new(&kernel.name, head, &build.declarations, &[]);
                let arguments = instance
                    .map(|instance| instance.arguments)
                    .unwrap_or_default();
                Declarations::read(
                    &plan.code,
                    &[combination.defines.clone(), arguments].concat(),
                    &[],
                )
            });
        let signature = signature.ok_or_else(|| lacks("parameters"))?;
        Ok(Some(Entrant {
            plan,
            combination,
            key,
            kernel,
            executable,
            signature,
            build,
            of_instance,
        }))
    }

    pub fn check_complete(&self) -> Result<(), Mistake> {
        self.with_binding(|binding| binding.check_complete())
    }

    /// `reference` has the buffers that the reference changed, if there is one to compare with.
    pub fn launch(
        &self,
        reference: Option<&[(String, Buffer)]>,
    ) -> Result<(Launch, Check), Refusal> {
        self.with_binding(|binding| {
            let recipe = binding.recipe;
            let mut launch = recipe.sizes(
                binding.names,
                binding.language,
                self.signature.required_size,
            )?;
            launch.arguments = binding.arguments().map_err(Refusal::Size)?;
            let mut expectations = binding
                .expectations(&launch.arguments, reference)
                .map_err(Refusal::Size)?;
            expectations.retain(|_| !self.plan.description.no_check);
            for amount in recipe.flops.iter().chain(&recipe.bytes) {
                amount
                    .exact_value(binding.names)
                    .and_then(|it| it.real())
                    .map_err(Refusal::Size)?;
            }
            Ok((
                launch,
                Check {
                    expectations,
                    tolerance: recipe.tolerance,
                    keeps_in: None,
                },
            ))
        })
    }

    /// The kernel's figures at this launch, on the device of the combination.
    pub fn unit(&self, launch: Option<&Launch>, device_name: &str) -> Unit {
        let mut unit = launch.map_or_else(
            || self.kernel.unit.clone(),
            |it| at_launch(self.kernel, it, true),
        );
        unit.target = self.combination.target.clone();
        unit.compilation.device = Some(device_name.to_owned());
        unit
    }

    pub fn timing(&self, times: Times) -> Timing {
        let (time_ms, names) = (times.median(), self.plan.names(self.combination));
        let billions_a_second = |amount: &Option<Expression>| {
            let amount = amount.as_ref()?.exact_value(&names).ok()?.real().ok()?;
            Some(amount / time_ms / 1e6).filter(|rate| rate.is_finite())
        };
        Timing {
            time_ms,
            spread: times.spread(),
            gflops: billions_a_second(&self.plan.launch.flops),
            gbytes_per_second: billions_a_second(&self.plan.launch.bytes),
            times_ms: times.0,
        }
    }

    fn with_binding<T>(&self, work: impl FnOnce(Binding) -> T) -> T {
        work(Binding {
            recipe: &self.plan.launch,
            kernel: &self.kernel.name,
            language: self.plan.snapshot(&self.combination.options).language,
            signature: &self.signature,
            declarations: self
                .of_instance
                .as_ref()
                .unwrap_or(&self.build.declarations),
            names: &self.plan.names(self.combination),
        })
    }
}

fn no_single_kernel(plan: &Plan, build: &Build) -> String {
    let names: Vec<String> = build
        .report
        .kernels()
        .map(|kernel| format!("`{}`", kernel.name))
        .collect();
    match (&plan.description.kernel, build.kernels().count()) {
        _ if names.is_empty() => {
            "the file has no kernel to time; a template needs its arguments, as in \
            --kernel 'NAME<16,float>'"
                .into()
        }
        (Some(name), 0) => format!(
            "there is no kernel `{name}`; the file has {}",
            names.join(", ")
        ),
        _ => format!("choose one kernel with --kernel: {}", names.join(", ")),
    }
}
