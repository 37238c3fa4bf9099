//! A launch's description, parsed. It is still in terms of macros and arguments.

use std::time::Duration;

use super::source::{Given, Source};
use crate::analysis::sweep::description::Description;
use crate::analysis::sweep::expression::{Expression, Value, split_at_commas};
use crate::analysis::sweep::range::Axis;
use crate::analysis::sweep::space::Role;
use crate::measure::kernels::Tolerance;
use crate::toolchain::Stamp;

const DEFAULT_TIMEOUT_SECONDS: f64 = 10.0;
/// A range in `--local` sweeps the name of its dimension.
const LOCAL_NAMES: [&str; 3] = ["local_x", "local_y", "local_z"];

#[derive(Default)]
pub(crate) struct LaunchRecipe {
    /// The scalar arguments that are plain numbers or ranges, and the ranges of `--local`.
    pub axes: Vec<(Role, Axis)>,
    pub(super) arguments: Vec<Given>,
    pub(super) expected: Vec<Given>,
    /// The buffers to compare, each with whether only its sum counts. It is empty for all.
    pub(super) checked: Vec<(String, bool)>,
    /// These count work-groups if `is_grid`, else work-items.
    pub(super) extents: Vec<Expression>,
    pub(super) is_grid: bool,
    pub(super) local: Vec<Expression>,
    pub(super) shared: Option<Expression>,
    pub(super) seed: u64,
    conditions: Vec<Expression>,
    pub flops: Option<Expression>,
    pub bytes: Option<Expression>,
    pub tolerance: Tolerance,
    pub timeout: Duration,
}

impl LaunchRecipe {
    pub fn parse(description: &Description) -> Result<LaunchRecipe, String> {
        let one = |flag: &str, text: &Option<String>| {
            let parsed = text.as_deref().map(Expression::parse).transpose();
            parsed.map_err(|reason| format!("{flag}: {reason}"))
        };
        let check = |text: &String| match text
            .strip_prefix("sum(")
            .and_then(|it| it.strip_suffix(')'))
        {
            Some(name) => (name.trim().to_owned(), true),
            None => (text.clone(), false),
        };
        let seconds = description.timeout.unwrap_or(DEFAULT_TIMEOUT_SECONDS);
        let timeout = Duration::try_from_secs_f64(seconds)
            .ok()
            .filter(|it| it.as_millis() > 0);
        let tolerances = [description.tolerance, description.absolute_tolerance];
        if tolerances
            .into_iter()
            .flatten()
            .any(|it| !it.is_finite() || it < 0.0)
        {
            return Err("a tolerance must be a number from 0 up".into());
        }
        let mut recipe = LaunchRecipe {
            checked: description.checked.iter().map(check).collect(),
            is_grid: description.grid.is_some(),
            shared: one("--shared", &description.shared)?,
            seed: description.seed.unwrap_or(0).into(),
            conditions: description
                .conditions
                .iter()
                .flat_map(|it| Expression::parse(it))
                .collect(),
            flops: one("--flops", &description.flops)?,
            bytes: one("--bytes", &description.bytes)?,
            tolerance: Tolerance {
                relative: tolerances[0],
                absolute: tolerances[1].unwrap_or(0.0),
            },
            timeout: timeout.ok_or("--timeout must be a number of seconds above 0")?,
            ..LaunchRecipe::default()
        };
        for entry in &description.arguments {
            recipe
                .add_argument(entry)
                .map_err(|reason| format!("--arg {entry}: {reason}"))?;
        }
        for entry in &description.expected {
            let given = name_and_value(entry).and_then(|(name, value)| Given::parse(name, value));
            recipe
                .expected
                .push(given.map_err(|reason| format!("--expect {entry}: {reason}"))?);
        }
        for text in dimensions(description.grid.as_ref().or(description.global.as_ref()))? {
            recipe.extents.push(Expression::parse(text)?);
        }
        for (mut text, name) in dimensions(description.local.as_ref())?
            .into_iter()
            .zip(LOCAL_NAMES)
        {
            if text.contains(':') && !text.contains('?') {
                recipe
                    .axes
                    .push((Role::Macro, Axis::parse(&format!("{name}={text}"))?));
                text = name;
            }
            recipe.local.push(Expression::parse(text)?);
        }
        Ok(recipe)
    }

    /// The arithmetic that gives a scalar argument its value.
    pub fn formula(&self, name: &str) -> Option<&Expression> {
        match &self
            .arguments
            .iter()
            .find(|given| given.name == name)?
            .source
        {
            Source::Scalar(formula) => Some(formula),
            _ => None,
        }
    }

    /// Whether the name bears on the launch.
    pub fn mentions(&self, name: &str) -> bool {
        let givens = || self.arguments.iter().chain(&self.expected);
        let others = givens()
            .filter(|given| given.name != name)
            .flat_map(Given::expressions);
        let mut all = others
            .chain(&self.extents)
            .chain(&self.local)
            .chain(&self.shared);
        all.any(|expression| expression.names().contains(&name))
            || givens().any(|given| given.type_name.as_deref() == Some(name))
    }

    /// Whether anything reads a scalar argument, apart from the kernel.
    pub(super) fn needs(&self, name: &str) -> bool {
        let mut others = self.conditions.iter().chain(&self.flops).chain(&self.bytes);
        self.mentions(name) || others.any(|expression| expression.names().contains(&name))
    }

    pub fn has_expected_results(&self) -> bool {
        !self.expected.is_empty()
    }

    /// They change when a data file does.
    pub fn stamps(&self) -> Vec<Option<Stamp>> {
        let stamp = |given: &Given| match &given.source {
            Source::File(path) => Stamp::of(path),
            _ => None,
        };
        self.arguments
            .iter()
            .chain(&self.expected)
            .map(stamp)
            .collect()
    }

    fn add_argument(&mut self, entry: &str) -> Result<(), String> {
        let (name, value) = name_and_value(entry)?;
        if self.arguments.iter().any(|given| given.name == name) {
            return Err(format!(
                "`{name}` is given twice; for several values, put commas between them"
            ));
        }
        let are_numbers = |axis: &Axis| axis.values.iter().all(|it| Value::of_number(it).is_some());
        let is_name = !name.starts_with(|first: char| first.is_ascii_digit());
        self.arguments.push(match Axis::parse(entry) {
            Ok(axis) if is_name && are_numbers(&axis) => {
                self.axes.push((Role::Argument, axis));
                Given::parse(name, name)?
            }
            Err(reason) if value.contains(':') => Given::parse(name, value).map_err(|_| reason)?,
            _ => Given::parse(name, value)?,
        });
        Ok(())
    }
}

fn name_and_value(entry: &str) -> Result<(&str, &str), String> {
    let (name, value) = entry.split_once('=').ok_or("write it as NAME=VALUE")?;
    Ok((name.trim(), value.trim()))
}

fn dimensions(sizes: Option<&String>) -> Result<Vec<&str>, String> {
    let parts = sizes.map_or(Vec::new(), |sizes| split_at_commas(sizes, false));
    match parts.len() {
        0..=3 => Ok(parts),
        count => Err(format!(
            "`{}` has {count} dimensions, and a launch has at most 3",
            parts.join(",")
        )),
    }
}
