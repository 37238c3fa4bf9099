//! Integer expressions, as assemblers and the C preprocessor evaluate them.

use super::limits::{Limit, MAX_EXPRESSION_DEPTH};
use super::text::{lowered, split_name};

/// Whose precedence and spelling apply.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Rules {
    Gas,
    C,
    Nasm,
    Masm,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum NoValue {
    /// It is malformed, or names a symbol whose value is not known.
    Unknown,
    Past(Limit),
}

impl NoValue {
    /// A limit ends the reading of a line, while an unknown value only leaves a gap.
    pub fn unless_past_limit(result: Result<i64, NoValue>) -> Result<Option<i64>, Limit> {
        match result {
            Ok(value) => Ok(Some(value)),
            Err(NoValue::Unknown) => Ok(None),
            Err(NoValue::Past(limit)) => Err(limit),
        }
    }
}

/// The value of `text`, with `symbol` giving the values of names.
pub(crate) fn evaluate(
    text: &str,
    rules: Rules,
    symbol: &dyn Fn(&str) -> Option<i64>,
) -> Result<i64, NoValue> {
    let mut parser = Parser {
        rest: text,
        rules,
        symbol,
    };
    let value = parser.conditional(0)?;
    match parser.rest.trim_ascii() {
        "" => Ok(value),
        _ => Err(NoValue::Unknown),
    }
}

/// The value of a number such as `0x20`, `20h`, `0b101` or `32UL`.
pub(crate) fn number(word: &str, rules: Rules) -> Option<i64> {
    let lower = word.to_ascii_lowercase().replace('_', "");
    let suffixed = |suffix, radix| Some((lower.strip_suffix(suffix)?, radix));
    let prefixed = |prefix, radix| Some((lower.strip_prefix(prefix)?, radix));
    let spellings = match rules {
        Rules::Gas | Rules::C => [prefixed("0x", 16), prefixed("0b", 2), prefixed("0", 8)],
        Rules::Nasm | Rules::Masm => [prefixed("0x", 16), suffixed("b", 2), suffixed("q", 8)],
    };
    let fallbacks = [suffixed("h", 16), prefixed("0b", 2), Some((&*lower, 10))];
    let parse = |(digits, radix): (&str, u32)| {
        u64::from_str_radix(digits.trim_end_matches(['u', 'l']), radix).ok()
    };
    let mut spellings = spellings.into_iter().chain(fallbacks).flatten();
    spellings.find_map(parse).map(|value| value as i64)
}

struct Parser<'a> {
    rest: &'a str,
    rules: Rules,
    symbol: &'a dyn Fn(&str) -> Option<i64>,
}

/// Longer spellings come before their prefixes.
const OPERATORS: [&str; 20] = [
    "<<", ">>", "<=", ">=", "==", "!=", "<>", "&&", "||", "<", ">", "=", "+", "-", "*", "/", "%",
    "&", "|", "^",
];

impl Rules {
    /// The operator that a text starts with, in its C spelling, and the text after it.
    pub fn operator(text: &str) -> Option<(&'static str, &str)> {
        let text = text.trim_ascii_start();
        if let Some(sign) = OPERATORS.iter().find(|sign| text.starts_with(*sign)) {
            return Some((sign, &text[sign.len()..]));
        }
        let (word, rest) = split_name(text);
        let sign = match &*lowered(word) {
            "eq" => "==",
            "ne" => "!=",
            "lt" => "<",
            "le" => "<=",
            "gt" => ">",
            "ge" => ">=",
            "and" => "&",
            "or" => "|",
            "xor" => "^",
            "shl" => "<<",
            "shr" => ">>",
            "mod" => "%",
            _ => return None,
        };
        Some((sign, rest))
    }

    pub fn precedence(self, operator: &str) -> u8 {
        match (self, operator) {
            (_, "||") => 1,
            (_, "&&") => 2,
            (_, "*" | "/" | "%") | (Rules::Gas | Rules::Masm, "<<" | ">>") => 12,
            (Rules::Gas, "&" | "|" | "^") => 11,
            (_, "+" | "-") => 10,
            (_, "<<" | ">>") => 9,
            (_, "&") => 6,
            (_, "^") => 5,
            (_, "|") => 4,
            (Rules::Nasm, _) => 3,
            (Rules::C, "==" | "!=") => 7,
            _ => 8,
        }
    }

