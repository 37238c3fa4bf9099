//! The output of valgrind's callgrind and cachegrind. Only a line's own costs count, and not those
//! of the functions that it calls.

use std::io::BufRead;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::builder::{Builder, FunctionId};
use super::counts::{Counts, EventId, Role};
use super::problem::{DAMAGED, Problem, Result};
use super::recorded::{Profile, Tool};
use super::rows::each_line;
use crate::source::Line;

pub(super) fn is_start_of(head: &str) -> bool {
    let starts = ["# callgrind format", "creator: callgrind", "events: "];
    head.lines()
        .any(|line| starts.iter().any(|start| line.starts_with(start)))
}

pub(super) fn read(input: impl BufRead) -> Result<Profile> {
    let mut reader = Reader {
        builder: Builder::new(Tool::Callgrind),
        events: Vec::new(),
        columns: vec![(Column::Line, 0)],
        names: FxHashMap::default(),
        current: Default::default(),
        function_file: "".into(),
        function: None,
        is_call_cost: false,
        awaits_totals: false,
        is_from_callgrind: false,
    };
    each_line(input, |line| reader.line(line.trim()))?;
    if reader.awaits_totals || reader.is_call_cost {
        return Err(Problem::CutOff);
    }
    reader.builder.finish()
}

/// What a number at the start of a cost line gives.
#[derive(Clone, Copy, PartialEq)]
enum Column {
    Address,
    Line,
    Other,
}

/// Each kind of name has numbers of its own.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Kind {
    Object,
    File,
    Function,
}

struct Reader {
    builder: Builder,
    events: Vec<EventId>,
    /// Each with its last value, which the next one may be relative to.
    columns: Vec<(Column, u64)>,
    names: FxHashMap<(Kind, u64), Rc<str>>,
    /// The names in force, by their kind.
    current: [Rc<str>; 3],
    /// The file of the function itself, and not of the code that is inlined in it.
    function_file: Rc<str>,
    function: Option<FunctionId>,
    /// The next cost line is that of a call, with all that the callee costs.
    is_call_cost: bool,
    /// valgrind ends what it writes with the sums, so a file without them was cut off.
    awaits_totals: bool,
    is_from_callgrind: bool,
}

impl Reader {
    fn line(&mut self, line: &str) -> Result<()> {
        if line.is_empty() || line.starts_with('#') {
            return Ok(());
        }
        let key_length = line.bytes().take_while(u8::is_ascii_alphabetic).count();
        let (key, rest) = line.split_at(key_length);
        match rest.split_at_checked(1) {
            _ if key.is_empty() => self.cost(line),
            Some((":", value)) => self.header(key, value.trim()),
            Some(("=", value)) => self.name(key, value.trim()),
            _ => Err(DAMAGED),
        }
    }

    fn header(&mut self, key: &str, value: &str) -> Result<()> {
        match key {
            "creator" => {
                self.is_from_callgrind = value.starts_with("callgrind");
                self.awaits_totals = self.is_from_callgrind;
            }
            "events" => {
                let events = value
                    .split_whitespace()
                    .map(|name| self.builder.event(name, role(name)));
                self.events = events.collect::<Result<_>>()?;
            }
            "positions" => {
                let column = |name| match name {
                    "instr" => (Column::Address, 0),
                    "line" => (Column::Line, 0),
                    _ => (Column::Other, 0),
                };
                self.columns = value.split_whitespace().map(column).collect();
            }
            // Cachegrind names its command and no creator, and ends with `summary`.
            "cmd" if self.events.is_empty() && self.builder.total().is_empty() => {
                self.awaits_totals = true
            }
            "summary" => self.awaits_totals = self.is_from_callgrind,
            "totals" => self.awaits_totals = false,
            _ => {}
        }
        Ok(())
    }

    fn name(&mut self, key: &str, value: &str) -> Result<()> {
        let kind = match key {
            "ob" | "cob" => Kind::Object,
            "fl" | "fi" | "fe" | "cfi" | "cfl" | "jfi" => Kind::File,
            "fn" | "cfn" | "jfn" => Kind::Function,
            _ => {
                self.is_call_cost |= key == "calls";
                return Ok(());
            }
        };
        let name = self.expand(kind, value)?;
        if key == "fl" {
            self.function_file = name.clone();
        }
        if key == "fn" {
            self.current[Kind::File as usize] = self.function_file.clone();
        }
        // The targets of calls and jumps can define a number, but the costs stay where they are.
        if !key.starts_with(['c', 'j']) {
            self.current[kind as usize] = name;
            self.function = None;
        }
        Ok(())
    }

    /// `(7) name` gives a name a number, and `(7)` then stands for it.
    fn expand(&mut self, kind: Kind, value: &str) -> Result<Rc<str>> {
        let parts = value
            .strip_prefix('(')
            .and_then(|rest| rest.split_once(')'));
        let Some((Ok(number), name)) = parts.map(|(number, name)| (number.parse(), name.trim()))
        else {
            return Ok(value.into());
        };
        if !name.is_empty() {
            self.builder.reserve(64 + name.len())?;
            self.names.insert((kind, number), name.into());
        }
        self.names.get(&(kind, number)).cloned().ok_or(DAMAGED)
    }

    fn cost(&mut self, text: &str) -> Result<()> {
        let mut words = text.split_whitespace();
        for (_, last) in &mut self.columns {
            *last = position(words.next().ok_or(DAMAGED)?, *last).ok_or(DAMAGED)?;
        }
        if std::mem::take(&mut self.is_call_cost) {
            return Ok(());
        }
        let (mut counts, mut events) = (Counts::default(), self.events.iter());
        for word in words {
            let count = if word == "." {
                Some(0)
            } else {
                whole_number(word)
            };
            counts.count(*events.next().ok_or(DAMAGED)?, count.ok_or(DAMAGED)? as f64);
        }
        let value = |wanted| Some(self.columns.iter().find(|(column, _)| *column == wanted)?.1);
        let [object, file, function] = &self.current;
        let line =
            value(Column::Line).and_then(|number| Line::from_number(number.try_into().ok()?));
        let place = line
            .filter(|_| !matches!(&**file, "" | "???"))
            .map(|line| (&**file, line));
        self.builder.add(place, &counts)?;
        if let Some(address) = value(Column::Address).filter(|_| !counts.is_empty()) {
            let function = match self.function {
                Some(known) => known,
                None => *self
                    .function
                    .insert(self.builder.function(object, function)?),
            };
            self.builder
                .add_to_instruction(function, address, "", &counts)?;
        }
        Ok(())
    }
}

fn position(word: &str, last: u64) -> Option<u64> {
    match word.split_at_checked(1)? {
        ("*", "") => Some(last),
        ("+", step) => last.checked_add(whole_number(step)?),
        ("-", step) => last.checked_sub(whole_number(step)?),
        _ => whole_number(word),
    }
}

fn whole_number(word: &str) -> Option<u64> {
    match word.strip_prefix("0x") {
        Some(digits) => u64::from_str_radix(digits, 16).ok(),
        None => word.parse().ok(),
    }
}

fn role(event: &str) -> Role {
    match event {
        "D1mr" | "D1mw" => Role::FirstLevelMisses,
        "DLmr" | "DLmw" => Role::LastLevelMisses,
        "Bcm" | "Bim" => Role::Mispredictions,
        _ => Role::None,
    }
}
