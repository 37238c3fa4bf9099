//! A buffer on the device, between guard zones. It stays there from one trial to the next.

use super::contents::contents;
use super::driver::{Driver, GUARD_BYTES};
use super::launch::Buffer;
use super::outcome::Fault;

pub(super) struct Guarded<D: Driver> {
    pub name: String,
    pub buffer: Buffer,
    pub memory: D::Memory,
    pub initial: Vec<u8>,
    /// What the last call of `read_back` found.
    pub found: Vec<u8>,
    guard: Vec<u8>,
    /// The initial bytes again, on the device, once a kernel has changed them.
    pristine: Option<D::Memory>,
}

impl<D: Driver> Guarded<D> {
    pub fn new(driver: &D, name: &str, buffer: &Buffer) -> Result<Guarded<D>, Fault> {
        // These bytes make ordinary numbers in every floating-point type. NaNs would hide the most
        // common stray write, `y[i] += x`, and one pattern for all buffers would hide `y[i] = x[i]`.
        let mut random = fastrand::Rng::with_seed(crate::source::c::hash(name));
        let pattern: Vec<u8> = (0..1024).map(|_| random.u8(0x3C..0x44)).collect();
        let mut guarded = Guarded {
            name: name.to_owned(),
            buffer: buffer.clone(),
            memory: driver.allocate(buffer.bytes() as usize)?,
            initial: contents(buffer)?,
            found: Vec::new(),
            guard: pattern.repeat(GUARD_BYTES / pattern.len()),
            pristine: None,
        };
        guarded.upload(driver)?;
        Ok(guarded)
    }

    /// Writes the buffer and its guards anew from the host's copy, which no kernel can have reached.
    pub fn upload(&mut self, driver: &D) -> Result<(), Fault> {
        self.pristine = None;
        let end = GUARD_BYTES + self.initial.len();
        driver.write(&mut self.memory, 0, &self.guard)?;
        driver.write(&mut self.memory, GUARD_BYTES, &self.initial)?;
        driver.write(&mut self.memory, end, &self.guard)
    }

    /// Says whether the buffer has changed.
    pub fn read_back(&mut self, driver: &D) -> Result<bool, Fault> {
        self.found.resize(self.initial.len(), 0);
        driver.read(&self.memory, GUARD_BYTES, &mut self.found)?;
        Ok(self.found != self.initial)
    }

    /// Undoes a launch, so that a kernel that works in place gets the same input each time.
    pub fn restore(&mut self, driver: &D) -> Result<(), Fault> {
        let pristine = match &mut self.pristine {
            Some(pristine) => pristine,
            none => {
                let pristine = none.insert(driver.allocate(self.initial.len())?);
                driver.write(pristine, GUARD_BYTES, &self.initial)?;
                pristine
            }
        };
        driver.copy(pristine, &mut self.memory, self.initial.len())
    }

    pub fn check_guards(&self, driver: &D) -> Result<(), Fault> {
        let mut found = vec![0; GUARD_BYTES];
        for start in [GUARD_BYTES + self.initial.len(), 0] {
            driver.read(&self.memory, start, &mut found)?;
            if found != self.guard {
                let intact = found
                    .iter()
                    .zip(&self.guard)
                    .take_while(|(one, other)| one == other);
                let offset = (start + intact.count()) as i64 - GUARD_BYTES as i64;
                return Err(Fault::OutOfBounds {
                    name: self.name.clone(),
                    index: offset.div_euclid(self.buffer.number.bytes() as i64),
                    count: self.buffer.count,
                });
            }
        }
        Ok(())
    }
}
