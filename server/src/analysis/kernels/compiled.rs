//! The product of one compile, in the lines of the text that was compiled.

use std::sync::{Arc, OnceLock};

use super::diagnosis;
use super::placement::{self, Placed};
use crate::build::{
    Backend, Build, Built, Outcome, Program, Repair, Request, Slot, compile_kernels,
};
use crate::gpu::{Details, Row, Target, Wanted};
use crate::toolchain::{Cancel, Run, RunError};

pub(crate) struct Compiled {
    pub(super) target: Target,
    pub(super) backend: Arc<dyn Backend>,
    pub(super) build: Arc<Build>,
    pub(super) kernels: Vec<Placed>,
    /// What takes the errors out of its host code, if that has any.
    repair: Option<Repair>,
    pub(super) details: OnceLock<Details>,
}

/// A request to the compiler for one GPU.
#[derive(Clone)]
pub(super) struct Order {
    pub request: Request,
    pub target: Target,
    pub backend: Arc<dyn Backend>,
}

impl Order {
    /// Takes the build from the disk, or else runs the compiler and leaves its build there. Gives
    /// `None` only when cancelled.
    pub fn recall_or_compile(&self, cancel: &Cancel) -> Option<Built<Compiled>> {
        let (request, program) = (&self.request, self.request.program());
        let slot = Slot::new(request, &program, &*self.backend, "build");
        if let Some(((build, repair), dependencies)) = slot.recall() {
            let outcome = self.outcome(build, repair, &program);
            return Some(request.built(&program, outcome, dependencies));
        }
        let built = self.compile(|_| (), cancel)?;
        if let Some(compiled) = &built.product {
            slot.keep(&(&compiled.build, &compiled.repair), &built.dependencies);
        }
        Some(built)
    }

    /// Runs the compiler on the program as `edit` leaves it. Gives `None` only when cancelled.
    pub fn compile(&self, edit: impl Fn(&mut Program), cancel: &Cancel) -> Option<Built<Compiled>> {
        self.request.run(cancel, |program, run| {
            let mut program = program.clone();
            edit(&mut program);
            let (build, repair) = compile_kernels(&*self.backend, &program, run)?;
            Ok(self.outcome(build, repair, &program))
        })
    }

    fn outcome(
        &self,
        build: Build,
        repair: Option<Repair>,
        program: &Program,
    ) -> Outcome<Compiled> {
        let mut outcome = Outcome::of_messages(build.messages.clone());
        let source = self.request.input.source();
        if build.kernels.is_none() || repair.is_some() {
            diagnosis::name_the_cause(
                &mut outcome.messages,
                source,
                &program.recipe,
                build.kernels.is_some(),
            );
        }
        let rows = build.listings.values().flat_map(|listing| &listing.rows);
        outcome.bytes = rows.map(|row| size_of::<Row>() + row.text.len()).sum();
        outcome.bytes += build.cubin.as_ref().map_or(0, |it| it.image.len());
        outcome.product = build.kernels.is_some().then(|| Compiled {
            target: self.target.clone(),
            backend: self.backend.clone(),
            kernels: placement::kernels(&build, source, program),
            build: Arc::new(build),
            repair,
            details: OnceLock::new(),
        });
        if (outcome.product.as_ref()).is_some_and(|it| it.kernels.is_empty()) {
            (outcome.messages).extend(diagnosis::of_left_out_kernels(source, &program.recipe));
        }
        outcome
    }
}

impl Compiled {
    /// What is still to be found out. `lines` asks for live registers even without spills.
    pub(super) fn wanted_details(&self, lines: bool) -> Option<Wanted> {
        let resources = || self.kernels.iter().map(|placed| &placed.kernel.resources);
        let spills = |spills: Option<u32>| spills > Some(0);
        let wanted = Wanted {
            live_vgprs: resources()
                .any(|has| lines && has.vgprs.is_some() || spills(has.vgpr_spills)),
            private_variables: resources()
                .any(|has| has.scratch_bytes > Some(0) && !spills(has.vgpr_spills)),
        };
        // Live registers in SASS tell nothing of spills, as those are allocated already.
        let can_tell = self.backend.can_inspect() || lines && self.build.cubin.is_some();
        let is_open = self.details.get().is_none() && can_tell;
        (is_open && wanted != Wanted::default()).then_some(wanted)
    }

    /// Runs the compiler again on the request of `built`, or the disassembler on its result, unless
    /// the disk has the answer. A failure costs only the details.
    pub(super) fn inspect(
        &self,
        built: &Built<Compiled>,
        wanted: Wanted,
        cancel: &Cancel,
    ) -> Option<Details> {
        let mut program = built.request.program();
        let slot = Slot::new(&built.request, &program, &*self.backend, wanted);
        if let Some((details, _)) = slot.recall() {
            return Some(details);
        }
        if let Some(repair) = &self.repair {
            repair.apply(&mut program);
        }
        let inspect = |mut run| match &self.build.cubin {
            Some(cubin) => cubin.disassemble(&run),
            None => self.backend.inspect(&program, wanted, &mut run),
        };
        match Run::new(cancel).and_then(inspect) {
            Ok(details) => {
                slot.keep(&details, &built.dependencies);
                Some(details)
            }
            Err(RunError::Cancelled) => None,
            Err(RunError::Limit(text) | RunError::Failed(text) | RunError::Unusable(_, text)) => {
                tracing::warn!("no live registers or private variables: {text}");
                Some(Details::default())
            }
        }
    }
}
