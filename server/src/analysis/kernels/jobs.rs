//! The jobs that kernels need.

use std::sync::Arc;

use super::compiled::{Compiled, Order};
use super::{provisional, targets};
use crate::analysis::job::{Job, Outcome, Urgency};
use crate::build::Built;
use crate::gpu::Wanted;
use crate::source::c::hash;

pub(super) fn whole(order: Order, urgency: Urgency) -> Job {
    let title = format!("Compiling for {}", order.target);
    Job::new(order.request.job_key(()), title, urgency, move |cancel| {
        Some(Outcome::Kernels(order.recall_or_compile(cancel)?.into()))
    })
}

pub(super) fn partial(order: Order, dropped: Vec<usize>) -> Job {
    let title = format!("Compiling the edited kernel for {}", order.target);
    let key = order.request.job_key("partial");
    Job::new(key, title, Urgency::Preview, move |cancel| {
        let source = order.request.input.source();
        let built = order.compile(
            |program| provisional::trim(program, source, &dropped),
            cancel,
        )?;
        Some(Outcome::Provisional(order.target, built.into()))
    })
}

/// The details go into the result that they belong to.
pub(super) fn details(built: Arc<Built<Compiled>>, wanted: Wanted, order: &Order) -> Job {
    let title = format!("Finding live registers for {}", order.target);
    let key = built.request.job_key(wanted);
    Job::new(key, title, Urgency::Background, move |cancel| {
        if let Some(compiled) = &built.product {
            let details = compiled.inspect(&built, wanted, cancel)?;
            compiled.details.get_or_init(|| details);
        }
        Some(Outcome::Stored)
    })
}

/// The answer is kept for all documents.
pub(super) fn nvidia_gpu(for_opencl: bool) -> Job {
    let title = "Asking for this machine's NVIDIA GPU";
    Job::new(
        hash(&(title, for_opencl)),
        title.into(),
        Urgency::Hints,
        move |cancel| targets::ask_for_nvidia_gpu(for_opencl, cancel).map(|()| Outcome::Stored),
    )
}
