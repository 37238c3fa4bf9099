//! An instruction's text in parts, so that a cure can change one part and keep the user's others.

use crate::asm::Syntax;
use crate::asm::text::{comma_separated, split_word};

#[derive(Clone)]
pub(in crate::analysis) struct Spelling {
    pub mnemonic: String,
    /// The destination is the first, in every syntax.
    pub operands: Vec<String>,
    syntax: Syntax,
}

impl Spelling {
    pub fn read(text: &str, syntax: Syntax) -> Spelling {
        let (mnemonic, operands) = split_word(text);
        let mut operands = Vec::from_iter(comma_separated(operands).map(String::from));
        if syntax == Syntax::Att {
            operands.reverse();
        }
        Spelling {
            mnemonic: mnemonic.into(),
            operands,
            syntax,
        }
    }

    /// The text of another instruction in the same syntax and case.
    pub fn write(&self, mnemonic: &str, operands: &[impl AsRef<str>]) -> String {
        let mut operands = Vec::from_iter(operands.iter().map(AsRef::as_ref));
        if self.syntax == Syntax::Att {
            operands.reverse();
        }
        let mnemonic = match self.mnemonic.starts_with(char::is_uppercase) {
            true => mnemonic.to_ascii_uppercase(),
            false => mnemonic.to_owned(),
        };
        format!("{mnemonic} {}", operands.join(", "))
    }

    pub fn register(&self, name: &str) -> String {
        let sign = if self.syntax == Syntax::Att { "%" } else { "" };
        format!("{sign}{name}")
    }

    pub fn immediate(&self, value: u32) -> String {
        let sign = if self.syntax == Syntax::Att { "$" } else { "" };
        format!("{sign}{value}")
    }

    /// The value of the last operand, if that is a plain decimal or hexadecimal number.
    pub fn last_number(&self) -> Option<u32> {
        let text = self.operands.last()?.trim_start_matches(['$', '#']);
        match text.strip_prefix("0x") {
            Some(digits) => u32::from_str_radix(digits, 16).ok(),
            // GAS reads a number with a leading zero as octal.
            None if text.len() > 1 && text.starts_with('0') => None,
            None => text.parse().ok(),
        }
    }
}
