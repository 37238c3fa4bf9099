//! The places where a swept file gives a name its value: `#define` lines and constants.

use std::ops::Range as Span;

use crate::source::c::Source;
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

/// The text to build with these values. A file's own `#define` would beat `-D` and make every build
/// the same, and nvcc expands no macro in `#pragma unroll`, so those lines get the values too.
pub(super) fn with_values(source: &Source, values: &[(String, String)]) -> Text {
    let mut edits = value_edits(source, values);
    for directive in source.directives() {
        let words = || directive.clone().map(|index| source.word(index));
        let Some((_, count)) = values.iter().find(|(name, _)| {
            let bare = words().filter(|word| !["(", ")"].contains(word));
            bare.eq(["#", "pragma", "unroll", name.as_str()])
        }) else {
            continue;
        };
        // No compiler takes 0. As in Kernel Tuner, it leaves the choice to the compiler.
        let text = if count == "0" {
            String::new()
        } else {
            format!("#pragma unroll {count}")
        };
        edits.push(TextEdit {
            range: range_of(source, directive.clone()),
            text,
        });
    }
    edits.sort_by_key(|edit| edit.range.start);
    source.text.apply(&edits)
}

/// The edits that give the file's own macros and constants these values.
pub(super) fn value_edits(source: &Source, values: &[(String, String)]) -> Vec<TextEdit> {
    let value_of = |wanted: &str| Some(&values.iter().find(|(name, _)| name == wanted)?.1);
    let macro_edit = |definition: Definition| {
        let gap = if definition.value.is_empty() { " " } else { "" };
        let text = format!("{gap}{}{gap}", value_of(definition.name)?);
        Some(TextEdit {
            range: definition.value_range,
            text,
        })
    };
    let constant_edit = |index| {
        let text = value_of(source.word(index))?.clone();
        Some(TextEdit {
            range: range_of(source, constant_at(source, index)?),
            text,
        })
    };
    let constants = (0..source.tokens.len()).filter_map(constant_edit);
    definitions(&source.text)
        .filter_map(macro_edit)
        .chain(constants)
        .collect()
}

/// The tokens of the value, if this token names a constant that is being defined: a `constexpr` or
/// `const` variable, a member of an enum, or a template's parameter with a default.
pub(super) fn constant_at(source: &Source, index: usize) -> Option<Span<usize>> {
    let is_given = source.word(index + 1) == "=" && source.word(index + 2) != "=";
    if !is_given || !source.is_identifier(index) || source.tokens[index].in_directive {
        return None;
    }
    let before = (0..index)
        .rev()
        .filter(|&at| !source.tokens[at].in_directive)
        .take(200);
    let before = before
        .map(|at| source.word(at))
        .take_while(|word| ![";", "}"].contains(word));
    let before: Vec<&str> = before.collect();
    let (statement, outer) = before.split_at(
        before
            .iter()
            .position(|it| *it == "{")
            .unwrap_or(before.len()),
    );
    let count = |word: &str| statement.iter().filter(|it| **it == word).count();
    let is_in_template = count("template") > 0 && count("<") > count(">");
    let is_constant = ["constexpr", "const", "constant", "__constant"]
        .iter()
        .any(|it| count(it) > 0);
    let is_member = outer
        .iter()
        .skip(1)
        .take_while(|it| **it != "{")
        .any(|it| *it == "enum");
    if count("(") > count(")") || !(is_in_template || is_constant || is_member) {
        return None;
    }
    let mut depth = 0;
    let end = (index + 2..source.tokens.len()).find(|&at| {
        let word = source.word(at);
        depth +=
            i32::from(["(", "[", "{"].contains(&word)) - i32::from([")", "]", "}"].contains(&word));
        depth < 0 || depth == 0 && ([",", ";"].contains(&word) || is_in_template && word == ">")
    })?;
    Some(index + 2..end).filter(|value| !value.is_empty())
}

/// Whether `-D` is the way to give the name a value. It would break the definition of a constant.
pub(super) fn is_macro(source: &Source, name: &str) -> bool {
    let is_tested = |directive: Span<usize>| {
        let keyword = source.word(directive.start + 1);
        keyword.contains("if") && directive.clone().any(|index| source.word(index) == name)
    };
    let mut places = (0..source.tokens.len()).filter(|&index| source.word(index) == name);
    source.directives().any(is_tested) || !places.any(|index| constant_at(source, index).is_some())
}

fn range_of(source: &Source, tokens: Span<usize>) -> Range {
    let [first, last] = [tokens.start, tokens.end - 1].map(|index| source.tokens[index].range());
    Range {
        start: first.start,
        end: last.end,
    }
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
        let changed = with_values(&Source::new(text.into()), &[("N".into(), "8".into())]);
        assert_eq!(
            changed.as_str(),
            "#define N 8 /* n */\n#define NN 1\n#define N 8 \n#undef N\n#define N 32"
        );
    }

    #[test]
    fn constants_and_unroll_counts_take_the_value() {
        let changed = |text: &str, value: &str| {
            with_values(&Source::new(text.into()), &[("N".into(), value.into())]).to_string()
        };
        for text in [
            "static constexpr int N = @;",
            "void f() { const int M = g(1, 2), N = @, O = 1; }",
            "enum : int { M = 1, N = @ };",
            "template <typename T, int N = @> __global__ void k() {}",
        ] {
            assert_eq!(
                changed(&text.replace('@', "(2 * f(1, 2))"), "8"),
                text.replace('@', "8")
            );
        }
        for text in [
            "int N = 1; N = 2;",
            "const int a = N == 1;",
            "void f(const int a, int N = 1);",
        ] {
            assert_eq!(changed(text, "8"), text);
        }
        assert_eq!(
            changed("#pragma unroll(N)\nfor", "8"),
            "#pragma unroll 8\nfor"
        );
        assert_eq!(changed("#pragma unroll N\nfor", "0"), "\nfor");
    }
}