    pub fn apply(self, operator: &str, left: i64, right: i64) -> Option<i64> {
        let truth = |holds: bool| match self {
            Rules::Gas | Rules::Masm => -i64::from(holds),
            Rules::C | Rules::Nasm => i64::from(holds),
        };
        Some(match operator {
            "+" => left.wrapping_add(right),
            "-" => left.wrapping_sub(right),
            "*" => left.wrapping_mul(right),
            "/" => left.checked_div(right)?,
            "%" => left.checked_rem(right)?,
            "<<" => left.wrapping_shl(right as u32),
            ">>" => (left as u64).wrapping_shr(right as u32) as i64,
            "&" => left & right,
            "|" => left | right,
            "^" => left ^ right,
            "&&" => i64::from(left != 0 && right != 0),
            "||" => i64::from(left != 0 || right != 0),
            "<" => truth(left < right),
            "<=" => truth(left <= right),
            ">" => truth(left > right),
            ">=" => truth(left >= right),
            "==" | "=" => truth(left == right),
            _ => truth(left != right),
        })
    }
}

impl Parser<'_> {
    fn eat(&mut self, token: &str) -> bool {
        let rest = self.rest.trim_ascii_start().strip_prefix(token);
        rest.map(|rest| self.rest = rest).is_some()
    }

    fn expect(&mut self, token: &str) -> Result<(), NoValue> {
        self.eat(token).then_some(()).ok_or(NoValue::Unknown)
    }

    fn conditional(&mut self, depth: usize) -> Result<i64, NoValue> {
        let condition = self.binary(0, depth)?;
        if !self.eat("?") {
            return Ok(condition);
        }
        let if_true = self.conditional(depth + 1)?;
        self.expect(":")?;
        let if_false = self.conditional(depth + 1)?;
        Ok(if condition != 0 { if_true } else { if_false })
    }

    fn binary(&mut self, above: u8, depth: usize) -> Result<i64, NoValue> {
        let mut left = self.operand(depth)?;
        while let Some((operator, rest)) = Rules::operator(self.rest) {
            let precedence = self.rules.precedence(operator);
            if precedence <= above {
                break;
            }
            self.rest = rest;
            let right = self.binary(precedence, depth)?;
            left = self
                .rules
                .apply(operator, left, right)
                .ok_or(NoValue::Unknown)?;
        }
        Ok(left)
    }

    fn operand(&mut self, depth: usize) -> Result<i64, NoValue> {
        if depth > MAX_EXPRESSION_DEPTH {
            return Err(NoValue::Past(Limit::ExpressionDepth));
        }
        let depth = depth + 1;
        self.rest = self.rest.trim_ascii_start();
        if self.eat("(") {
            let value = self.conditional(depth)?;
            return self.expect(")").map(|()| value);
        }
        if self.eat("-") {
            return Ok(self.operand(depth)?.wrapping_neg());
        }
        if self.eat("+") {
            return self.operand(depth);
        }
        if self.eat("~") {
            return Ok(!self.operand(depth)?);
        }
        if self.eat("!") {
            return Ok(i64::from(self.operand(depth)? == 0));
        }
        if self.eat("'") {
            let mut characters = self.rest.chars();
            let value = characters.next().ok_or(NoValue::Unknown)?;
            self.rest = characters.as_str();
            self.eat("'");
            return Ok(value as i64);
        }
        let (word, rest) = split_name(self.rest);
        self.rest = rest;
        let value = match word.as_bytes().first() {
            None => None,
            Some(b'0'..=b'9') => number(word, self.rules),
            _ if self.rules == Rules::Masm && word.eq_ignore_ascii_case("not") => {
                Some(!self.operand(depth)?)
            }
            _ => (self.symbol)(word),
        };
        value.ok_or(NoValue::Unknown)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn value(text: &str, rules: Rules) -> Option<i64> {
        evaluate(text, rules, &|name| (name == "width").then_some(8)).ok()
    }

    #[test]
    fn each_dialect_has_its_own_precedence_and_truth() {
        assert_eq!(value("1 + 2 << 3", Rules::Gas), Some(17));
        assert_eq!(value("1 + 2 << 3", Rules::C), Some(24));
        assert_eq!(value("width & 4 == 0", Rules::Gas), Some(-1));
        assert_eq!(value("width & 4 == 0", Rules::C), Some(0));
        assert_eq!(value("width & 4 == 0", Rules::Nasm), Some(1));
        assert_eq!(value("width GT 4 AND 1 SHL 1 EQ 2", Rules::Masm), Some(-1));
        assert_eq!(value("width > 4 ? 'a' : -1", Rules::C), Some(97));
    }

    #[test]
    fn numbers_in_every_spelling() {
        for (text, rules) in [
            ("0X20", Rules::Gas),
            ("040", Rules::Gas),
            ("0b100000", Rules::Gas),
            ("32UL", Rules::C),
            ("20h", Rules::Nasm),
            ("032", Rules::Nasm),
            ("10_0000b", Rules::Nasm),
            ("020H", Rules::Masm),
        ] {
            assert_eq!(value(text, rules), Some(32), "{text}");
        }
    }

    #[test]
    fn what_has_no_value() {
        for text in ["", "1 +", "(1", "height", "1 / 0", "1b", "2 2"] {
            assert_eq!(value(text, Rules::Gas), None, "{text}");
        }
    }
}
