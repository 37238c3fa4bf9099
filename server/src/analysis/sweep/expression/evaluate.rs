//! Working an expression out.

use std::cmp::Ordering;

use super::functions::{self, TOO_LARGE};
use super::syntax::Node;
use super::value::Value;

/// It bounds the time and the memory of one evaluation.
const MOST_STEPS: usize = 200_000;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Division {
    Whole,
    Exact,
}

#[derive(Default)]
pub(super) struct Evaluation {
    steps: usize,
}

impl Evaluation {
    pub fn value(
        &mut self,
        node: &Node,
        names: &dyn Fn(&str) -> Result<Value, String>,
        division: Division,
    ) -> Result<Value, String> {
        let mut part = |node| self.value(node, names, division);
        let value = match node {
            Node::Literal(value) => value.clone(),
            Node::Name(name) => names(name)?,
            Node::List(items) => Value::List(items.iter().map(part).collect::<Result<_, _>>()?),
            Node::Call(name, arguments) => {
                let division = if functions::keeps_fractions(name) {
                    Division::Exact
                } else {
                    division
                };
                let arguments = arguments
                    .iter()
                    .map(|node| self.value(node, names, division));
                functions::call(name, arguments.collect::<Result<_, _>>()?)?
            }
            Node::Prefix("!", operand) => (!part(operand)?.is_true()).into(),
            Node::Prefix(sign, operand) => {
                operate(sign, Value::Whole(0), part(operand)?, division)?
            }
            Node::Infix("&&", sides) => {
                (part(&sides[0])?.is_true() && part(&sides[1])?.is_true()).into()
            }
            Node::Infix("||", sides) => {
                (part(&sides[0])?.is_true() || part(&sides[1])?.is_true()).into()
            }
            Node::Infix(operator, sides) => {
                operate(operator, part(&sides[0])?, part(&sides[1])?, division)?
            }
            Node::Choice(parts) => {
                let holds = part(&parts[0])?.is_true();
                part(&parts[if holds { 1 } else { 2 }])?
            }
            Node::Comprehension(variable, parts) => {
                let ([item, list, filter], mut items) = (&**parts, Vec::new());
                for each in part(list)?.into_items() {
                    let names = |name: &str| {
                        if name == variable {
                            Ok(each.clone())
                        } else {
                            names(name)
                        }
                    };
                    if self.value(filter, &names, division)?.is_true() {
                        items.push(self.value(item, &names, division)?);
                    }
                }
                Value::List(items)
            }
        };
        self.steps += weight(&value);
        (self.steps <= MOST_STEPS)
            .then_some(value)
            .ok_or_else(|| "there are too many values".into())
    }
}

fn weight(value: &Value) -> usize {
    match value {
        Value::List(items) => 1 + items.iter().map(weight).sum::<usize>(),
        _ => 1,
    }
}

fn operate(operator: &str, left: Value, right: Value, division: Division) -> Result<Value, String> {
    let order = || functions::order(&left, &right);
    let equals =
        |other: &Value| functions::order(&left, other) == Ok(Ordering::Equal) || left == *other;
    Ok(match (operator, &left, &right) {
        ("==" | "!=", ..) => (equals(&right) == (operator == "==")).into(),
        ("<", ..) => order()?.is_lt().into(),
        ("<=", ..) => order()?.is_le().into(),
        (">", ..) => order()?.is_gt().into(),
        (">=", ..) => order()?.is_ge().into(),
        ("in" | "not in", _, Value::List(items)) => {
            (items.iter().any(equals) == (operator == "in")).into()
        }
        ("+", Value::List(one), Value::List(other)) => Value::List([&one[..], other].concat()),
        ("[", Value::List(items), &Value::Whole(index)) => {
            let place = if index < 0 {
                index + items.len() as i128
            } else {
                index
            };
            let item = usize::try_from(place)
                .ok()
                .and_then(|place| items.get(place));
            item.ok_or_else(|| format!("{left} has no item {index}"))?
                .clone()
        }
        ("/" | "//" | "%", ..) if right.real()? == 0.0 => return Err("it divides by zero".into()),
        ("/", ..) if division == Division::Exact => Value::Real(left.real()? / right.real()?),
        ("**", _, &Value::Whole(power @ ..0)) => Value::Real(left.real()?.powf(power as f64)),
        (_, &Value::Whole(left), &Value::Whole(right)) => {
            Value::Whole(of_whole_numbers(operator, left, right, division).ok_or(TOO_LARGE)?)
        }
        _ => Value::Real(of_real_numbers(operator, left.real()?, right.real()?)?),
    })
}

fn of_whole_numbers(operator: &str, left: i128, right: i128, division: Division) -> Option<i128> {
    let rounded_down = || {
        let is_inexact_and_negative = left.checked_rem(right)? != 0 && (left < 0) != (right < 0);
        Some(left.checked_div(right)? - i128::from(is_inexact_and_negative))
    };
    match operator {
        "+" => left.checked_add(right),
        "-" => left.checked_sub(right),
        "*" => left.checked_mul(right),
        "/" => left.checked_div(right),
        "//" => rounded_down(),
        "%" if division == Division::Exact => left.checked_sub(rounded_down()?.checked_mul(right)?),
        "%" => left.checked_rem(right),
        "**" => left.checked_pow(right.try_into().ok()?),
        "<<" => left.checked_mul(2i128.checked_pow(right.try_into().ok()?)?),
        ">>" => left.checked_shr(right.try_into().ok()?),
        "&" => Some(left & right),
        "|" => Some(left | right),
        "^" => Some(left ^ right),
        _ => None,
    }
}

fn of_real_numbers(operator: &str, left: f64, right: f64) -> Result<f64, String> {
    let result = match operator {
        "+" => left + right,
        "-" => left - right,
        "*" => left * right,
        "/" => left / right,
        "//" => (left / right).floor(),
        "%" => left - (left / right).floor() * right,
        "**" => left.powf(right),
        _ => return Err(format!("`{operator}` cannot take {left:?} and {right:?}")),
    };
    result
        .is_finite()
        .then_some(result)
        .ok_or_else(|| TOO_LARGE.into())
}
