//! The open conditionals of one preprocessor.

#[derive(Clone, Default, PartialEq)]
pub(super) struct Conditions(Vec<Branch>);

#[derive(Clone, Copy, PartialEq, Eq)]
enum Branch {
    Chosen,
    /// No branch so far was chosen.
    Waiting,
    /// An earlier branch was chosen, or the whole conditional is skipped.
    Done,
}

impl Conditions {
    pub fn is_active(&self) -> bool {
        self.0.last().is_none_or(|&it| it == Branch::Chosen)
    }

    /// Opens a conditional. Its first branch is then offered as any other.
    pub fn open(&mut self) {
        self.0.push(match self.is_active() {
            true => Branch::Waiting,
            false => Branch::Done,
        });
    }

    /// Moves to the next branch, and says whether its condition counts.
    pub fn next_branch(&mut self) -> bool {
        let Some(branch) = self.0.last_mut() else {
            return false;
        };
        if *branch == Branch::Chosen {
            *branch = Branch::Done;
        }
        *branch == Branch::Waiting
    }

    pub fn choose(&mut self) {
        if let Some(branch) = self.0.last_mut() {
            *branch = Branch::Chosen;
        }
    }

    pub fn close(&mut self) {
        self.0.pop();
    }

    pub fn depth(&self) -> usize {
        self.0.len()
    }

    pub fn close_down_to(&mut self, depth: usize) {
        self.0.truncate(depth);
    }
}
