//! An instruction as it is written: prefixes, mnemonic, operands and AVX-512 decorations.

use std::borrow::Cow;

use smallvec::SmallVec;

use super::operand::Operand;
use super::register::Named;
use crate::asm::Syntax;

#[derive(Debug, Default)]
pub(super) struct Statement {
    /// In lower case.
    pub mnemonic: String,
    /// Destination first.
    pub operands: Vec<Operand>,
    pub locked: bool,
    pub repeated: bool,
    pub mask: Option<Named>,
    pub zeroing: bool,
    /// The N of `{1toN}`.
    pub broadcast: Option<u8>,
    /// The tag of the encoding that a prefix or a rounding mode asks for: `vex` or `evex`.
    pub encoding: Option<&'static str>,
}

const REPEATS: &[&str] = &["rep", "repe", "repz", "repne", "repnz"];
/// Prefixes that leave the timing as it is.
const IGNORED_PREFIXES: &[&str] = &[
    "cs", "ds", "es", "fs", "gs", "ss", "data16", "data32", "addr32", "notrack", "bnd", "nobnd",
    "xacquire", "xrelease", "rex", "rex64", "o16", "o32", "o64", "a32", "a64", "hnt", "ht",
];

pub(super) fn is_prefix(word: &str) -> bool {
    word == "lock"
        || word.starts_with("rex.")
        || REPEATS.contains(&word)
        || IGNORED_PREFIXES.contains(&word)
}

impl Statement {
    pub fn parse(text: &str, syntax: Syntax) -> Result<Statement, String> {
        let mut statement = Statement::default();
        let operands = statement.read_mnemonic(text.trim())?;
        for text in split_operands(operands) {
            let undecorated = statement.read_decorations(text)?;
            match &*undecorated {
                "" if text.contains('{') => {}
                "" => return Err(format!("`{}` lacks an operand", statement.mnemonic)),
                operand => statement.operands.push(Operand::parse(operand, syntax)?),
            }
        }
        if syntax == Syntax::Att {
            statement.operands.reverse();
        }
        Ok(statement)
    }

    /// Gives the text of the operands.
    fn read_mnemonic<'a>(&mut self, mut rest: &'a str) -> Result<&'a str, String> {
        loop {
            if let Some((hint, after)) =
                rest.strip_prefix('{').and_then(|open| open.split_once('}'))
            {
                let hint = hint.to_ascii_lowercase();
                self.encoding = ["vex", "evex"]
                    .into_iter()
                    .find(|tag| hint.starts_with(tag))
                    .or(self.encoding);
                rest = after.trim_start();
                continue;
            }
            let is_part = |next: char| next.is_ascii_alphanumeric() || matches!(next, '_' | '.');
            let (word, after) =
                rest.split_at(rest.find(|next| !is_part(next)).unwrap_or(rest.len()));
            if word.is_empty() {
                return Err(format!("`{rest}` is no instruction"));
            }
            self.mnemonic = word.to_ascii_lowercase();
            rest = after.trim_start_matches([' ', '\t', ';']);
            if !is_prefix(&self.mnemonic) || rest.is_empty() {
                // A branch hint, as objdump prints it.
                return Ok([",pt", ",pn"]
                    .iter()
                    .find_map(|hint| rest.strip_prefix(hint))
                    .unwrap_or(rest)
                    .trim());
            }
            self.locked |= self.mnemonic == "lock";
            self.repeated |= REPEATS.contains(&self.mnemonic.as_str());
        }
    }

    /// Gives the operand without them.
    fn read_decorations<'a>(&mut self, operand: &'a str) -> Result<Cow<'a, str>, String> {
        if operand.bytes().all(|byte| byte != b'{') {
            return Ok(operand.trim().into());
        }
        let mut plain = String::new();
        let mut rest = operand;
        while let Some((before, open)) = rest
            .split_once('{')
            .filter(|(before, _)| !before.contains(['\'', '"']))
        {
            let (inside, after) = open
                .split_once('}')
                .ok_or_else(|| format!("`{operand}` lacks a `}}`"))?;
            let inside = inside.trim().trim_start_matches('%').to_ascii_lowercase();
            if inside == "z" {
                self.zeroing = true;
            } else if inside.ends_with("sae") {
                self.encoding = Some("evex");
            } else if let Some(count) = inside
                .strip_prefix("1to")
                .and_then(|count| count.parse().ok())
            {
                self.broadcast = Some(count);
            } else {
                let mask = Named::find(&inside).filter(|register| register.class == "k");
                self.mask = Some(mask.ok_or_else(|| {
                    format!("`{{{inside}}}` is no mask, broadcast or rounding mode")
                })?)
                .filter(|mask| mask.name != "k0");
            }
            plain.push_str(before);
            rest = after;
        }
        Ok((plain + rest).trim().to_owned().into())
    }
}

fn split_operands(text: &str) -> SmallVec<[&str; 4]> {
    let bytes = text.as_bytes();
    let (mut operands, mut start, mut depth, mut at) = (SmallVec::new(), 0, 0, 0);
    while at < bytes.len() {
        match bytes[at] {
            b'(' | b'[' | b'{' => depth += 1,
            b')' | b']' | b'}' => depth -= 1,
            // A character constant may be a comma, and GAS lets it go unclosed.
            b'\'' => at += 1 + usize::from(bytes.get(at + 2) == Some(&b'\'')),
            b'"' => {
                at += bytes[at + 1..]
                    .iter()
                    .position(|&byte| byte == b'"')
                    .map_or(0, |length| length + 1)
            }
            b',' if depth == 0 => {
                operands.push(&text[start..at]);
                start = at + 1;
            }
            _ => {}
        }
        at += 1;
    }
    operands.extend((!text.is_empty()).then(|| &text[start..]));
    operands
}
