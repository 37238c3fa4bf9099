//! A kernel template with its arguments, such as `gemm<64, float>`.

use super::declarations::Declarations;
use super::heads::Head;
use crate::analysis::sweep::expression::{Expression, Value, split_at_commas};
use crate::measure::kernels::Element;

pub(crate) struct Instance {
    /// It may have a namespace.
    name: String,
    /// The names of the template's parameters, each with its argument.
    pub arguments: Vec<(String, String)>,
}

impl Instance {
    /// The name in `space::gemm<64>` that the definition has.
    pub fn plain_name(name: &str) -> &str {
        let qualified = name.split('<').next().unwrap_or(name);
        qualified.rsplit("::").next().unwrap_or(qualified).trim()
    }

    /// `written` is the user's name for the kernel. A parameter that it gives no argument takes the
    /// swept value of its own name, else its default, else a constant of its name.
    pub fn new(
        written: &str,
        head: &Head,
        declarations: &Declarations,
        swept: &[(String, String)],
    ) -> Result<Instance, String> {
        let (name, written) = split(written);
        let mut arguments: Vec<(String, String)> = Vec::new();
        for (index, (parameter, default)) in head.template_parameters.iter().enumerate() {
            let is_swept = swept.iter().any(|(name, _)| name == parameter);
            let fallback = default.as_deref().filter(|_| !is_swept);
            let own_name = declarations
                .text_of(parameter)
                .is_ok()
                .then_some(parameter.as_str());
            let text = written.get(index).copied().or(fallback).or(own_name).ok_or_else(|| {
                format!("the template `{name}` needs a value for `{parameter}`; give it as -D {parameter}=VALUE")
            })?;
            let earlier =
                |name: &str| Some(Value::of_text(&arguments.iter().find(|it| it.0 == name)?.1));
            let names = |name: &str| {
                declarations
                    .value_of(name, &earlier)
                    .map_err(|it| it.reason(name))
            };
            let value = Expression::parse(text).and_then(|expression| expression.value(&names));
            let as_written = || declarations.text_of(text).unwrap_or(text).to_owned();
            let argument = value.map_or_else(|_| as_written(), |value| value.to_string());
            arguments.push((parameter.clone(), argument));
        }
        Ok(Instance {
            name: name.to_owned(),
            arguments,
        })
    }

    pub fn plain(&self) -> &str {
        Instance::plain_name(&self.name)
    }

    /// A line that makes the compiler build it. Unlike an explicit instantiation, it needs no
    /// parameter list, and may repeat one that the file has.
    pub fn line(&self, number: usize) -> String {
        let arguments: Vec<&str> = self
            .arguments
            .iter()
            .map(|(_, value)| value.as_str())
            .collect();
        let (name, arguments) = (&self.name, arguments.join(", "));
        format!("\nvoid *kernel_lens_instance_{number} = (void *){name}<{arguments} >;\n")
    }

    /// Whether a demangled name is this instance. Its arguments may be spelled in another way.
    pub fn is_named(&self, demangled: &str, declarations: &Declarations) -> bool {
        let (name, theirs) = split(demangled);
        let agrees = |(theirs, (_, ours)): (&&str, &(String, String))| {
            let uncast = theirs.rsplit(')').next().unwrap_or(theirs);
            match (Value::of_text(ours), declarations.element(ours)) {
                (_, Some(element)) => Element::named(theirs) == Some(element),
                // The value of an enum's member is not known here.
                (Value::Text(_), _) => theirs.starts_with('(') || theirs.ends_with(ours.as_str()),
                (number, _) => number == Value::of_text(uncast),
            }
        };
        Instance::plain_name(name) == self.plain() && theirs.iter().zip(&self.arguments).all(agrees)
    }
}

fn split(name: &str) -> (&str, Vec<&str>) {
    let Some((name, rest)) = name.split_once('<') else {
        return (name.trim(), Vec::new());
    };
    let mut arguments = split_at_commas(rest.trim_end().strip_suffix('>').unwrap_or(rest), true);
    arguments.retain(|argument| !argument.is_empty());
    (name.trim(), arguments)
}
