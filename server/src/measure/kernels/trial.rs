//! One trial on a device: a launch whose results are checked, and then the launches that are timed.

use std::path::Path;

use super::buffers::Guarded;
use super::comparison::{Comparison, Numbers};
use super::contents::contents;
use super::driver::Driver;
use super::launch::{Buffer, Check, Fill, Launch, Supply, Trial, Wanted};
use super::outcome::{Fault, Mismatch, Outcome};
use super::timing;

/// A device, and what earlier trials left there that later ones can use.
pub(super) struct Bench<D: Driver> {
    // Fields drop in this order: the buffers go before their driver.
    buffers: Vec<Guarded<D>>,
    /// The contents of the buffers that results were last held against.
    wanted: Vec<(Buffer, Vec<u8>)>,
    pub driver: D,
}

impl<D: Driver> Bench<D> {
    pub fn new(driver: D) -> Bench<D> {
        Bench {
            buffers: Vec::new(),
            wanted: Vec::new(),
            driver,
        }
    }

    /// It calls `busy` with `true` when a kernel starts, and with `false` when it has ended.
    pub fn run(
        &mut self,
        trial: &Trial,
        image: &[u8],
        options: &str,
        busy: &dyn Fn(bool),
    ) -> Result<Outcome, Fault> {
        let launch = &trial.launch;
        let mut kernel = self.driver.load(image, options, &trial.symbol)?;
        let are_writable = self.provide_buffers(launch)?;
        let memories: Vec<_> = self.buffers.iter().map(|buffer| &buffer.memory).collect();
        self.driver.bind(&mut kernel, launch, &memories)?;
        let run = |driver: &D| {
            driver
                .run(&kernel, launch, &|| busy(true))
                .inspect(|_| busy(false))
        };

        let first_ms = run(&self.driver)?;
        self.check_guards()?;
        let mut changed = Vec::new();
        for (index, buffer) in self.buffers.iter_mut().enumerate() {
            if are_writable[index] && buffer.read_back(&self.driver)? {
                changed.push(index);
            }
        }
        let mut outcome = Outcome {
            changes_a_buffer: !changed.is_empty(),
            mismatch: self.compare(&trial.check, &changed)?,
            ..Outcome::default()
        };
        if let Some(folder) = &trial.check.keeps_in {
            let kept = changed
                .iter()
                .map(|&index| keep(&self.buffers[index], index, folder));
            outcome.kept = kept.collect::<Result<_, _>>()?;
        }

        if let Some(effort) = trial.effort {
            outcome.times = Some(timing::time(effort, first_ms, || {
                self.restore(&changed)?;
                run(&self.driver)
            })?);
            self.check_guards()?;
        }
        self.restore(&changed)?;
        // A kernel that gives wrong results may also have written far past its guards.
        for buffer in self
            .buffers
            .iter_mut()
            .filter(|_| outcome.mismatch.is_some())
        {
            buffer.upload(&self.driver)?;
        }
        Ok(outcome)
    }

    /// Makes `buffers` those of the launch, and says of each whether the kernel may write to it.
    fn provide_buffers(&mut self, launch: &Launch) -> Result<Vec<bool>, Fault> {
        let needed = launch
            .arguments
            .iter()
            .filter_map(|argument| match &argument.supply {
                Supply::Buffer {
                    buffer,
                    is_read_only,
                } => Some((&argument.name, buffer, !is_read_only)),
                _ => None,
            });
        let mut earlier = std::mem::take(&mut self.buffers).into_iter();
        let mut are_writable = Vec::new();
        for (name, buffer, is_writable) in needed {
            let same = earlier
                .next()
                .filter(|old| old.name == *name && old.buffer == *buffer);
            self.buffers.push(match same {
                Some(same) => same,
                None => Guarded::new(&self.driver, name, buffer)?,
            });
            are_writable.push(is_writable);
        }
        Ok(are_writable)
    }

    fn check_guards(&self) -> Result<(), Fault> {
        self.buffers
            .iter()
            .try_for_each(|buffer| buffer.check_guards(&self.driver))
    }

    fn restore(&mut self, changed: &[usize]) -> Result<(), Fault> {
        changed
            .iter()
            .try_for_each(|&index| self.buffers[index].restore(&self.driver))
    }

    fn compare(&mut self, check: &Check, changed: &[usize]) -> Result<Option<Mismatch>, Fault> {
        let mut earlier = std::mem::take(&mut self.wanted);
        let mut mismatches = Vec::new();
        for (index, own) in self.buffers.iter().enumerate() {
            let expectation = check.expectations.iter().find(|it| it.name == own.name);
            let Some(expectation) = expectation else {
                continue;
            };
            let (number, bytes) = match &expectation.wanted {
                Wanted::Unchanged => (own.buffer.number, &own.initial),
                Wanted::Elements(buffer) | Wanted::Sum(buffer) => {
                    self.wanted
                        .push(match earlier.iter().position(|(old, _)| old == buffer) {
                            Some(place) => earlier.swap_remove(place),
                            None => (buffer.clone(), contents(buffer)?),
                        });
                    (buffer.number, &self.wanted[self.wanted.len() - 1].1)
                }
            };
            let comparison = Comparison {
                name: &own.name,
                found: Numbers {
                    number: own.buffer.number,
                    bytes: if changed.contains(&index) {
                        &own.found
                    } else {
                        &own.initial
                    },
                },
                wanted: Numbers { number, bytes },
                tolerance: check.tolerance,
            };
            mismatches.extend(match expectation.wanted {
                Wanted::Sum(_) => comparison.by_sum(),
                _ => comparison.by_elements(),
            });
        }
        // A buffer that is wrong says more than one that could not be compared.
        let is_open = |mismatch: &Mismatch| matches!(mismatch, Mismatch::Length { .. });
        Ok(mismatches.into_iter().min_by_key(is_open))
    }
}

fn keep<D: Driver>(
    own: &Guarded<D>,
    index: usize,
    folder: &Path,
) -> Result<(String, Buffer), Fault> {
    let path = folder.join(format!("{index}.bin"));
    std::fs::write(&path, &own.found)
        .map_err(|error| Fault::Driver(format!("cannot write {}: {error}", path.display())))?;
    let fill = Fill::File { path, offset: 0 };
    Ok((own.name.clone(), Buffer { fill, ..own.buffer }))
}
