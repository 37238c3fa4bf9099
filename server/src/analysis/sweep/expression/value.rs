//! What an expression comes to.

use std::fmt;

/// A truth is the number 1 or 0.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Value {
    Whole(i128),
    Real(f64),
    /// Such as `float`, for a macro that names a type.
    Text(String),
    List(Vec<Value>),
}

impl Value {
    /// A number as C writes it, with any sign and suffix.
    pub fn of_number(text: &str) -> Option<Value> {
        let (sign, body) = text.strip_prefix('-').map_or((1, text), |body| (-1, body));
        if !body.starts_with(|first: char| first.is_ascii_digit() || first == '.') {
            return None;
        }
        let digits = body.trim_end_matches(['u', 'U', 'l', 'L']);
        let whole = match digits.strip_prefix("0x").or(digits.strip_prefix("0X")) {
            Some(hexadecimal) => u64::from_str_radix(hexadecimal, 16).ok(),
            None if digits.starts_with('0') => u64::from_str_radix(digits, 8).ok(),
            None => digits.parse().ok(),
        };
        let real = || {
            text.trim_end_matches(['f', 'F', 'h'])
                .parse()
                .ok()
                .map(Value::Real)
        };
        whole
            .map(|whole| Value::Whole(sign * i128::from(whole)))
            .or_else(real)
    }

    /// A swept value, which is a number where it looks like one.
    pub fn of_text(text: &str) -> Value {
        match text {
            "true" | "false" => (text == "true").into(),
            _ => Value::of_number(text).unwrap_or_else(|| Value::Text(text.to_owned())),
        }
    }

    /// `1e6` is whole too.
    pub fn whole(&self) -> Option<i128> {
        match *self {
            Value::Whole(whole) => Some(whole),
            Value::Real(real) if real.fract() == 0.0 && real.abs() < 1e30 => Some(real as i128),
            _ => None,
        }
    }

    pub fn real(&self) -> Result<f64, String> {
        match *self {
            Value::Whole(whole) => Ok(whole as f64),
            Value::Real(real) => Ok(real),
            _ => Err(format!("`{self}` is no number")),
        }
    }

    pub fn is_true(&self) -> bool {
        match self {
            Value::Text(text) => !text.is_empty(),
            Value::List(items) => !items.is_empty(),
            number => number.real() != Ok(0.0),
        }
    }

    /// A list's items, and any other value alone.
    pub fn into_items(self) -> Vec<Value> {
        match self {
            Value::List(items) => items,
            one => vec![one],
        }
    }
}

impl From<bool> for Value {
    fn from(truth: bool) -> Value {
        Value::Whole(truth.into())
    }
}

impl fmt::Display for Value {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Value::Whole(whole) => write!(out, "{whole}"),
            Value::Real(real) => write!(out, "{real:?}"),
            Value::Text(text) => out.write_str(text),
            Value::List(items) => {
                let items: Vec<String> = items.iter().map(Value::to_string).collect();
                write!(out, "[{}]", items.join(", "))
            }
        }
    }
}
