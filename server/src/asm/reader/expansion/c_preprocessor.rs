//! The C preprocessor's directives in `.S` files. Whatever depends on a system header or on a
//! predefined macro that is not listed here is left to clang.

use std::borrow::Cow;

use super::budget::Budget;
use super::conditions::Conditions;
use super::defines::{Defines, Failure};
use crate::asm::expression::{self, NoValue, Rules};
use crate::asm::limits::Limit;
use crate::asm::text::{is_identifier_byte, lowered, runs, split_while};
use crate::asm::{Isa, adapter_of};
use crate::config::Settings;

/// What clang predefines for Linux on every ISA, as far as assembly files ask for it.
const PREDEFINED: [&str; 9] = [
    "__ASSEMBLER__ 1",
    "__ELF__ 1",
    "__linux__ 1",
    "__unix__ 1",
    "__clang__ 1",
    "__LP64__ 1",
    "__PIC__ 2",
    "__pic__ 2",
    "__USER_LABEL_PREFIX__",
];

/// Reserved names that clang leaves undefined for Linux, unless the ISA predefines them.
const UNDEFINED: [&str; 22] = [
    "__APPLE__",
    "__MACH__",
    "__CYGWIN__",
    "__MINGW32__",
    "__MINGW64__",
    "__FreeBSD__",
    "__NetBSD__",
    "__OpenBSD__",
    "__ANDROID__",
    "__cplusplus",
    "__CET__",
    "__ILP32__",
    "__AVX__",
    "__AVX2__",
    "__i386__",
    "__x86_64__",
    "__arm__",
    "__arm64e__",
    "__aarch64__",
    "__AARCH64EB__",
    "__ARM_FEATURE_BTI_DEFAULT",
    "__ARM_FEATURE_PAC_DEFAULT",
];

/// The keyword and operands of a directive. `# If it is so` is a comment.
fn split(line: &str) -> Option<(Cow<'_, str>, &str)> {
    let after_hash = line.trim_ascii_start().strip_prefix('#')?;
    let (word, operands) = split_while(after_hash.trim_ascii_start(), is_identifier_byte);
    let keyword = lowered(word);
    let is_keyword = matches!(
        &*keyword,
        "define" | "undef" | "include" | "error" | "pragma"
    ) || matches!(
        &*keyword,
        "if" | "ifdef" | "ifndef" | "elif" | "else" | "endif"
    );
    let is_meant = *word == *keyword || after_hash.starts_with(word);
    (is_keyword && is_meant).then_some((keyword, operands.trim_ascii()))
}

pub(super) fn is_directive(line: &str) -> bool {
    line.trim_ascii_start().starts_with('#') && split(line).is_some()
}

/// Gives the settings' flags that bear on the C preprocessor.
pub(crate) fn c_flags(settings: &Settings) -> impl Iterator<Item = &String> {
    let mut is_value = false;
    settings.flags.iter().filter(move |flag| {
        let takes_value = matches!(flag.as_str(), "-include" | "-isystem" | "-D" | "-U" | "-I");
        let applies = ["-include", "-isystem", "-D", "-U", "-I", "-march="]
            .iter()
            .any(|it| flag.starts_with(it));
        std::mem::replace(&mut is_value, takes_value) || applies
    })
}

pub(super) struct CPreprocessor {
    pub defines: Defines,
    pub conditions: Conditions,
    /// Something was met that only the real preprocessor can decide.
    pub needs_clang: bool,
}

impl CPreprocessor {
    pub fn new() -> CPreprocessor {
        CPreprocessor {
            defines: Defines::new(false),
            conditions: Conditions::default(),
            needs_clang: false,
        }
    }

    pub fn predefine(&mut self, isa: Isa, settings: &Settings) {
        for definition in PREDEFINED.iter().chain(adapter_of(isa).c_macros) {
            self.defines.define(definition);
        }
        self.needs_clang |= c_flags(settings).next().is_some();
    }

    /// Obeys a directive. For an `#include` it gives the operand, whose file the caller is to read.
    pub fn directive<'a>(
        &mut self,
        line: &'a str,
        budget: &mut Budget,
    ) -> Result<Option<&'a str>, Limit> {
        let Some((keyword, operands)) = split(line) else {
            return Ok(None);
        };
        let (name, _) = split_while(operands, is_identifier_byte);
        if keyword.starts_with("if") {
            self.conditions.open();
        }
        match &*keyword {
            "if" | "ifdef" | "ifndef" | "elif" | "else" => {
                if self.conditions.next_branch() && self.holds(&keyword, operands, budget)? {
                    self.conditions.choose();
                }
            }
            "endif" => self.conditions.close(),
            _ if !self.conditions.is_active() => {}
            "define" => self.defines.define(operands),
            "undef" => self.defines.undefine(name),
            "include" if operands.starts_with(['"', '<']) => return Ok(Some(operands)),
            _ => self.needs_clang = true,
        }
        Ok(None)
    }

    fn holds(&mut self, keyword: &str, operands: &str, budget: &mut Budget) -> Result<bool, Limit> {
        let (name, _) = split_while(operands, is_identifier_byte);
        Ok(match keyword {
            "else" => true,
            "ifdef" => self.is_defined(name),
            "ifndef" => !self.is_defined(name),
            _ => {
                let value = self.value(operands, budget)?;
                if value.is_none() {
                    self.needs_clang = true;
                }
                // A condition on a macro that we lack must not hide the code. One on a name of the
                // compiler's is most often for another platform.
                value.map_or(!operands.contains("__"), |value| value != 0)
            }
        })
    }

    fn value(&mut self, condition: &str, budget: &mut Budget) -> Result<Option<i64>, Limit> {
        let condition = self.replace_defined(condition);
        let expanded = match self.defines.expand(&condition, budget) {
            Ok(expanded) => Cow::into_owned(expanded),
            Err(Failure::Unclosed) => return Ok(None),
            Err(Failure::Past(limit)) => return Err(limit),
        };
        let zero_unless_clangs = |name: &str| (!only_clang_knows(name)).then_some(0);
        NoValue::unless_past_limit(expression::evaluate(
            &expanded,
            Rules::C,
            &zero_unless_clangs,
        ))
    }

    /// Makes `defined(NAME)` into `(1)` or `(0)`.
    fn replace_defined(&mut self, condition: &str) -> String {
        let (mut result, mut copied) = (String::new(), 0);
        let mut words = runs(condition, is_identifier_byte);
        while let Some((at, _)) = words.find(|(_, word)| word.eq_ignore_ascii_case("defined")) {
            let Some((name_at, name)) = words.next() else {
                break;
            };
            result.push_str(&condition[copied..at]);
            result.push_str(&condition[at + "defined".len()..name_at]);
            result.push(if self.is_defined(name) { '1' } else { '0' });
            copied = name_at + name.len();
        }
        result + &condition[copied..]
    }

    fn is_defined(&mut self, name: &str) -> bool {
        let is_defined = self.defines.contains(name) || name == "__has_include";
        if !is_defined && only_clang_knows(name) {
            self.needs_clang = true;
        }
        is_defined
    }
}

fn only_clang_knows(name: &str) -> bool {
    name.starts_with("__") && !UNDEFINED.contains(&name)
}
