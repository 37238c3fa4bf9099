//! Where one argument's value comes from: the part of `--arg` after `=`.

use std::path::PathBuf;

use crate::analysis::sweep::description::{data_file, is_npy, split_type};
use crate::analysis::sweep::expression::{Expression, Names, split_at_commas};
use crate::measure::kernels::{Array, Buffer, Element, Fill};

/// Random integers are below this, so that they fit every type and small sums do not overflow.
const END_OF_INTEGERS: f64 = 100.0;

pub(super) struct Given {
    /// A parameter's name, or its number from 1.
    pub name: String,
    pub source: Source,
    /// The type after `as`, which overrules the signature's.
    pub type_name: Option<String>,
}

pub(super) enum Source {
    Scalar(Expression),
    /// The first expression counts the elements.
    Made(Maker, Vec<Expression>),
    File(PathBuf),
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Maker {
    Zeros,
    Ones,
    Fill,
    Iota,
    Random,
    Local,
}

/// Each with how it is written, and how many values it may take.
const MAKERS: [(Maker, &str, &[usize]); 6] = [
    (Maker::Zeros, "zeros(COUNT)", &[1]),
    (Maker::Ones, "ones(COUNT)", &[1]),
    (Maker::Fill, "fill(COUNT, VALUE)", &[2]),
    (Maker::Iota, "iota(COUNT)", &[1]),
    (
        Maker::Random,
        "random(COUNT) or random(COUNT, LEAST, END)",
        &[1, 3],
    ),
    (Maker::Local, "local(COUNT)", &[1]),
];

impl Given {
    pub fn parse(name: &str, value: &str) -> Result<Given, String> {
        let (value, type_name) = split_type(value);
        let call = value
            .strip_suffix(')')
            .and_then(|call| call.split_once('('));
        let maker = call.and_then(|(word, inside)| {
            let found = MAKERS
                .iter()
                .find(|it| it.1.split('(').next() == Some(word.trim()))?;
            Some((found, split_at_commas(inside, false)))
        });
        let source = match (data_file(value), maker) {
            (Some(path), _) => {
                Source::File(std::path::absolute(path).map_err(|it| it.to_string())?)
            }
            (_, Some(((_, usage, counts), values))) if !counts.contains(&values.len()) => {
                return Err(format!("write it as {usage}"));
            }
            (_, Some(((maker, ..), values))) => Source::Made(
                *maker,
                values
                    .into_iter()
                    .map(Expression::parse)
                    .collect::<Result<_, _>>()?,
            ),
            _ => Source::Scalar(Expression::parse(value)?),
        };
        Ok(Given {
            name: name.to_owned(),
            source,
            type_name: type_name.map(str::to_owned),
        })
    }

    pub fn expressions(&self) -> &[Expression] {
        match &self.source {
            Source::Scalar(value) => std::slice::from_ref(value),
            Source::Made(_, values) => values,
            Source::File(_) => &[],
        }
    }

    /// `element` is the type that the kernel takes. Only a `.npy` file has a type of its own.
    pub fn buffer(
        &self,
        element: Result<Element, String>,
        names: Names,
        seed: u64,
    ) -> Result<Buffer, String> {
        let (maker, values) = match &self.source {
            Source::File(path) if is_npy(path) => return Array::buffer(path),
            Source::File(path) => {
                let file = path
                    .metadata()
                    .map_err(|error| format!("{}: {error}", path.display()))?;
                let (number, fill) = (
                    element?.number,
                    Fill::File {
                        path: path.clone(),
                        offset: 0,
                    },
                );
                return Ok(Buffer {
                    number,
                    count: file.len() / number.bytes() as u64,
                    fill,
                });
            }
            Source::Made(maker, values) => (maker, values),
            Source::Scalar(value) => {
                let text = value.text();
                return Err(format!(
                    "it is a buffer, and `{text}` is none; give random(COUNT), zeros(COUNT) or FILE.npy"
                ));
            }
        };
        let Element { number, lanes } = element?;
        let value = |index: usize| values[index].exact_value(names)?.real();
        let fill = match maker {
            Maker::Zeros | Maker::Local => Fill::Constant(0.0),
            Maker::Ones => Fill::Constant(1.0),
            Maker::Fill => Fill::Constant(value(1)?),
            Maker::Iota => Fill::Ascending,
            Maker::Random if values.len() > 1 => Fill::Random {
                least: value(1)?,
                end: value(2)?,
                seed,
            },
            Maker::Random if number.is_integer() => Fill::Random {
                least: 0.0,
                end: END_OF_INTEGERS,
                seed,
            },
            Maker::Random => Fill::Random {
                least: 0.0,
                end: 1.0,
                seed,
            },
        };
        Ok(Buffer {
            number,
            count: values[0].count(names, 1)?.saturating_mul(lanes as u64),
            fill,
        })
    }
}
