//! Bounds the work of expansion, so that a macro without end costs one line and little time.

use crate::asm::limits::{Limit, MAX_FILE_EXPANSION, MAX_LINE_EXPANSION};

/// It counts steps. A step is about the work of reading one statement.
pub(super) struct Budget {
    left_for_line: usize,
    /// What the file has left beyond `left_for_line`.
    reserve: usize,
}

impl Budget {
    pub fn new() -> Budget {
        Budget {
            left_for_line: 0,
            reserve: MAX_FILE_EXPANSION,
        }
    }

    pub fn spent(&self) -> usize {
        MAX_FILE_EXPANSION - self.reserve - self.left_for_line
    }

    pub fn start_line(&mut self) {
        let left_for_file = self.reserve + self.left_for_line;
        self.left_for_line = left_for_file.min(MAX_LINE_EXPANSION);
        self.reserve = left_for_file - self.left_for_line;
    }

    pub fn spend(&mut self, steps: usize) -> Result<(), Limit> {
        self.left_for_line = (self.left_for_line.checked_sub(steps)).ok_or(Limit::Expansion)?;
        Ok(())
    }

    /// Pays for a text that expansion gives. A long one counts as several steps.
    pub fn spend_on(&mut self, text: &str) -> Result<(), Limit> {
        self.spend(1 + text.len() / 128)
    }

    /// Pays for work that belongs to no one line.
    pub fn spend_for_file(&mut self, steps: usize) -> Result<(), Limit> {
        let left_for_file = (self.reserve + self.left_for_line).checked_sub(steps);
        (self.reserve, self.left_for_line) = (left_for_file.ok_or(Limit::Expansion)?, 0);
        Ok(())
    }

    /// Refuses a repeat at once if it could never finish.
    pub fn check_room_for(&self, steps: i64) -> Result<(), Limit> {
        match steps <= self.left_for_line as i64 {
            true => Ok(()),
            false => Err(Limit::Expansion),
        }
    }
}
