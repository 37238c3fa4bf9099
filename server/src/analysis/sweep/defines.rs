//! The `#define` lines of a swept file.

use crate::source::{Line, Range, Text, TextEdit};

/// A macro with a whole number for its value, and the values worth trying in its place.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct NearDefine {
    pub name: String,
    /// Ascending, with the present one among them.
    pub values: Vec<String>,
}

/// A `#define` without parameters, on one line.
struct Definition<'a> {
    name: &'a str,
    value: &'a str,
    value_range: Range,
}

pub(crate) fn near_define(text: &Text, line: Line) -> Option<NearDefine> {
    directive(text.line(line), "define")?;
    let definition = definitions(text).find(|found| found.value_range.start.line == line)?;
    let literal = definition
        .value
        .trim_start_matches('(')
        .trim_end_matches(')')
        .trim();
    let digits = literal.trim_end_matches(['u', 'U', 'l', 'L']);
    let value = match digits.strip_prefix("0x").or(digits.strip_prefix("0X")) {
        Some(hexadecimal) => u32::from_str_radix(hexadecimal, 16),
        None => u32::from_str_radix(digits, if digits.starts_with('0') { 8 } else { 10 }),
    };
    let suffix = &literal[digits.len()..];
    Some(NearDefine {
        name: definition.name.into(),
        values: values_near(value.ok()?.into())
            .iter()
            .map(|value| format!("{value}{suffix}"))
            .collect(),
    })
}

/// Sizes are tuned by halving and doubling; small counts and switches by one.
fn values_near(value: u64) -> Vec<u64> {
    let mut values = match value {
        0 | 1 => vec![0, 1, 2, 4],
        2 | 3 => vec![1, 2, 3, 4, value * 2, value * 4],
        _ => vec![value / 4, value / 2, value, value * 2, value * 4],
    };
    values.dedup();
    values
}

/// A file's own `#define` would beat `-D` and make every build the same, so it gets the value too.
pub(super) fn with_values(text: &Text, values: &[(String, String)]) -> Text {
    let edit = |definition: Definition| {
        let (_, value) = values.iter().find(|(name, _)| name == definition.name)?;
        let gap = if definition.value.is_empty() { " " } else { "" };
        Some(TextEdit {
            range: definition.value_range,
            text: format!("{gap}{value}{gap}"),
        })
    };
    text.apply(&definitions(text).filter_map(edit).collect::<Vec<_>>())
}

/// Leaves out those after an `#undef`: such a file means to overrule what it was given.
fn definitions(text: &Text) -> impl Iterator<Item = Definition<'_>> {
    let mut undefined = Vec::new();
    text.numbered_lines().filter_map(move |(line, text)| {
        undefined.extend(directive(text, "undef").map(|(name, _)| name));
        let (name, rest) = directive(text, "define")?;
        if rest.starts_with('(') || rest.trim_end().ends_with('\\') || undefined.contains(&name) {
            return None;
        }
        let rest = rest.trim_start();
        let value = rest.split("//").next()?.split("/*").next()?.trim_end();
        let start = (text.len() - rest.len()) as u32;
        Some(Definition {
            name,
            value,
            value_range: Range::in_line(line, start, start + value.len() as u32),
        })
    })
}

/// The name after `#KEYWORD`, and the rest of the line.
fn directive<'a>(line: &'a str, keyword: &str) -> Option<(&'a str, &'a str)> {
    let rest = line
        .trim_start()
        .strip_prefix('#')?
        .trim_start()
        .strip_prefix(keyword)?;
    let rest = rest.strip_prefix([' ', '\t'])?.trim_start();
    let length = rest
        .find(|letter: char| !letter.is_alphanumeric() && letter != '_')
        .unwrap_or(rest.len());
    (length > 0).then(|| rest.split_at(length))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn near(line: &str) -> Option<String> {
        near_define(&line.into(), Line::FIRST)
            .map(|found| format!("{}={}", found.name, found.values.join(",")))
    }

    #[test]
    fn whole_numbers_have_values_near_them() {
        assert_eq!(
            near("#define TILE 16 // rows").unwrap(),
            "TILE=4,8,16,32,64"
        );
        assert_eq!(near("  # define\tN (0x8u)").unwrap(), "N=2u,4u,8u,16u,32u");
        assert_eq!(near("#define UNROLL 2").unwrap(), "UNROLL=1,2,3,4,8");
        for line in [
            "#define PI 3.14f",
            "#define F(x) 1",
            "#define GUARD",
            "#define N (1) + (2)",
            "int n = 4;",
        ] {
            assert_eq!(near(line), None, "{line}");
        }
    }

    #[test]
    fn the_files_own_definitions_take_the_value() {
        let text = "#define N 16 /* n */\r\n#define NN 1\r\n#define N\r\n#undef N\r\n#define N 32";
        let changed = with_values(&text.into(), &[("N".into(), "8".into())]);
        assert_eq!(
            changed.as_str(),
            "#define N 8 /* n */\n#define NN 1\n#define N 8 \n#undef N\n#define N 32"
        );
    }
}
