//! Macros and repeats: their bodies as they are recorded, and which of them are running.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::definitions::Definitions;
use super::parameters::{self, Parameter, Style};
use super::place::Place;
use crate::asm::limits::{Limit, MAX_MACRO_DEPTH};
use crate::asm::program::Origin;
use crate::asm::reader::grammar::directives::{Action, Block, Directive};
use crate::asm::text::{comma_separated, split_name, unquote};
use crate::config::Dialect;
use crate::source::Line;

pub(super) struct Macros {
    /// In LLVM's assembler, a macro `V_ADD_U32` may wrap the instruction `v_add_u32`.
    minds_case: bool,
    dialect: Dialect,
    /// The macros by their names in lower case.
    pub defined: Definitions<Arc<Macro>>,
    /// For the macros that are written in the file and run below a later barrier, this leads from
    /// the value of `defined.since` at their definition to that at their last run.
    pub last_uses: FxHashMap<Line, Line>,
    pub recording: Option<Recording>,
    /// The macros and repeats that are running, the outermost first.
    running: Vec<Arc<Macro>>,
    /// How many macros were invoked so far. It makes the labels of each invocation unique.
    pub invocations: u32,
    /// The innermost body has met `.exitm`.
    pub is_exiting: bool,
    /// GAS's `.altmacro` is on.
    pub are_alternate: bool,
    /// Every instruction is looked up in lower case, and this buffer spares it an allocation.
    lowered_name: String,
}

/// The body of a repeat is a macro without a name.
pub(super) struct Macro {
    name: String,
    pub parameters: Vec<Parameter>,
    pub body: Vec<(Box<str>, Place)>,
    /// The last line above its definition that may be a barrier.
    since: Line,
}

/// A macro that has only moved is the same macro.
impl PartialEq for Macro {
    fn eq(&self, other: &Macro) -> bool {
        let [own_texts, other_texts] = [self, other].map(|it| it.body.iter().map(|(text, _)| text));
        self.name == other.name && self.parameters == other.parameters && own_texts.eq(other_texts)
    }
}

/// A macro or a repeat whose body is being collected.
pub(super) struct Recording {
    pub block: Block,
    pub name: String,
    pub operands: String,
    pub place: Place,
    /// How many blocks within the body are open that end with the same keyword.
    depth: usize,
    pub body: Vec<(Box<str>, Place)>,
}

/// A body that is to be run, and how.
pub(super) struct Expansion {
    pub definition: Arc<Macro>,
    pub runs: Runs,
    pub style: Style,
    /// The invocation, or the directive that opens the repeat.
    pub origin: Origin,
}

pub(super) enum Runs {
    Invocation {
        arguments: Vec<String>,
    },
    Times(i64),
    /// The body runs once for each item, which its one parameter stands for.
    EachOf(Vec<String>),
}

impl Macros {
    pub fn new(dialect: Dialect, minds_case: bool) -> Macros {
        Macros {
            minds_case,
            dialect,
            defined: Definitions::default(),
            last_uses: FxHashMap::default(),
            recording: None,
            running: Vec::new(),
            invocations: 0,
            is_exiting: false,
            are_alternate: false,
            lowered_name: String::new(),
        }
    }

    pub fn style(&self) -> Style {
        match self.dialect {
            Dialect::Nasm => Style::Nasm,
            Dialect::Masm => Style::Bare,
            _ if self.are_alternate => Style::Bare,
            Dialect::Apple => Style::Apple,
            _ => Style::Gas,
        }
    }

    pub fn start_recording(&mut self, block: Block, directive: &Directive, place: Place) {
        let (name, operands) = match (block, directive.name) {
            (Block::Macro, "") => split_name(directive.operands),
            _ => (directive.name, directive.operands),
        };
        self.recording = Some(Recording {
            block,
            name: name.into(),
            operands: operands.trim_start_matches([' ', '\t', ',']).into(),
            place,
            depth: 0,
            body: Vec::new(),
        });
    }

    /// Adds a statement to the open recording, and gives the recording if the statement ends it.
    pub fn record(
        &mut self,
        text: &str,
        action: Option<Action>,
        place: Place,
    ) -> Option<Recording> {
        let recording = self.recording.as_mut()?;
        let end = closer(recording.block, self.dialect);
        match action {
            Some(Action::Open(inner)) if closer(inner, self.dialect) == end => recording.depth += 1,
            Some(action) if action == end && recording.depth > 0 => recording.depth -= 1,
            Some(action) if action == end => return self.recording.take(),
            _ => {}
        }
        recording.body.push((text.into(), place));
        None
    }

