//! Disassembly as objdump, dumpbin, gdb, lldb and perf annotate print it.

mod globals;
pub(super) mod row;
mod switches;

use super::Source;
use super::builder::{Builder, Content};
use crate::asm::flow::{self, Flow};
use crate::asm::limits::{Limit, MAX_LINE_BYTES};
use crate::asm::program::{Origin, Program};
use crate::asm::text::{lowered, split_word};
use crate::asm::{self, Isa, Syntax};
use crate::source::{Code, Diagnostic, Line, Range, Severity};
use row::{Row, hexadecimal, is_instruction, is_perf_line, split_symbol, without_comment};

/// Stands for a target that is not in the text.
const ELSEWHERE: &str = "elsewhere";

pub(super) fn read(source: &Source) -> Program {
    let mut listing = Listing {
        builder: Builder::new(source.format.syntax, source.text.len()),
        syntax: source.format.syntax,
        is_perf: false,
        sections: 0,
        function: "",
        unaddressed: None,
        lost_jump: None,
        line: "",
    };
    for (line, text) in source.text.numbered_lines() {
        if text.len() > MAX_LINE_BYTES {
            let diagnostic = Limit::LineLength.diagnostic(source.text.trimmed_range(line));
            listing.builder.program.diagnostics.push(diagnostic);
            listing.builder.doubt = true;
        } else {
            listing.line(line, text);
        }
    }
    let mut program = listing.builder.finish();
    switches::link(&mut program);
    if let Some(range) = listing.lost_jump {
        let message = "This listing has neither addresses nor machine code, so jumps such as this \
                       one cannot be followed and loops are not found. Disassemble with either.";
        let note = Diagnostic::new(range, Severity::Info, Code::Config, message);
        program.diagnostics.push(note);
    }
    program
}

struct Listing<'a> {
    builder: Builder,
    syntax: Syntax,
    /// perf's own views give addresses to branch targets only.
    is_perf: bool,
    sections: u32,
    function: &'a str,
    /// For a function that is shown without addresses.
    unaddressed: Option<Unaddressed>,
    /// The first jump to an offset that is not known.
    lost_jump: Option<Range>,
    line: &'a str,
}

/// Offsets from a function's start stand in for its addresses.
struct Unaddressed {
    /// The next instruction's, while the lengths of all before it are known.
    offset: Option<u64>,
}

/// `10: jne 4 <kernel+0x4>`, of which a listing may leave any but the mnemonic out.
struct Jump<'a> {
    address: Option<u64>,
    flow: Flow,
    written: &'a str,
    symbol: &'a str,
}

impl<'a> Listing<'a> {
    fn line(&mut self, line: Line, whole: &'a str) {
        let origin = |part: &str| {
            let start = (part.as_ptr().addr() - whole.as_ptr().addr()) as u32;
            let range = Range::in_line(line, start, start + part.len() as u32);
            Origin { range, frame: None }
        };
        self.line = whole;
        self.is_perf = self.is_perf || is_perf_line(whole);
        match row::row(whole) {
            Row::Section => {
                self.sections += 1;
                let name = self.sections.to_string();
                self.builder.sections.enter(&name, Content::Code);
            }
            Row::Symbol {
                name,
                is_unaddressed,
            } => {
                self.builder.declare_function(name);
                self.builder.label(name, origin(name));
                self.function = name;
                self.unaddressed = is_unaddressed.then_some(Unaddressed { offset: Some(0) });
            }
            Row::Label(name) => self.builder.label(name, origin(name)),
            _ if self.unaddressed.is_some() && !self.is_perf && !row::has_address(whole) => {
                if let Some((bytes, text)) = row::unaddressed(whole) {
                    self.unaddressed_line(bytes, text, origin(text));
                }
            }
            Row::Instruction { address, text, .. } if is_instruction(text) => {
                self.unaddressed = None;
                self.instruction(text, Some(address), origin(text));
            }
            // AArch64's objdump does not decode what was assembled from data directives.
            Row::Instruction { text, .. } => {
                if let (".word", value) = split_word(text)
                    && let Some(value) = hexadecimal(value)
                {
                    self.builder.value(value as i64, 4, origin(text));
                }
            }
            Row::Other(text) if self.is_perf && !whole.trim_ascii_start().starts_with(':') => {
                let text = without_comment(text);
                if asm::parse(split_symbol(text).0, self.syntax).is_ok() {
                    self.instruction(text, None, origin(text));
                }
            }
            _ => {}
        }
    }

