//! What is worked out from the settings in force, and changes to them.

use super::choices::Compiler;
use super::table::{Budgets, Settings};
use crate::source::Line;

impl Settings {
    /// The version of OpenCL C. A flag wins over the setting.
    pub fn opencl_c(&self) -> &str {
        let flag = self
            .flags
            .iter()
            .rev()
            .find_map(|flag| flag.strip_prefix("-cl-std=CL"));
        flag.unwrap_or(&self.opencl_version)
    }

    /// The family that the user chose, else the one that the compile database names.
    pub fn compiler_family(&self) -> Option<Compiler> {
        self.compiler
            .or(self.command.as_ref().and_then(|it| it.compiler))
    }

    /// The budgets for a kernel or loop that ends on this line.
    pub fn budgets_at(&self, line: Line) -> &Budgets {
        let passed = self
            .budgets_above
            .partition_point(|&(change, _)| change <= line);
        self.budgets_above
            .get(passed)
            .map_or(&self.budgets, |(_, budgets)| budgets)
    }

    /// Takes the place of an earlier definition or `-U` of the same macro.
    pub fn define(&mut self, definition: &str) {
        let name = macro_name(definition);
        self.defines.retain(|earlier| macro_name(earlier) != name);
        self.flags
            .retain(|flag| flag.strip_prefix("-U") != Some(name));
        self.defines.push(definition.into());
    }
}

/// The `NAME` of `NAME`, `NAME=1` or `NAME(x)=x`.
pub(super) fn macro_name(definition: &str) -> &str {
    definition.split(['=', '(']).next().unwrap_or_default()
}
