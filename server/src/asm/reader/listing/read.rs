//! Reads a listing's rows into statements. Each address becomes a label, for the jumps to name.

use super::globals;
use super::row::{
    self, Row, hexadecimal, is_instruction, is_perf_line, split_symbol, without_comment,
};
use super::source_lines::SourceLines;
use crate::asm::flow::{self, Flow};
use crate::asm::isas::{adapter_of, flow_of};
use crate::asm::limits::{Limit, MAX_LINE_BYTES, check_nesting};
use crate::asm::problem::ProblemKind;
use crate::asm::program::Origin;
use crate::asm::reader::grammar::directives::Content;
use crate::asm::reader::source::Source;
use crate::asm::reader::statements::{Builder, LEFT_OUT, Unlinked};
use crate::asm::text::{lowered, split_word};
use crate::asm::{self, Syntax};
use crate::source::{Line, Range};

/// This word stands for a target that is not in the text.
const ELSEWHERE: &str = "elsewhere";

pub(in crate::asm::reader) fn read(source: &Source) -> Unlinked {
    let mut listing = Listing {
        builder: Builder::new(source.format.syntax, source.text.len()),
        syntax: source.format.syntax,
        is_perf: false,
        sections: 0,
        function: "",
        unaddressed: None,
        lost_jump: None,
        line: "",
        source_lines: SourceLines::default(),
    };
    for (line, text) in source.text.numbered_lines() {
        if text.len() > MAX_LINE_BYTES {
            let problem = ProblemKind::PastLimit(Limit::LineLength);
            (listing.builder.program).add_problem(source.text.trimmed_range(line), problem);
            listing.builder.doubt = true;
        } else {
            listing.line(line, text);
        }
    }
    if let Some(range) = listing.lost_jump {
        (listing.builder.program).add_problem(range, ProblemKind::JumpWithoutAddress);
    }
    listing.builder.finish()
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
    /// The line that is being read.
    line: &'a str,
    source_lines: SourceLines<'a>,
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
        let row = row::row(whole);
        if let Row::Other(_) = row {
            self.source_lines.read(whole);
        }
        match row {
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
                self.source_lines.forget();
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
        let adapter = adapter_of(isa);
        let (word, _) = split_word(text);
        let is_code = match bytes {
            0 => (adapter.is_only_prefixes)(word) || asm::is_mnemonic(&lowered(word), isa),
            _ => is_instruction(text),
        };
        let length = match bytes {
            // A run of zeros that is left out.
            _ if text == "..." => None,
            0 if !is_code => Some(0),
            0 => adapter.instruction_bytes.map(|it| it as u64),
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
        self.builder.flush_bytes(true);
        self.builder.address = address.filter(|_| self.unaddressed.is_none());
        (self.source_lines).apply_to_next_instruction(&mut self.builder.locations);
        let (text, symbol) = split_symbol(text);
        if let Err(limit) = check_nesting(text) {
            (self.builder.program).add_problem(origin.range, ProblemKind::PastLimit(limit));
            return self.builder.instruction(LEFT_OUT, origin);
        }
        let (flow, written) = flow_of(text, self.syntax.isa());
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
