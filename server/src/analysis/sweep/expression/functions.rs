//! The functions that an expression may call.

use std::cmp::Ordering;

use super::value::Value;

pub(super) const TOO_LARGE: &str = "a number is too large";
const MOST_ITEMS: i128 = 50_000;
const NAMES: &str =
    "abs cdiv ceil exact float floor int len list log2 max min pow range round round_up sqrt";

/// Inside these, `/` keeps the fraction. Else `ceil(n/64)` would have nothing left to round up.
pub(super) fn keeps_fractions(name: &str) -> bool {
    matches!(name, "ceil" | "floor" | "round" | "exact")
}

pub(super) fn call(name: &str, arguments: Vec<Value>) -> Result<Value, String> {
    let rounded = |real: f64| Value::Real(real).whole().map(Value::Whole).ok_or(TOO_LARGE);
    Ok(match (name, &arguments[..]) {
        ("exact", [value]) | ("list", [value @ Value::List(_)]) => value.clone(),
        ("ceil" | "floor" | "round" | "int", [whole @ Value::Whole(_)]) => whole.clone(),
        ("ceil", [value]) => rounded(value.real()?.ceil())?,
        ("floor", [value]) => rounded(value.real()?.floor())?,
        ("round", [value]) => rounded(value.real()?.round())?,
        ("int", [value]) => rounded(value.real()?.trunc())?,
        ("float", [value]) => Value::Real(value.real()?),
        ("abs", [Value::Whole(whole)]) => Value::Whole(whole.saturating_abs()),
        ("abs", [value]) => Value::Real(value.real()?.abs()),
        ("sqrt", [value]) => Value::Real(value.real()?.sqrt()),
        ("log2", [value]) => Value::Real(value.real()?.log2()),
        ("pow", [base, power]) => Value::Real(base.real()?.powf(power.real()?)),
        ("len", [Value::List(items)]) => Value::Whole(items.len() as i128),
        ("cdiv" | "round_up", &[Value::Whole(count @ 0..), Value::Whole(step @ 1..)]) => {
            let steps = (count as u128).div_ceil(step as u128) as i128;
            Value::Whole(if name == "cdiv" {
                steps
            } else {
                steps.checked_mul(step).ok_or(TOO_LARGE)?
            })
        }
        ("min" | "max", [_, ..]) => {
            let better = if name == "min" {
                Ordering::Less
            } else {
                Ordering::Greater
            };
            let mut items = arguments.into_iter().flat_map(Value::into_items);
            let first = items
                .next()
                .ok_or_else(|| format!("`{name}` needs a value"))?;
            items.try_fold(first, |best, item| {
                Ok::<_, String>(if order(&item, &best)? == better {
                    item
                } else {
                    best
                })
            })?
        }
        ("range", &[Value::Whole(end)]) => range(0, end, 1)?,
        ("range", &[Value::Whole(start), Value::Whole(end)]) => range(start, end, 1)?,
        ("range", &[Value::Whole(start), Value::Whole(end), Value::Whole(step)]) if step != 0 => {
            range(start, end, step)?
        }
        _ if NAMES.split(' ').any(|known| known == name) => {
            return Err(format!("`{name}` cannot take {}", Value::List(arguments)));
        }
        _ => {
            return Err(format!(
                "there is no function `{name}`; there are {}",
                NAMES.replace(' ', ", ")
            ));
        }
    })
}

pub(super) fn order(left: &Value, right: &Value) -> Result<Ordering, String> {
    match (left, right) {
        (Value::Whole(left), Value::Whole(right)) => Ok(left.cmp(right)),
        _ => {
            (left.real()?.partial_cmp(&right.real()?)).ok_or_else(|| "a value is no number".into())
        }
    }
}

fn range(start: i128, end: i128, step: i128) -> Result<Value, String> {
    if end
        .saturating_sub(start)
        .checked_div(step)
        .is_none_or(|count| count > MOST_ITEMS)
    {
        return Err("a range has too many values".into());
    }
    let values = std::iter::successors(Some(start), |value| value.checked_add(step));
    let is_inside = |value: &i128| if step > 0 { *value < end } else { *value > end };
    Ok(Value::List(
        values.take_while(is_inside).map(Value::Whole).collect(),
    ))
}