    fn unaddressed_line(&mut self, bytes: usize, text: &str, origin: Origin) {
        let isa = self.syntax.isa();
        let (word, _) = split_word(text);
        let is_code = match bytes {
            0 => flow::is_prefix(word) || asm::is_mnemonic(&lowered(word), isa),
            _ => is_instruction(text),
        };
        let length = match (bytes, isa) {
            // A run of zeros that is left out.
            _ if text == "..." => None,
            (0, _) if !is_code => Some(0),
            (0, Isa::X86) => None,
            (0, Isa::Aarch64) => Some(4),
            _ => Some(bytes as u64),
        };
        let Some(function) = &mut self.unaddressed else {
            return;
        };
        let offset = function.offset.filter(|_| length.is_some());
        function.offset = offset.zip(length).map(|(offset, length)| offset + length);
        if is_code {
            self.instruction(text, offset, origin);
        }
    }

    fn instruction(&mut self, text: &str, address: Option<u64>, origin: Origin) {
        if let Some(address) = address {
            self.builder.label(&format!("{address:#x}"), origin);
        }
        let (text, symbol) = split_symbol(text);
        if let Err(limit) = super::statement::check_nesting(text) {
            let diagnostic = limit.diagnostic(origin.range);
            self.builder.program.diagnostics.push(diagnostic);
            return self.builder.instruction(super::LEFT_OUT, origin);
        }
        let (flow, written) = flow::classify(text, self.syntax.isa());
        let jump = Jump {
            flow,
            written,
            symbol,
            address,
        };
        let remark = &self.line[origin.range.start.column as usize + text.len()..];
        let text = match (self.target(jump, origin.range), self.syntax) {
            (Some(target), _) => {
                let head = text[..text.len() - written.len()].trim_ascii_end();
                format!("{head} {target}").into()
            }
            // `adrp x0, <total>`
            (None, Syntax::Aarch64) if text.ends_with(',') => format!("{text} {ELSEWHERE}").into(),
            (None, Syntax::Aarch64) => text.into(),
            (None, syntax) => globals::named(text, remark, syntax),
        };
        self.builder.instruction(&text, origin);
    }

    /// A direct jump's or call's target, named as our labels are.
    fn target(&mut self, jump: Jump, range: Range) -> Option<String> {
        let Jump {
            flow,
            written,
            symbol,
            address,
        } = jump;
        if matches!(flow, Flow::Next | Flow::IndirectJump) || written.starts_with('*') {
            return None;
        }
        if flow == Flow::Call && flow::never_returns(symbol) {
            return Some("abort".into());
        }
        let (name, offset) = symbol.rsplit_once("+0x").unwrap_or((symbol, "0"));
        let is_own = flow.jumps() && name == self.function;
        if symbol.is_empty() || !written.is_empty() && self.unaddressed.is_none() {
            // In an object file, a jump that the linker has yet to fill in shows as one to itself,
            // or to address 0 under the name of its true target.
            return Some(match hexadecimal(written)? {
                to if flow == Flow::Jump && Some(to) == address => ELSEWHERE.into(),
                0 if !is_own && !symbol.is_empty() && !symbol.contains(['+', '-']) => symbol.into(),
                to => format!("{to:#x}"),
            });
        }
        if is_own && address.is_none() {
            self.lost_jump.get_or_insert(range);
        }
        Some(match address {
            _ if row::is_local_label(symbol) => symbol.into(),
            Some(_) if is_own && self.unaddressed.is_some() => format!("0x{offset}"),
            _ => ELSEWHERE.into(),
        })
    }
}
