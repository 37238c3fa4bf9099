//! Counts the signs of each ISA and dialect in the first lines of a text.

use super::foreign::{foreign_dialect, foreign_mnemonic, has_foreign_register};
use crate::asm::Syntax;
use crate::asm::flow::Flow;
use crate::asm::isas::{flow_of, is_mnemonic, isa_of_register, parse};
use crate::asm::reader::format::Foreign;
use crate::asm::reader::grammar::directives::demangled_procedure;
use crate::asm::reader::grammar::labels::split_label;
use crate::asm::reader::grammar::lines::Lines;
use crate::asm::reader::listing;
use crate::asm::reader::listing::row::{self, Row};
use crate::asm::text::{
    has_word, is_identifier_byte, lowered, runs, split_word, starts_with_digit,
};
use crate::config::Isa;
use crate::source::Text;

/// The name of an ISA that we cannot name.
pub(crate) const OTHER_ISA: &str = "another ISA";
/// Enough instructions to be sure, and few enough to look at on every edit.
const ENOUGH_INSTRUCTIONS: u32 = 48;
/// Fewer lines than this may all be calls of macros that merely look like instructions.
const SURE_INSTRUCTIONS: u32 = 4;
/// A long line tells no more than its start.
const LINE_START: usize = 200;

/// Each field counts lines.
#[derive(Default)]
pub(super) struct Evidence {
    x86: u32,
    aarch64: u32,
    amdgpu: u32,
    /// These instructions of a GPU have their address in a comment.
    pub amdgpu_addressed: u32,
    foreign: u32,
    foreign_name: &'static str,
    /// Names such as `r0` may be aliases.
    aliases: u32,
    pub att: u32,
    pub intel: u32,
    /// A file with `.intel_syntax` starts in AT&T syntax, as any other does.
    pub syntax_directives: u32,
    pub ptr: u32,
    pub sizes_without_ptr: u32,
    pub narrow: u32,
    pub gas: u32,
    pub nasm: u32,
    pub masm: u32,
    pub c_directives: u32,
    pub mach_o: u32,
    pub coff: u32,
    /// Signs of MSVC's listings and of Compiler Explorer's demangling.
    pub printed: u32,
    pub listing_headers: u32,
    sections: u32,
    /// The functions of a listing that shows no addresses.
    pub unaddressed_symbols: u32,
    pub addressed: u32,
    pub decorated: u32,
    pub unaddressed: u32,
    /// The conditionals of the preprocessor that are open, which may be for another platform.
    open_conditions: u32,
    counts_readable: bool,
    /// The instructions that one of our adapters reads.
    readable: u32,
    pub foreign_dialect: Option<Foreign>,
}

impl Evidence {
    /// `counts_readable` asks for the slower work that `is_mostly_readable` needs.
    pub fn gather(text: &Text, counts_readable: bool) -> Evidence {
        let mut evidence = Evidence {
            counts_readable,
            ..Evidence::default()
        };
        let mut in_comment = false;
        let mut lines = Lines::new(text);
        while lines.has_more() {
            let whole = lines.advance_joined();
            let whole = &whole[..whole.floor_char_boundary(LINE_START)];
            let mut line = whole.trim_ascii();
            if in_comment {
                in_comment = !line.contains("*/");
                continue;
            }
            if let Some((code, comment)) = line.split_once("/*")
                && !code.contains([';', '"', '#'])
            {
                in_comment = !comment.contains("*/");
                line = code;
            }
            evidence.line(line, whole);
            let own = evidence.x86 + evidence.aarch64 + evidence.amdgpu;
            if own + evidence.nasm >= ENOUGH_INSTRUCTIONS
                || evidence.foreign >= 100 * ENOUGH_INSTRUCTIONS
            {
                break;
            }
        }
        evidence
    }

