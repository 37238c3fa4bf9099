//! Disassembles one function into a program.

use index_vec::{IndexVec, index_vec};
use rustc_hash::FxHashSet;

use super::elf::Elf;
use super::functions::Function;
use super::references::References;
use crate::asm::adapter::{Adapter, Reference};
use crate::asm::flow::{Flow, never_returns};
use crate::asm::isas::adapter_of;
use crate::asm::program::{Origin, Program, StatementId};
use crate::asm::reader::format::{Format, Object};
use crate::asm::reader::linking::infer_switches;
use crate::asm::reader::stages::complete;
use crate::asm::reader::statements::{Builder, as_data, disassemble};
use crate::config::Dialect;
use crate::source::{Line, Range};

pub(crate) struct Decoder<'a> {
    elf: &'a Elf<'a>,
    adapter: &'static Adapter,
    references: References<'a>,
    /// The functions that some function calls as its last instruction.
    without_return: FxHashSet<String>,
}

/// A function's statements. The line of each is its number within the function, and each label is
/// named by its address.
pub(crate) struct DecodedFunction {
    pub program: Program,
    /// Some bytes were no instruction, so there is data among the code.
    holds_data: bool,
}

struct Row {
    address: u64,
    text: String,
    length: usize,
    is_valid: bool,
    /// The address or the name that it refers to, as its text has it.
    referred: Option<String>,
    /// The address in this function that it refers to.
    local_target: Option<u64>,
}

impl<'a> Decoder<'a> {
    pub fn new(elf: &'a Elf<'a>, functions: &[Function<'a>]) -> Decoder<'a> {
        let mut decoder = Decoder {
            elf,
            adapter: adapter_of(elf.isa),
            references: References::new(elf, functions),
            without_return: FxHashSet::default(),
        };
        decoder.without_return = functions
            .iter()
            .filter_map(|it| decoder.last_callee(it))
            .collect();
        decoder
    }

    /// Decoded code is read as a listing of it would be.
    pub fn format(&self) -> Format {
        Format {
            dialect: Dialect::Listing,
            syntax: self.adapter.disassembly_syntax,
            object: Object::Elf,
            has_c_preprocessor: false,
            is_bare: false,
            is_listing: true,
            is_32_bit: false,
            is_isa_unsure: false,
        }
    }

    pub fn decode(&self, function: &Function) -> DecodedFunction {
        let mut rows = Vec::new();
        let mut offset = 0;
        while offset < function.bytes.len() {
            let row = self.row(function, offset);
            offset += row.length;
            rows.push(row);
        }
        let targets: FxHashSet<u64> = rows.iter().filter_map(|row| row.local_target).collect();
        let mut builder = Builder::new(self.adapter.disassembly_syntax, 8 * function.bytes.len());
        for (row, index) in rows.iter().zip(0..) {
            let range = Range::in_line(Line::from_index(index), 0, 0);
            let origin = Origin { range, frame: None };
            // A block that nothing jumps to may be a case of a switch, and the head of a loop.
            let follows_jump =
                (builder.program.statements.last()).is_none_or(|it| !it.flow.falls_through());
            if follows_jump || targets.contains(&row.address) {
                builder.label(&format!("{:#x}", row.address), origin);
            }
            builder.address = Some(row.address);
            builder.instruction(&row.text, origin);
            if let Some(last) = builder.program.statements.last_mut()
                && self.stops(row, last.flow)
            {
                last.flow = Flow::Stop;
            }
        }
        let mut program = complete(builder.finish());
        infer_switches(&mut program);
        DecodedFunction {
            program,
            holds_data: rows.iter().any(|row| !row.is_valid),
        }
    }

    fn stops(&self, row: &Row, flow: Flow) -> bool {
        // After bytes that do not decode, only an ISA of one length shows where the next starts.
        let is_lost = !row.is_valid && self.adapter.instruction_bytes.is_none();
        let callee = row.referred.as_ref().filter(|_| flow == Flow::Call);
        is_lost || callee.is_some_and(|it| never_returns(it) || self.without_return.contains(it))
    }

    fn row(&self, function: &Function, offset: usize) -> Row {
        let address = function.address + offset as u64;
        let base = self.elf.base_of(function.section);
        let (mut referred, mut local_target) = (None, None);
        let mut name_of = |Reference { target, length }| {
            let (start, end) = (
                base.wrapping_add(address),
                base.wrapping_add(address).wrapping_add(length as u64),
            );
            let name = if let Some((field, unfilled)) = self.references.unfilled_within(start, end)
            {
                // x86 counts a distance from the instruction's end, and the linker from the field.
                let skipped = if self.adapter.instruction_bytes.is_none() {
                    end - field
                } else {
                    0
                };
                match unfilled.addend.wrapping_add_unsigned(skipped) {
                    0 => plain_name(unfilled.name),
                    addend => format!("{}{addend:+}", plain_name(unfilled.name)),
                }
            } else if target.wrapping_sub(function.address) < function.bytes.len() as u64 {
                local_target = Some(target);
                format!("{target:#x}")
            } else {
                let name = self.references.name_at(base.wrapping_add(target));
                name.map_or_else(|| format!("image+{target:#x}"), plain_name)
            };
            referred.insert(name).clone()
        };
        let bytes = &function.bytes[offset..];
        let decoded = disassemble(bytes, address, Some(&mut name_of), self.adapter);
        let is_valid = decoded.is_some();
        let (text, length) = decoded.unwrap_or_else(|| {
            let length = self.adapter.instruction_bytes.unwrap_or(1).min(bytes.len());
            (as_data(&bytes[..length]), length)
        });
        Row {
            address,
            text,
            length,
            is_valid,
            referred,
            local_target,
        }
    }

    /// A compiler ends a function with a call only if the callee never returns.
    fn last_callee(&self, function: &Function) -> Option<String> {
        self.adapter.call_bytes.iter().find_map(|&length| {
            let row = self.row(function, function.bytes.len().checked_sub(length)?);
            let is_call = row.length == length && (self.adapter.flow)(&row.text).0 == Flow::Call;
            row.referred
                .filter(|_| is_call && row.local_target.is_none())
        })
    }
}

impl DecodedFunction {
    /// Says for each statement whether it is code. Data can decode as a loop, so where there is
    /// data, only what control reaches from the function's start counts.
    pub fn code(&self) -> IndexVec<StatementId, bool> {
        let mut is_code = index_vec![!self.holds_data; self.program.statements.len()];
        let mut pending = Vec::from_iter(self.program.statements.indices().next());
        while let Some(statement) = pending.pop() {
            if !std::mem::replace(&mut is_code[statement], true) {
                pending.extend(self.program.successors(statement));
            }
        }
        is_code
    }
}

/// Makes a symbol safe to stand in an operand, where `rax` or `a-b` would mean something else.
fn plain_name(symbol: &str) -> String {
    let name = symbol.split('@').next().unwrap_or(symbol);
    let name = name.replace(|it: char| !it.is_ascii_alphanumeric() && it != '.', "_");
    let is_ambiguous =
        name.len() <= "zmm31".len() || name.starts_with(|it: char| it.is_ascii_digit());
    if is_ambiguous {
        format!("_{name}")
    } else {
        name
    }
}
