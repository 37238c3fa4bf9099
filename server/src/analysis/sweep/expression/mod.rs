//! Arithmetic over macros and arguments, for sizes and conditions. It reads the operators of C, and
//! the part of Python that Kernel Tuner's files use. Nothing in it can reach outside the sum.

mod evaluate;
mod functions;
mod parser;
mod syntax;
mod value;

pub(crate) use value::Value;

use evaluate::{Division, Evaluation};
use syntax::Node;

/// Gives the value of a name, or says why it has none. `sizeof(T)` and `defined(X)` are asked for
/// as the names `sizeof T` and `defined X`.
pub(crate) type Names<'a> = &'a dyn Fn(&str) -> Result<Value, String>;

#[derive(Clone, Debug)]
pub(crate) struct Expression {
    text: String,
    root: Node,
}

impl Expression {
    pub fn parse(text: &str) -> Result<Expression, String> {
        let root = parser::parse(text).map_err(|reason| format!("in `{text}`, {reason}"))?;
        Ok(Expression {
            text: text.trim().to_owned(),
            root,
        })
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// `/` between whole numbers drops the remainder, as in C.
    pub fn value(&self, names: Names) -> Result<Value, String> {
        self.evaluate(names, Division::Whole)
    }

    /// `/` keeps the fraction, as in Python.
    pub fn exact_value(&self, names: Names) -> Result<Value, String> {
        self.evaluate(names, Division::Exact)
    }

    /// A whole number that is at least `least`.
    pub fn count(&self, names: Names, least: u64) -> Result<u64, String> {
        let value = self.value(names)?;
        let count = value.whole().and_then(|whole| u64::try_from(whole).ok());
        count.filter(|&count| count >= least).ok_or_else(|| {
            format!(
                "`{}` is {value}, and must be a whole number from {least} up",
                self.text
            )
        })
    }

    /// The names that it mentions.
    pub fn names(&self) -> Vec<&str> {
        let mut names = Vec::new();
        self.root.add_names(&mut names);
        names
    }

    fn evaluate(&self, names: Names, division: Division) -> Result<Value, String> {
        (Evaluation::default().value(&self.root, names, division))
            .map_err(|reason| format!("in `{}`, {reason}", self.text))
    }
}

/// Splits at the commas that are outside all brackets. `<` and `>` count as brackets if asked.
pub(crate) fn split_at_commas(text: &str, counts_angles: bool) -> Vec<&str> {
    let mut depth = 0;
    let is_separator = |character| {
        match character {
            '(' | '[' => depth += 1,
            ')' | ']' => depth -= 1,
            '<' if counts_angles => depth += 1,
            '>' if counts_angles => depth -= 1,
            _ => {}
        }
        character == ',' && depth == 0
    };
    text.split(is_separator).map(str::trim).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    const CASES: &[(&str, &str)] = &[
        ("2 + 3 * n", "32"),
        ("(n + 3) / 4 * 4", "12"),
        ("ceil(n / 4) * 4", "12"),
        ("round_up(n, 8) + cdiv(n, 3)", "20"),
        ("exact(n / 4)", "2.5"),
        ("n / 4.0f", "2.5"),
        ("-7 / 2 + -7 // 2", "-7"),
        ("-2 ** 2 + 2 ** 3 ** 2", "508"),
        ("1 << 4 | 0x3u", "19"),
        ("1e3 + .5", "1000.5"),
        ("n & 1 == 0", "1"),
        ("4 <= n <= 8", "0"),
        ("not n == 3 and (n > 99 or True)", "1"),
        ("!n || n != 10 && 1 / 0", "0"),
        ("n > 4 ? 1 : 2", "1"),
        ("1 if n < 4 else 2", "2"),
        ("T == 'float' and T != \"half\"", "1"),
        ("n in [8, 10] and n not in (1, 2)", "1"),
        ("[1, 2] + list(range(32, 96 + 1, 32))", "[1, 2, 32, 64, 96]"),
        ("[2**i for i in range(5) if i != 1]", "[1, 4, 8, 16]"),
        ("max([3, 9][1], 4) + min(n) + len([7])", "20"),
    ];

    fn value(text: &str) -> Result<String, String> {
        let names = |name: &str| match name {
            "n" => Ok(Value::Whole(10)),
            "T" => Ok(Value::Text("float".into())),
            _ => Err(format!("`{name}` is unknown")),
        };
        Ok(Expression::parse(text)?.value(&names)?.to_string())
    }

    #[test]
    fn c_and_python_have_their_own_meanings() {
        for (text, wanted) in CASES {
            assert_eq!(value(text).as_deref(), Ok(*wanted), "{text}");
        }
    }

    #[test]
    fn mistakes_and_runaways_are_named() {
        for (text, reason) in [
            ("n +", "ends too soon"),
            ("n n", "`n` is out of place"),
            ("m", "`m` is unknown"),
            ("n % 0", "divides by zero"),
            ("9 ** 9 ** 9", "too large"),
            ("T + 1", "no number"),
            ("__import__('os')", "no function `__import__`"),
            ("n.__class__", "out of place"),
            ("range(10 ** 12)", "too many"),
            (
                "[[0 for a in range(9999)] for b in range(9999)]",
                "too many",
            ),
            (&"(".repeat(9999), "too deeply"),
            (&"1+".repeat(9999), "too deeply"),
        ] {
            assert!(value(text).unwrap_err().contains(reason), "{text}");
        }
    }

    #[test]
    fn fuzz_expressions() {
        let seeds: Vec<&str> = CASES.iter().map(|(text, _)| *text).collect();
        crate::fuzzing::check(&seeds, |text| drop(value(text)));
    }
}
