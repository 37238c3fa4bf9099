//! The head of a kernel's definition: its template parameters and its parameters.

use crate::analysis::sweep::expression::split_at_commas;
use crate::gpu::{Parameter, Passing, Signature};
use crate::source::c::{Function, Source};

#[derive(Clone, Debug)]
pub(crate) struct Head {
    pub name: String,
    /// Each with its default, if it has one.
    pub template_parameters: Vec<(String, Option<String>)>,
    /// The declarations, with a blank between tokens.
    parameters: Vec<String>,
}

impl Head {
    /// `None` for a function that is no kernel.
    pub fn of(source: &Source, function: &Function) -> Option<Head> {
        function.kernel_keyword(source)?;
        let template = (function.first..function.name).rfind(|&at| source.word(at) == "template");
        let template = template.map_or(Vec::new(), |at| list(source, at + 1, ["<", ">"]));
        let open = (function.name..function.open).find(|&at| source.word(at) == "(")?;
        let mut parameters = list(source, open, ["(", ")"]);
        parameters.retain(|parameter| parameter != "void");
        let template_parameter = |declaration: &String| {
            let (head, default) = declaration.split_once(" = ").unzip();
            let name = head
                .unwrap_or(declaration)
                .rsplit(' ')
                .next()
                .unwrap_or_default();
            (
                name.to_owned(),
                default.map(|it| it.replace("< <", "<<").replace(" : : ", "::")),
            )
        };
        Some(Head {
            name: source.word(function.name).to_owned(),
            template_parameters: template.iter().map(template_parameter).collect(),
            parameters,
        })
    }

    pub fn signature(&self) -> Signature {
        Signature {
            parameters: self.parameters.iter().map(|it| parameter(it)).collect(),
            required_size: None,
        }
    }
}

fn parameter(declaration: &str) -> Parameter {
    let declaration = declaration.split(" = ").next().unwrap_or(declaration);
    let (head, is_array) = declaration
        .split_once(" [")
        .map_or((declaration, false), |it| (it.0, true));
    let (written_type, name) = head.rsplit_once(' ').unwrap_or((head, ""));
    let pointee = written_type.rsplit_once(" *").map(|(pointee, _)| pointee);
    let words = pointee.unwrap_or(written_type).split(' ');
    let has = |wanted: &str| {
        words
            .clone()
            .any(|word| word.trim_start_matches("__") == wanted)
    };
    let passing = match pointee.is_some() || is_array {
        false => Passing::Value,
        true if has("local") => Passing::Local,
        true if has("const") || has("constant") => Passing::ReadOnlyBuffer,
        true => Passing::Buffer,
    };
    let is_qualifier = |word: &str| {
        ["const", "global", "local", "constant"].contains(&word.trim_start_matches("__"))
    };
    Parameter {
        name: name.to_owned(),
        type_name: words
            .filter(|word| !is_qualifier(word))
            .collect::<Vec<_>>()
            .join(" "),
        passing,
    }
}

/// The items between the bracket at `open` and its partner.
fn list(source: &Source, open: usize, [opening, closing]: [&str; 2]) -> Vec<String> {
    let (mut depth, mut parentheses) = (0, 0);
    let is_inside = |word: &&str| {
        // In a template's list, `(1 << 4)` holds no bracket.
        if opening == "(" || parentheses == 0 {
            depth += i32::from(*word == opening) - i32::from(*word == closing);
        }
        parentheses += i32::from(*word == "(") - i32::from(*word == ")");
        depth > 0
    };
    let tokens = (open..source.tokens.len()).filter(|&at| !source.tokens[at].in_directive);
    let words: Vec<&str> = tokens
        .map(|at| source.word(at))
        .take_while(is_inside)
        .skip(1)
        .collect();
    let text = words.join(" ");
    let items = split_at_commas(&text, !text.contains("< <")).into_iter();
    items
        .filter(|item| !item.is_empty())
        .map(str::to_owned)
        .collect()
}
