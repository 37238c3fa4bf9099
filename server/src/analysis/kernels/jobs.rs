//! The jobs that kernels need, and what they give.

use std::sync::Arc;

use super::compiled::Compiled;
use super::input::Request;
use super::provisional;
use crate::analysis::{self, Job, Urgency};
use crate::gpu::{Details, Wanted};
use crate::project;
use crate::toolchain::Cancel;

pub(crate) struct Outcome(pub(super) Finding);

pub(super) enum Finding {
    Whole(Arc<Compiled>),
    Partial(Arc<Compiled>),
    Details(Arc<Compiled>, Details),
    /// `gpu` keeps the answer, for all documents.
    DefaultGpu,
}

/// `attempt` tells a new try from one whose tool failed.
pub(super) fn whole(request: &Request, attempt: u64) -> Job {
    let title = format!("Compiling for {}", request.target);
    let (key, request) = (request.job_key(("whole", attempt)), request.clone());
    job(key, title, move |cancel| {
        let program = request.input.program([]);
        Some(Finding::Whole(
            Compiled::new(request, &program, cancel)?.into(),
        ))
    })
}

/// The saved text, for the changes in hints, when an edit came before its own compile ended.
pub(super) fn saved(request: &Request, attempt: u64) -> Job {
    Job {
        urgency: Urgency::Background,
        ..whole(request, attempt)
    }
}

pub(super) fn partial(request: &Request, dropped: Vec<usize>) -> Job {
    let title = format!("Compiling the edited kernel for {}", request.target);
    let (key, request) = (request.job_key("partial"), request.clone());
    let work = move |cancel: &Cancel| {
        let program = provisional::program(&request.input, dropped);
        Some(Finding::Partial(
            Compiled::new(request, &program, cancel)?.into(),
        ))
    };
    Job {
        urgency: Urgency::Preview,
        ..job(key, title, work)
    }
}

pub(super) fn details(compiled: &Arc<Compiled>, wanted: Wanted) -> Job {
    let title = format!("Finding live registers for {}", compiled.request.target);
    let (key, compiled) = (compiled.request.job_key(wanted), compiled.clone());
    let work = move |cancel: &Cancel| {
        let details = compiled.inspect(wanted, cancel)?;
        Some(Finding::Details(compiled, details))
    };
    Job {
        urgency: Urgency::Background,
        ..job(key, title, work)
    }
}

pub(super) fn nvidia_gpu() -> Job {
    let title = "Asking for this machine's NVIDIA GPU";
    job(crate::source::c::hash(title), title.into(), |cancel| {
        project::ask_for_nvidia_gpu(cancel).map(|()| Finding::DefaultGpu)
    })
}

fn job(
    key: u64,
    title: String,
    work: impl FnOnce(&Cancel) -> Option<Finding> + Send + 'static,
) -> Job {
    Job {
        key,
        title,
        urgency: Urgency::Hints,
        work: Box::new(|cancel| Some(analysis::Outcome::Kernels(Outcome(work(cancel)?)))),
    }
}
