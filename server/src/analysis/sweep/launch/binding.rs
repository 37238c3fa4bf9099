//! Fitting the given arguments to a kernel's parameters.

use super::mistake::{Mistake, Starter};
use super::recipe::LaunchRecipe;
use super::source::{Given, Maker, Source};
use crate::analysis::Language;
use crate::analysis::sweep::code::Declarations;
use crate::analysis::sweep::expression::{Expression, Names};
use crate::config::nearest;
use crate::gpu::{Parameter, Passing, Signature};
use crate::measure::kernels::{Argument, Buffer, Element, Expectation, Fill, Supply, Wanted};
use crate::source::c::hash;

/// One build of a kernel, with the values of one combination.
pub(crate) struct Binding<'a> {
    pub recipe: &'a LaunchRecipe,
    pub kernel: &'a str,
    pub language: Language,
    pub signature: &'a Signature,
    pub declarations: &'a Declarations,
    pub names: Names<'a>,
}

impl Binding<'_> {
    /// Finds names that are misspelt or missing.
    pub fn check_complete(&self) -> Result<(), Mistake> {
        let (recipe, parameters) = (self.recipe, &self.signature.parameters);
        let is_known = |given: &&Given| {
            let is_size = matches!(given.source, Source::Scalar(_)) && recipe.needs(&given.name);
            is_size || self.variable(&given.name).is_some() || self.place(&given.name).is_some()
        };
        let unknown = recipe.arguments.iter().find(|given| !is_known(given));
        let checked = recipe
            .expected
            .iter()
            .map(|it| &it.name)
            .chain(recipe.checked.iter().map(|it| &it.0));
        for name in unknown.map(|given| &given.name).into_iter().chain(checked) {
            match self.place(name).map(|place| parameters[place].passing) {
                Some(Passing::Buffer) => {}
                Some(_) => {
                    return Err(
                        format!("`{name}` is no buffer that `{}` writes to", self.kernel).into(),
                    );
                }
                None => return Err(self.no_such_parameter(name).into()),
            }
        }
        let is_size = |it: &&Parameter| {
            it.passing == Passing::Value
                && self
                    .element(&it.type_name)
                    .is_ok_and(|it| it.number.is_integer())
        };
        let required = self.signature.required_size;
        let sides = required.map_or(0, |sides| sides.iter().filter(|&&side| side > 1).count());
        let dimensions = sides
            .max(recipe.local.len())
            .max(recipe.extents.len())
            .max(1);
        let starter = Starter::new(parameters.iter().find(is_size), dimensions);
        let mut lacks = Vec::new();
        for (_, it) in parameters
            .iter()
            .enumerate()
            .filter(|(place, _)| self.given(*place).is_none())
        {
            let star = if it.passing == Passing::Value {
                ""
            } else {
                " *"
            };
            let what = format!("`{}` ({}{star})", it.name, it.type_name);
            lacks.push((what, starter.argument(it, self.element(&it.type_name).ok())));
        }
        if recipe.extents.is_empty() {
            lacks.push(("--global".into(), starter.global()));
        }
        if recipe.local.is_empty()
            && required.is_none()
            && (recipe.is_grid || self.language == Language::Cuda)
        {
            lacks.push(("--local".into(), starter.local()));
        }
        if recipe.shared.is_some() && self.language != Language::Cuda {
            return Err(
                "--shared is for CUDA; give a __local argument as NAME=local(COUNT)"
                    .to_owned()
                    .into(),
            );
        }
        let (missing, flags): (Vec<_>, _) = lacks.into_iter().unzip();
        match missing.is_empty() {
            true => Ok(()),
            false => Err(Mistake::Incomplete {
                kernel: self.kernel.to_owned(),
                missing,
                flags,
            }),
        }
    }

    pub fn arguments(&self) -> Result<Vec<Argument>, String> {
        let mut arguments = Vec::new();
        for (place, parameter) in self.signature.parameters.iter().enumerate() {
            let name = parameter.name.clone();
            let given = self
                .given(place)
                .ok_or_else(|| format!("the argument `{name}` is missing"))?;
            let supply = self
                .supply(given, parameter)
                .map_err(|why| format!("the argument `{name}`: {why}"))?;
            arguments.push(Argument { name, supply });
        }
        for given in self
            .recipe
            .arguments
            .iter()
            .filter(|given| self.place(&given.name).is_none())
        {
            if let Some(type_name) = self.variable(&given.name) {
                let (name, buffer) = (given.name.clone(), self.input(given, type_name));
                let buffer = buffer.map_err(|why| format!("the variable `{name}`: {why}"))?;
                arguments.push(Argument {
                    name,
                    supply: Supply::Variable(buffer),
                });
            }
        }
        Ok(arguments)
    }

    /// What each buffer should hold afterwards: that of `--expect`, else what the reference left in
    /// it. `reference` has the buffers that the reference changed.
    pub fn expectations(
        &self,
        arguments: &[Argument],
        reference: Option<&[(String, Buffer)]>,
    ) -> Result<Vec<Expectation>, String> {
        let (recipe, mut expectations) = (self.recipe, Vec::new());
        for (place, Argument { name, supply }) in arguments.iter().enumerate() {
            let Supply::Buffer {
                buffer: own,
                is_read_only: false,
            } = supply
            else {
                continue;
            };
            let is_this = |other: &str| self.place(other) == Some(place);
            let rule = recipe.checked.iter().find(|(other, _)| is_this(other));
            let is_summed = rule.is_some_and(|&(_, is_summed)| is_summed);
            let right = match (
                recipe.expected.iter().find(|given| is_this(&given.name)),
                reference,
            ) {
                (Some(given), _) => {
                    let right = self.buffer(given, &self.signature.parameters[place].type_name);
                    let mut right = right.map_err(|why| format!("--expect {name}: {why}"))?;
                    if matches!(right.fill, Fill::Constant(_)) && !is_summed {
                        right.count = own.count;
                    }
                    if right.count != own.count && !is_summed {
                        let (found, wanted) = (right.count, own.count);
                        return Err(format!(
                            "--expect {name}: it has {found} numbers, and the buffer {wanted}"
                        ));
                    }
                    Some(right)
                }
                (None, Some(changed)) if rule.is_some() || recipe.checked.is_empty() => changed
                    .iter()
                    .find(|(other, _)| other == name)
                    .map(|(_, right)| right.clone()),
                _ => continue,
            };
            let wanted = right.map_or(
                Wanted::Unchanged,
                if is_summed {
                    Wanted::Sum
                } else {
                    Wanted::Elements
                },
            );
            expectations.push(Expectation {
                name: name.clone(),
                wanted,
            });
        }
        Ok(expectations)
    }

    fn supply(&self, given: &Given, parameter: &Parameter) -> Result<Supply, String> {
        let type_name = &parameter.type_name;
        let is_local = matches!(given.source, Source::Made(Maker::Local, _));
        Ok(match (parameter.passing, &given.source) {
            (Passing::Value, _)
                if ["image", "sampler_t", "queue_t"]
                    .iter()
                    .any(|it| type_name.starts_with(it)) =>
            {
                return Err(format!("a sweep cannot make a value of type `{type_name}`"));
            }
            (Passing::Value, Source::Scalar(formula)) => Supply::Value(self.scalar(
                formula,
                self.element(given.type_name.as_ref().unwrap_or(type_name))?,
            )?),
            (Passing::Value, Source::File(_)) => {
                Supply::Value(self.input(given, type_name)?.as_value()?)
            }
            (Passing::Value, _) => {
                return Err(format!("it is one `{type_name}`, and takes a number"));
            }
            (Passing::Local, _) if is_local => {
                Supply::Local(self.buffer(given, type_name)?.bytes())
            }
            (Passing::Local, _) => {
                return Err("it is in local memory, and takes local(COUNT)".into());
            }
            _ if is_local => {
                return Err("it is in global memory, and local(COUNT) is for __local".into());
            }
            (passing, _) => Supply::Buffer {
                buffer: self.input(given, type_name)?,
                is_read_only: passing == Passing::ReadOnlyBuffer,
            },
        })
    }

    /// A vector takes a list, or one number for all its lanes.
    fn scalar(
        &self,
        formula: &Expression,
        Element { number, lanes }: Element,
    ) -> Result<Vec<u8>, String> {
        let value = if number.is_integer() {
            formula.value(self.names)
        } else {
            formula.exact_value(self.names)
        };
        let values = value?.into_items();
        if ![1, lanes].contains(&values.len()) && (lanes, values.len()) != (4, 3) {
            return Err(format!(
                "it takes {lanes} of {number}, and `{}` has {}",
                formula.text(),
                values.len()
            ));
        }
        let mut bytes = Vec::new();
        for value in values.iter().cycle().take(lanes) {
            match value.whole().filter(|&whole| number.holds(whole)) {
                _ if !number.is_integer() => number.append(value.real()?, &mut bytes),
                Some(whole) => number.append_integer(whole, &mut bytes),
                None => return Err(format!("{value} does not fit its type, {number}")),
            }
        }
        Ok(bytes)
    }

    /// A buffer that the kernel reads, which must therefore have the kernel's type.
    fn input(&self, given: &Given, type_name: &String) -> Result<Buffer, String> {
        let buffer = self.buffer(given, type_name)?;
        match self.element(given.type_name.as_ref().unwrap_or(type_name)) {
            _ if buffer.count == 0 => Err("its file has no numbers".into()),
            Ok(Element { number, .. }) if number != buffer.number => Err(format!(
                "the kernel takes {number}, and the file has {}; convert it with NumPy's astype",
                buffer.number
            )),
            _ => Ok(buffer),
        }
    }

    fn buffer(&self, given: &Given, type_name: &String) -> Result<Buffer, String> {
        let element = self.element(given.type_name.as_ref().unwrap_or(type_name));
        given.buffer(element, self.names, hash(&(self.recipe.seed, &given.name)))
    }

    fn element(&self, type_name: &str) -> Result<Element, String> {
        let mut element = self.declarations.element(type_name).ok_or_else(|| {
            format!("the type `{type_name}` is no plain number; say what it holds, as in `random(n) as float`, or give a .npy file")
        })?;
        // OpenCL gives a vector of three the room of four.
        element.lanes += usize::from(element.lanes == 3 && self.language != Language::Cuda);
        Ok(element)
    }

    /// The index of the parameter with this name, or this number from 1.
    fn place(&self, name: &str) -> Option<usize> {
        let mut parameters = self.signature.parameters.iter().zip(1usize..);
        parameters
            .position(|(parameter, number)| parameter.name == name || name.parse() == Ok(number))
    }

    /// A name goes over a number, so that a flag can replace an argument of a T1 file.
    fn given(&self, place: usize) -> Option<&Given> {
        let givens = self
            .recipe
            .arguments
            .iter()
            .filter(|given| self.place(&given.name) == Some(place));
        givens.min_by_key(|given| given.name.parse::<usize>().is_ok())
    }

    /// The type of a CUDA module's variable of this name.
    fn variable(&self, name: &str) -> Option<&String> {
        let mut variables = self.declarations.variables.iter();
        variables
            .find(|(own, _)| own == name)
            .map(|(_, type_name)| type_name)
    }

    fn no_such_parameter(&self, name: &str) -> String {
        let names: Vec<&str> = self
            .signature
            .parameters
            .iter()
            .map(|it| it.name.as_str())
            .collect();
        format!(
            "`{}` has no parameter `{name}`; the nearest is `{}`, of {}",
            self.kernel,
            nearest(name, names.iter().copied()),
            names.join(", ")
        )
    }
}
