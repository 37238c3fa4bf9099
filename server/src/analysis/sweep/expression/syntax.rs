//! An expression as a tree.

use super::value::Value;

/// Operators are kept as they are spelled in C, or else in Python.
#[derive(Clone, Debug)]
pub(super) enum Node {
    Literal(Value),
    Name(String),
    List(Vec<Node>),
    Call(String, Vec<Node>),
    Prefix(&'static str, Box<Node>),
    /// Indexing is the operator `[`.
    Infix(&'static str, Box<[Node; 2]>),
    /// A condition, the value if it holds, and the value if not.
    Choice(Box<[Node; 3]>),
    /// `[item for variable in list if filter]`, with the item, the list and the filter in this order.
    Comprehension(String, Box<[Node; 3]>),
}

impl Node {
    pub fn add_names<'a>(&'a self, names: &mut Vec<&'a str>) {
        let parts: &[Node] = match self {
            Node::Literal(_) => &[],
            Node::Name(name) => return names.extend(name.rsplit(' ').next()),
            Node::List(parts) | Node::Call(_, parts) => parts,
            Node::Prefix(_, part) => std::slice::from_ref(part),
            Node::Infix(_, parts) => &parts[..],
            Node::Choice(parts) | Node::Comprehension(_, parts) => &parts[..],
        };
        let before = names.len();
        parts.iter().for_each(|part| part.add_names(names));
        if let Node::Comprehension(variable, _) = self {
            let inner = names.split_off(before);
            names.extend(inner.into_iter().filter(|name| name != variable));
        }
    }
}