    pub fn of_instructions<'a>(texts: impl Iterator<Item = &'a str>) -> Evidence {
        let mut evidence = Evidence::default();
        for text in texts.take(4 * ENOUGH_INSTRUCTIONS as usize) {
            evidence.instruction(text);
        }
        evidence
    }

    pub fn is_sure_of_isa(&self) -> bool {
        self.x86.abs_diff(self.aarch64) >= SURE_INSTRUCTIONS
    }

    /// Says whether most of the lines that look like instructions are instructions of ours.
    pub fn is_mostly_readable(&self) -> bool {
        let own = self.x86 + self.aarch64;
        own > self.foreign && 2 * self.readable > own
    }

    /// A CPU's macro may have the name of a GPU's instruction, and a GPU's macro may take registers
    /// whose names AArch64 has too.
    pub fn is_amdgpu(&self) -> bool {
        self.amdgpu > self.x86 + self.foreign + self.aarch64 / 4 + self.nasm + self.masm
    }

    /// The ISA if there is any sign of one, or the name of an ISA that is neither of ours.
    pub fn isa(&self) -> Result<Option<Isa>, &'static str> {
        match self.x86.max(self.aarch64) {
            _ if self.is_amdgpu() => Ok(Some(Isa::Amdgpu)),
            own if self.foreign > own && own < ENOUGH_INSTRUCTIONS => Err(self.foreign_name),
            0 => Ok(None),
            own if own == self.x86 => Ok(Some(Isa::X86)),
            _ => Ok(Some(Isa::Aarch64)),
        }
    }

    /// `line` is the code of `whole`, without blanks around it.
    fn line(&mut self, line: &str, whole: &str) {
        if let Some(comment) = line.strip_prefix(';') {
            self.printed += u32::from(comment.starts_with(" Listing generated by Microsoft"));
            return;
        }
        if let Some(directive) = line.strip_prefix('#') {
            return self.c_directive(directive);
        }
        if listing::amdgpu::addressed(line).is_some_and(|(text, _)| is_of_amdgpu(text)) {
            self.amdgpu_addressed += 1;
        }
        self.foreign_dialect = self.foreign_dialect.or_else(|| foreign_dialect(line));
        match row::row(line) {
            Row::Section => {
                self.listing_headers += 1;
                self.sections += 1;
            }
            Row::Symbol { is_unaddressed, .. } => {
                self.listing_headers += 1;
                self.unaddressed_symbols += u32::from(is_unaddressed && self.sections > 0);
            }
            Row::Label(_) => {}
            _ if self.unaddressed_symbols > 0 && !row::has_address(whole) => {
                if let Some((_, text)) = row::unaddressed(whole) {
                    self.instruction(row::split_symbol(text).0);
                }
            }
            Row::Instruction { text: "", .. } => {}
            Row::Instruction {
                text, is_decorated, ..
            } => {
                self.addressed += 1;
                self.decorated += u32::from(is_decorated);
                self.instruction(row::split_symbol(text).0);
            }
            Row::Other(text) if row::is_perf_heading(text) => self.listing_headers += 1,
            Row::Other(text) if text.len() < line.len() && !line.starts_with(['|', '/', '\\']) => {
                self.decorated += u32::from(self.instruction(text));
            }
            Row::Other(_) => self.statement(line),
        }
    }

    fn c_directive(&mut self, text: &str) {
        let (keyword, _) = split_word(text);
        match &*lowered(keyword) {
            "define" => self.aliases += 1,
            "if" | "ifdef" | "ifndef" => self.open_conditions += 1,
            "endif" => self.open_conditions = self.open_conditions.saturating_sub(1),
            "include" => {}
            _ => return,
        }
        self.c_directives += 1;
        self.x86 += u32::from(text.contains("__x86_64__"));
        self.aarch64 += u32::from(text.contains("__aarch64__"));
    }

    fn statement(&mut self, line: &str) {
        self.printed += u32::from(line.contains("; COMDAT") || line.contains(", COMDAT"));
        let code = [";", "//", "# "].iter().fold(line, |code, comment| {
            code.split(comment).next().unwrap_or(code)
        });
        let mut code = code.trim_ascii();
        while let Some((name, rest)) = split_label(code) {
            self.label(name);
            code = rest;
        }
        if demangled_procedure(code).is_some() {
            self.masm += 1;
            self.printed += 1;
        } else if !code.is_empty() && !self.directive(code) {
            let is_known = self.instruction(code);
            self.unaddressed += u32::from(is_known);
        }
    }

    fn label(&mut self, name: &str) {
        let is_msvc = name.starts_with("$LL") || name.starts_with("$LN");
        self.masm += u32::from(is_msvc || name == "@@");
        // Hand-written labels may be macros, as in `L(loop)` or `sym(name)`, and look demangled.
        let is_macro = |(name, _): (&str, &str)| {
            self.c_directives + self.nasm > 0 || !name.contains(char::is_lowercase)
        };
        let is_demangled =
            name.contains("::") || name.split_once('(').is_some_and(|it| !is_macro(it));
        self.printed += u32::from(is_msvc || is_demangled);
        self.mach_o += u32::from(name.starts_with("LBB") && self.open_conditions == 0);
    }

    /// Says whether the statement is a directive.
    fn directive(&mut self, code: &str) -> bool {
        let (first, operands) = split_word(code.trim_start_matches('['));
        let (first, second) = (lowered(first), lowered(split_word(operands).0));
        let is_certain = u32::from(self.open_conditions == 0);
        match (&*first, second.trim_end_matches(']')) {
            (_, "proc" | "endp" | "segment" | "ends" | "macro" | "textequ") => self.masm += 1,
            ("public" | "extrn" | "includelib" | "option" | "endm" | ".code", _) => {
                self.masm += 1;
            }
            (".386" | ".486" | ".586" | ".686" | ".686p" | ".model", _) => self.narrow += 1,
            ("bits", "16" | "32") => {
                self.nasm += 1;
                self.narrow += 1;
            }
            ("section" | "segment" | "global" | "bits" | "default" | "cglobal", _) => {
                self.nasm += 1
            }
            (name, _) if name.starts_with('%') && name[1..].bytes().all(is_identifier_byte) => {
                self.nasm += 1;
                self.open_conditions += u32::from(name.starts_with("%if"));
                self.open_conditions = self
                    .open_conditions
                    .saturating_sub(u32::from(name == "%endif"));
            }
            (
                ".amdgcn_target" | ".amdgpu_hsa_kernel" | ".amdhsa_kernel" | ".amd_kernel_code_t"
                | ".amdgpu_metadata",
                _,
            ) => {
                self.amdgpu += ENOUGH_INSTRUCTIONS;
            }
            (_, ".req") => self.aliases += 1,
            (".arm" | ".thumb" | ".thumb_func" | ".syntax" | ".fpu" | ".eabi_attribute", _) => {
                self.other_isa("32-bit Arm", is_certain);
            }
            // MASM has these too, and a local label of NASM needs no colon.
            (".data" | ".const" | ".data?", _) => {}
            (name, "") if name.starts_with('.') && !matches!(name, ".text" | ".endm") => {}
            (name, _) if name.starts_with('.') => {
                self.gas += 1;
                let is_mach_o = name == ".build_version" || operands.starts_with("__TEXT");
                self.mach_o += is_certain * u32::from(is_mach_o);
                self.coff += is_certain * u32::from(name == ".def" || name.starts_with(".seh_"));
                self.syntax_directives += u32::from(name == ".intel_syntax");
            }
            _ => return false,
        }
        true
    }

    /// Says whether the text has a sign of some ISA.
    fn instruction(&mut self, text: &str) -> bool {
        if is_of_amdgpu(text) {
            self.amdgpu += 1;
            return true;
        }
        let (mnemonic, operands) = split_word(text);
        let mnemonic = lowered(mnemonic);
        // The parameters of a macro may have the names of any ISA's registers, as in `\r8`.
        let words = runs(operands, is_identifier_byte);
        let mut words = words.filter(|&(at, _)| !operands[..at].ends_with('\\'));
        let register = words.find_map(|(at, word)| Some((at, isa_of_register(word)?)));
        if self.counts_readable && register.is_some() {
            let reads = |syntax| parse(text, syntax).is_ok();
            self.readable += u32::from(
                [Syntax::Aarch64, Syntax::Att, Syntax::Intel]
                    .into_iter()
                    .any(reads),
            );
        }
        if let Some(name) = foreign_mnemonic(&mnemonic) {
            self.other_isa(name, 3);
        } else if self.aliases == 0 && self.nasm == 0 && has_foreign_register(operands) {
            let is_arm = !operands.contains(['%', '$']);
            self.other_isa(if is_arm { "32-bit Arm" } else { OTHER_ISA }, 2);
        } else if let Some((at, Isa::X86)) = register {
            self.x86_instruction(&mnemonic, operands, operands[..at].ends_with('%'));
        } else if register.is_some() || mnemonic.starts_with("b.") {
            self.aarch64 += 1;
            let arrangement = mnemonic.split_once('.').map_or("", |(_, suffix)| suffix);
            let is_apple = starts_with_digit(arrangement) || operands.contains("@PAGE");
            self.mach_o += u32::from(is_apple && self.open_conditions == 0);
        } else {
            return flow_of(text, Isa::X86).0 != Flow::Next;
        }
        true
    }

    fn x86_instruction(&mut self, mnemonic: &str, operands: &str, is_att: bool) {
        self.x86 += 1;
        self.att += u32::from(is_att);
        self.intel += u32::from(!is_att);
        let has_ptr = has_word(operands, |word| word == "ptr");
        let is_of_nasm = |word: &str| matches!(word, "byte" | "rel") || word.ends_with("word");
        self.ptr += u32::from(has_ptr);
        self.sizes_without_ptr += u32::from(!has_ptr && has_word(operands, is_of_nasm));
        let register = operands.trim_start_matches('%');
        let pushes_32_bits =
            mnemonic.starts_with("push") && register.starts_with('e') && register.len() == 3;
        self.narrow += u32::from(pushes_32_bits && self.open_conditions == 0);
    }

    fn other_isa(&mut self, name: &'static str, weight: u32) {
        self.foreign += weight;
        if self.foreign_name.is_empty() || weight > 2 {
            self.foreign_name = name;
        }
    }
}

/// `exp` is too common a word to be a sign, and `s_load = 4` sets a symbol.
fn is_of_amdgpu(text: &str) -> bool {
    let (mnemonic, operands) = split_word(text);
    mnemonic.contains('_')
        && !operands.starts_with('=')
        && is_mnemonic(&lowered(mnemonic), Isa::Amdgpu)
}
