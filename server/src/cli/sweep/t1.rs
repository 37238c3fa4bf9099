//! T1, the input of Kernel Tuner and KTT, as a saved sweep. Its strings of Python go to our own
//! arithmetic, and are never run.

use std::path::Path;

use anyhow::{Context, Error, Result, bail, ensure};
use serde_json::Value as Json;

use super::saved::Saved;
use crate::analysis::sweep::{Description, Expression, Value};

const SIDES: [&str; 3] = ["X", "Y", "Z"];

struct Reader<'a> {
    kernel: &'a Json,
    folder: &'a Path,
    /// Each parameter with the list of its values.
    parameters: Vec<(String, Value)>,
    problem_size: Vec<String>,
}

/// Gives warnings too, of what the file asks for and a sweep does not do.
pub(in crate::cli) fn parse(text: &str, path: &Path) -> Result<(Saved, Vec<String>)> {
    let file: Json = serde_json::from_str(text)?;
    let (space, kernel) = (&file["ConfigurationSpace"], &file["KernelSpecification"]);
    ensure!(
        space.is_object() && kernel.is_object(),
        "a T1 file needs `ConfigurationSpace` and `KernelSpecification`; to join results, use --merge"
    );
    let language = string(kernel, "Language")?;
    ensure!(
        ["OpenCL", "CUDA"].contains(&language),
        "its language is {language}, and only OpenCL and CUDA can be swept"
    );
    let reader = Reader {
        kernel,
        folder: path.parent().unwrap_or(path),
        parameters: items(&space["TuningParameters"])
            .map(parameter)
            .collect::<Result<_>>()?,
        problem_size: items(&kernel["ProblemSize"]).filter_map(formula).collect(),
    };
    let mut description = Description {
        kernel: Some(string(kernel, "KernelName")?.into()),
        ..Description::default()
    };
    for (name, values) in &reader.parameters {
        let values: Vec<String> = values
            .clone()
            .into_items()
            .iter()
            .map(Value::to_string)
            .collect();
        ensure!(
            values.iter().all(|value| !value.contains(',')),
            "a value of `{name}` has a comma"
        );
        description
            .defines
            .push(format!("{name}={}", values.join(",")));
        // Such files fix the problem with parameters of one value, which the reference needs too.
        description
            .problem_macros
            .extend((values.len() == 1).then(|| name.clone()));
    }
    for condition in items(&space["Conditions"]) {
        description
            .conditions
            .push(reader.translated(string(condition, "Expression")?));
    }
    reader.add_sizes(&mut description, language)?;
    reader.add_arguments(&mut description, language)?;
    let mut warnings = Vec::new();
    for budget in items(&file["Budget"]) {
        match (string(budget, "Type")?, budget["BudgetValue"].as_f64()) {
            ("ConfigurationCount", Some(count)) => {
                description.tries = (count as usize).try_into().ok()
            }
            (kind, _) => warnings.push(format!(
                "the budget `{kind}` is not used; --tries N limits a search"
            )),
        }
    }
    let mut saved = Saved::of_file(&reader.existing(string(kernel, "KernelFile")?));
    saved.description = description;
    let options: Vec<&str> = items(&kernel["CompilerOptions"])
        .filter_map(Json::as_str)
        .collect();
    // Kernels that are written for Kernel Tuner test this macro before they give their defaults.
    saved.options = vec![[&["-Dkernel_tuner=1"], &options[..]].concat().join(" ")];
    Ok((saved, warnings))
}

