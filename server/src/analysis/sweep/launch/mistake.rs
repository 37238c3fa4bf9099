//! What keeps a timed sweep from starting, and a description to start from.

use std::fmt;

use crate::gpu::{Parameter, Passing};
use crate::measure::kernels::Element;

#[derive(Debug)]
pub(crate) enum Mistake {
    /// The description lacks these arguments and sizes. `flags` would supply them.
    Incomplete {
        kernel: String,
        missing: Vec<String>,
        flags: Vec<String>,
    },
    Other(String),
}

/// A guess at a launch: a square problem for a kernel with square work-groups, else a line.
pub(super) struct Starter {
    side: String,
    dimensions: usize,
}

impl Starter {
    pub fn new(size_parameter: Option<&Parameter>, dimensions: usize) -> Starter {
        Starter {
            side: size_parameter.map_or("1024".into(), |it| it.name.clone()),
            dimensions,
        }
    }

    pub fn global(&self) -> String {
        format!("--global {}", vec![&*self.side; self.dimensions].join(","))
    }

    pub fn local(&self) -> String {
        format!("--local {}", ["256", "16,16", "8,8,4"][self.dimensions - 1])
    }

    pub fn argument(&self, parameter: &Parameter, element: Option<Element>) -> String {
        let (name, count) = (
            &parameter.name,
            vec![&*self.side; self.dimensions].join("*"),
        );
        let cast = if element.is_some() { "" } else { " as float" };
        match parameter.passing {
            Passing::Value if element.is_some_and(|it| it.number.is_integer()) => {
                format!(
                    "--arg {name}={}",
                    if self.dimensions < 3 { 1024 } else { 128 }
                )
            }
            Passing::Value if element.is_some() => format!("--arg {name}=1.5"),
            Passing::Value => format!("--arg {name}={name}.npy"),
            Passing::Local => format!("--arg '{name}=local(256){cast}'"),
            Passing::ReadOnlyBuffer | Passing::Buffer => {
                format!("--arg '{name}=random({count}){cast}'")
            }
        }
    }
}

impl From<String> for Mistake {
    fn from(reason: String) -> Mistake {
        Mistake::Other(reason)
    }
}

impl fmt::Display for Mistake {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Mistake::Incomplete {
                kernel, missing, ..
            } => {
                write!(
                    out,
                    "to launch `{kernel}`, these are missing: {}",
                    missing.join(", ")
                )
            }
            Mistake::Other(reason) => out.write_str(reason),
        }
    }
}
