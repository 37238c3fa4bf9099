//! Runs code on request, in a child process, to measure what a model can only predict.

pub(crate) mod kernels;