impl Reader<'_> {
    /// Kernel Tuner divides `ProblemSize`, and passes over `GlobalSize`, which its files often have wrong.
    fn add_sizes(&self, description: &mut Description, language: &str) -> Result<()> {
        let sizes = |key: &str| -> Vec<String> {
            let sides = SIDES
                .iter()
                .map_while(|side| formula(&self.kernel[key][side]));
            sides.map(|side| self.translated(&side)).collect()
        };
        let (global, local) = (sizes("GlobalSize"), sizes("LocalSize"));
        description.local = Some(local.join(",")).filter(|sizes| !sizes.is_empty());
        let divisors = SIDES.map(|side| {
            Vec::from_iter(items(&self.kernel[format!("GridDiv{side}")]).filter_map(formula))
        });
        if global.is_empty()
            || !self.problem_size.is_empty() && divisors.iter().any(|it| !it.is_empty())
        {
            ensure!(
                !self.problem_size.is_empty(),
                "it needs `GlobalSize` or `ProblemSize`"
            );
            let groups = self.problem_size.iter().zip(&divisors).enumerate().map(
                |(side, (size, divisors))| {
                    let own = (!divisors.is_empty()).then(|| divisors.join(")*("));
                    format!(
                        "ceil(({size})/(({})))",
                        own.or(local.get(side).cloned()).unwrap_or("1".into())
                    )
                },
            );
            // A third size with nothing to divide it is the depth of a product, and no dimension.
            let dimensions = divisors
                .iter()
                .rposition(|it| !it.is_empty())
                .map_or(3, |last| (last + 1).max(2));
            description.grid = Some(groups.take(dimensions).collect::<Vec<_>>().join(","));
        } else if self.kernel["GlobalSizeType"].as_str().unwrap_or(language) == "OpenCL" {
            description.global = Some(global.join(","));
        } else {
            description.grid = Some(global.join(","));
        }
        description.shared = formula(&self.kernel["SharedMemory"]).filter(|bytes| bytes != "0");
        Ok(())
    }

    /// Arguments go by their places, as their names need not be the kernel's.
    fn add_arguments(&self, description: &mut Description, language: &str) -> Result<()> {
        let mut place = 0;
        for argument in items(&self.kernel["Arguments"]) {
            let (name, kind) = (
                argument["Name"].as_str().unwrap_or_default(),
                string(argument, "MemoryType")?,
            );
            let value = match kind {
                "Scalar" => formula(&argument["FillValue"]).context("it needs `FillValue`"),
                _ => self.buffer(argument, argument, kind == "Local"),
            };
            let value = value.with_context(|| format!("in the argument `{name}`"))?;
            if kind != "Symbol" {
                place += 1;
                description.arguments.push(format!("{place}={value}"));
            }
            if kind == "Symbol" || language == "CUDA" && argument["MemType"] == "Constant" {
                description.arguments.push(format!("{name}={value}"));
            }
            for reference in
                items(&self.kernel["ReferenceArguments"]).filter(|it| it["TargetName"] == name)
            {
                let right = self
                    .buffer(reference, argument, false)
                    .with_context(|| format!("in the reference for `{name}`"))?;
                description.expected.push(format!("{place}={right}"));
                let threshold = reference["ValidationThreshold"].as_f64();
                if reference["ValidationMethod"] == "SideBySideRelativeComparison" {
                    description.tolerance = threshold;
                } else if threshold.is_some() {
                    (description.tolerance, description.absolute_tolerance) =
                        (Some(0.0), threshold);
                }
            }
        }
        Ok(())
    }

    /// `filled` says how the buffer is filled, and `argument` gives its type and its size.
    fn buffer(&self, filled: &Json, argument: &Json, is_local: bool) -> Result<String> {
        let count = || {
            formula(&argument["Size"])
                .map(|size| self.size(&size))
                .context("it needs `Size`")
        };
        let value = match filled["FillType"].as_str().unwrap_or("Constant") {
            _ if is_local => format!("local({})", count()?),
            "Constant" => format!(
                "fill({}, {})",
                count()?,
                formula(&filled["FillValue"]).unwrap_or("0".into())
            ),
            "Random" => format!("random({})", count()?),
            "BinaryRaw" => format!(
                "file({})",
                self.existing(string(filled, "DataSource")?).display()
            ),
            other => {
                bail!("the fill type `{other}` is not read, as no script is run; use `BinaryRaw`")
            }
        };
        let type_name = match string(argument, "Type")? {
            "custom" => return Ok(value),
            integer if integer.contains("int") => format!("{integer}_t").replace("int_t", "int"),
            other => other.to_owned(),
        };
        Ok(format!("{value} as {type_name}"))
    }

    /// In a size, Kernel Tuner takes a parameter's name for the list of its values: `max(width)`.
    fn size(&self, text: &str) -> String {
        let lists = |name: &str| {
            self.parameters
                .iter()
                .find(|it| it.0 == name)
                .map(|it| it.1.clone())
                .ok_or_else(String::new)
        };
        let translated = self.translated(text);
        match Expression::parse(&translated).and_then(|size| size.count(&lists, 1)) {
            Ok(count) => count.to_string(),
            Err(_) => translated,
        }
    }

    fn translated(&self, python: &str) -> String {
        let text = python.replace(
            "ProblemSize",
            &format!("[{}]", self.problem_size.join(", ")),
        );
        if text.contains(['/', '%']) {
            format!("exact({text})")
        } else {
            text
        }
    }

    /// Kernel Tuner looks beside the file, and in the folder above.
    fn existing(&self, name: &str) -> std::path::PathBuf {
        let (beside, above) = (self.folder.join(name), self.folder.join("..").join(name));
        if !beside.exists() && above.exists() {
            above
        } else {
            beside
        }
    }
}

fn parameter(parameter: &Json) -> Result<(String, Value)> {
    let name = string(parameter, "Name")?;
    let text = formula(&parameter["Values"]).with_context(|| format!("`{name}` needs `Values`"))?;
    let no_names = |name: &str| Err(format!("`{name}` has no value"));
    let values = Expression::parse(&text).and_then(|values| values.exact_value(&no_names));
    let values = values
        .map_err(Error::msg)
        .with_context(|| format!("in the values of `{name}`"))?;
    Ok((name.to_owned(), Value::List(values.into_items())))
}

/// A number, a list or a string of Python, as text.
fn formula(value: &Json) -> Option<String> {
    (!value.is_null()).then(|| {
        value
            .as_str()
            .map_or_else(|| value.to_string(), str::to_owned)
    })
}

fn items(value: &Json) -> impl Iterator<Item = &Json> {
    value
        .as_array()
        .map_or(std::slice::from_ref(value), Vec::as_slice)
        .iter()
        .filter(|it| !it.is_null())
}

fn string<'a>(object: &'a Json, key: &str) -> Result<&'a str> {
    object[key]
        .as_str()
        .with_context(|| format!("`{key}` is missing, or is no string"))
}
