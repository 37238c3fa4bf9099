//! Running a sweep's combinations on devices: builds in parallel and ahead, trials one at a time.

mod builder;
mod contest;
mod devices;
mod entrant;
mod reference;
mod schedule;
mod tuner;

pub(crate) use contest::Event;
pub(crate) use devices::choose_devices;
pub(crate) use tuner::Tuner;