    /// Defines a macro, and says whether it replaces one of the same name.
    pub fn define(&mut self, recording: Recording) -> bool {
        let Recording {
            name,
            operands,
            body,
            ..
        } = recording;
        // A NASM macro states only how many parameters it has.
        let declared = if self.dialect == Dialect::Nasm {
            ""
        } else {
            &operands
        };
        let (key, parameters) = (name.to_ascii_lowercase(), parameters::declared(declared));
        let definition = Macro {
            name,
            parameters,
            body,
            since: self.defined.since,
        };
        let replaces = self.defined.get(&key).is_some();
        self.defined.insert(&key, Arc::new(definition));
        replaces
    }

    pub fn purge(&mut self, names: &str) {
        for name in comma_separated(names) {
            self.defined.remove(&name.to_ascii_lowercase());
        }
    }

    /// Gives the macro that a statement invokes, and the text of its arguments.
    pub fn invoked_by<'t>(&mut self, statement: &'t str) -> Option<(Arc<Macro>, &'t str)> {
        if self.defined.is_empty() {
            return None;
        }
        let (name, operands) = split_name(statement);
        name.clone_into(&mut self.lowered_name);
        self.lowered_name.make_ascii_lowercase();
        let definition = self.defined.get(&self.lowered_name)?;
        // Within its own body, the name of a NASM macro is the instruction that it wraps.
        let is_running = || self.running.iter().any(|it| it.name == name);
        let is_hidden = self.dialect == Dialect::Nasm && (definition.name != name || is_running());
        let is_hidden = is_hidden || self.minds_case && definition.name != name;
        (!is_hidden).then(|| (definition.clone(), operands))
    }

    pub fn repeat(&self, recording: Recording, count: i64) -> Expansion {
        self.unnamed(recording, Vec::new(), Runs::Times(count))
    }

    /// Reads the `name, list` of `.irp`, `.irpc` and their like. An empty list runs the body once.
    pub fn repeat_for_each(&self, recording: Recording) -> Expansion {
        let (name, list) = split_name(&recording.operands);
        let list = list.trim_start_matches([' ', '\t', ',']);
        let mut items = match (recording.block, self.dialect) {
            (Block::EachCharacter, _) => unquote(list).chars().map(String::from).collect(),
            (_, Dialect::Nasm | Dialect::Masm) => parameters::split(unquote(list), self.style()),
            _ => parameters::split(list, self.style()),
        };
        if items.is_empty() {
            items.push(String::new());
        }
        let parameters = parameters::declared(name);
        self.unnamed(recording, parameters, Runs::EachOf(items))
    }

    fn unnamed(&self, recording: Recording, parameters: Vec<Parameter>, runs: Runs) -> Expansion {
        let definition = Macro {
            name: String::new(),
            parameters,
            body: recording.body,
            since: self.defined.since,
        };
        Expansion {
            definition: Arc::new(definition),
            runs,
            style: self.style(),
            origin: recording.place.origin,
        }
    }

    pub fn enter(&mut self, definition: &Arc<Macro>) -> Result<(), Limit> {
        if self.running.len() >= MAX_MACRO_DEPTH {
            return Err(Limit::MacroDepth);
        }
        self.running.push(definition.clone());
        let is_written_here = (definition.body.first()).is_some_and(|(_, it)| it.line.is_some());
        if is_written_here && definition.since < self.defined.since {
            self.last_uses.insert(definition.since, self.defined.since);
        }
        Ok(())
    }

    /// Says whether a macro stands above the barrier that reading went on from. Edits may then have
    /// moved its lines.
    pub fn is_inherited(&self, definition: &Macro) -> bool {
        self.defined.is_resumed() && definition.since < self.defined.since
    }

    pub fn leave(&mut self) {
        self.running.pop();
    }

    pub fn exit_early(&mut self) {
        self.is_exiting = !self.running.is_empty();
    }

    /// Forgets the expansion that ran past a limit.
    pub fn abandon(&mut self) {
        if !self.running.is_empty() {
            self.recording = None;
        }
        self.running.clear();
        self.is_exiting = false;
    }
}

/// Gives the keyword that ends a block.
fn closer(block: Block, dialect: Dialect) -> Action {
    match (block, dialect) {
        (Block::Structure, _) => Action::EndRepeat,
        (Block::Macro, _) | (_, Dialect::Masm) => Action::EndMacro,
        _ => Action::EndRepeat,
    }
}
