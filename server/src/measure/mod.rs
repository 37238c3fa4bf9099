//! Runs code on request, in a child process, to measure what a model can only predict.

pub(crate) mod forms;
pub(crate) mod kernels;
pub(crate) mod loops;
pub(crate) mod timer;
