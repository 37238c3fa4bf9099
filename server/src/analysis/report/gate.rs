//! What the budgets and a baseline have to say of a file, as data.

use serde_json::Number;

use super::unit::Unit;

#[derive(Clone)]
pub(crate) enum GateIssue {
    /// A unit's figure is on the wrong side of its budget.
    Broken {
        unit: Box<Unit>,
        budget: Budget,
        figure: f64,
    },
    /// A unit's figure is unknown, or is a bound that says nothing of the budget.
    Unchecked {
        unit: Box<Unit>,
        budget: Budget,
    },
    /// A budget or a baseline holds for a file in which nothing has figures.
    NothingAnalysed,
    NotInBaseline(Box<Unit>),
    /// The baseline has an entry that nothing in the file answers to.
    NoLongerHere {
        name: String,
        target: String,
    },
    Regressed {
        unit: Box<Unit>,
        changes: Vec<Change>,
    },
    /// The file was moved, and the unit could be that of any of `count` files that are gone.
    UnknownOrigin {
        unit: Box<Unit>,
        examples: Vec<String>,
        count: usize,
    },
    CompilerChanged {
        was: String,
        is: String,
    },
    /// Figures differ from those that another release saved. The first release left no name.
    ReleaseChanged {
        was: Option<String>,
    },
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Budget {
    pub kind: BudgetKind,
    pub limit: f64,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum BudgetKind {
    MaxVgprs,
    MaxSpills,
    MinOccupancy,
    MaxCycles,
}

/// A figure that got worse, under its key in the baseline.
#[derive(Clone)]
pub(crate) struct Change {
    pub key: String,
    pub before: Number,
    /// `None` is a figure that is no longer known.
    pub after: Option<Number>,
}
