//! From text to a tree, by precedence climbing. Where C and Python rank operators differently,
//! Python's order holds, so `n & 1 == 0` means what it seems to.

use std::sync::LazyLock;

use regex::Regex;

use super::syntax::Node;
use super::value::Value;

/// It keeps both parsing and evaluating within the stack.
const MOST_DEPTH: usize = 120;

/// The weakest come first.
const INFIX_OPERATORS: &[&[&str]] = &[
    &["||"],
    &["&&"],
    &["==", "!=", "<", "<=", ">", ">=", "in", "not in"],
    &["|"],
    &["^"],
    &["&"],
    &["<<", ">>"],
    &["+", "-"],
    &["*", "/", "//", "%"],
    &["**"],
];
const COMPARISON: usize = 2;
const POWER: usize = 9;

struct Parser<'a> {
    /// The next one is last.
    tokens: Vec<&'a str>,
    depth: usize,
}

pub(super) fn parse(text: &str) -> Result<Node, String> {
    static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
        let number = r"0[xX][0-9A-Za-z]+|\.?[0-9](?:[eE][-+]|[0-9A-Za-z.])*";
        let others = r#"not\s+in\b|[A-Za-z_]\w*|'[^']*'|"[^"]*"|\*\*|//|<<|>>|[<>=!]=|&&|\|\||\S"#;
        Regex::new(&format!("{number}|{others}")).expect("a valid pattern")
    });
    let spelling = |token| match token {
        "and" => "&&",
        "or" => "||",
        _ if token.starts_with("not") && token.contains(char::is_whitespace) => "not in",
        _ => token,
    };
    let mut tokens: Vec<&str> = TOKEN
        .find_iter(text)
        .map(|it| spelling(it.as_str()))
        .collect();
    tokens.reverse();
    let mut parser = Parser { tokens, depth: 0 };
    let root = parser.choice()?;
    parser
        .tokens
        .pop()
        .map_or(Ok(root), |token| Err(out_of_place(token)))
}

fn out_of_place(token: &str) -> String {
    format!("`{token}` is out of place")
}

impl<'a> Parser<'a> {
    fn next(&mut self) -> Result<&'a str, String> {
        self.tokens
            .pop()
            .ok_or_else(|| "the text ends too soon".into())
    }

    fn accept(&mut self, wanted: &str) -> bool {
        self.tokens.pop_if(|token| *token == wanted).is_some()
    }

    fn expect(&mut self, wanted: &str) -> Result<(), String> {
        let token = self.next()?;
        (token == wanted)
            .then_some(())
            .ok_or_else(|| out_of_place(token))
    }

    fn descend(&mut self) -> Result<(), String> {
        self.depth += 1;
        (self.depth <= MOST_DEPTH)
            .then_some(())
            .ok_or_else(|| "it is nested too deeply".into())
    }

    fn choice(&mut self) -> Result<Node, String> {
        self.descend()?;
        let mut node = self.infix(0)?;
        if self.accept("?") {
            let then = self.choice()?;
            self.expect(":")?;
            node = Node::Choice(Box::new([node, then, self.choice()?]));
        } else if self.accept("if") {
            let condition = self.infix(0)?;
            self.expect("else")?;
            node = Node::Choice(Box::new([condition, node, self.choice()?]));
        }
        self.depth -= 1;
        Ok(node)
    }

    /// Reads operators of the rank `weakest` and above.
    fn infix(&mut self, weakest: usize) -> Result<Node, String> {
        let depth = self.depth;
        self.descend()?;
        let mut left = self.prefix()?;
        // `a < b < c` compares `b` twice.
        let mut compared = None;
        while let Some((rank, operator)) = self.operator().filter(|&(rank, _)| rank >= weakest) {
            self.tokens.pop();
            self.descend()?;
            let right = self.infix(rank + usize::from(rank != POWER))?;
            let middle =
                std::mem::replace(&mut compared, (rank == COMPARISON).then(|| right.clone()));
            left = match middle.filter(|_| rank == COMPARISON) {
                Some(middle) => infix("&&", left, infix(operator, middle, right)),
                None => infix(operator, left, right),
            };
        }
        self.depth = depth;
        Ok(left)
    }

    fn operator(&self) -> Option<(usize, &'static str)> {
        let token = self.tokens.last()?;
        INFIX_OPERATORS
            .iter()
            .enumerate()
            .find_map(|(rank, operators)| {
                Some((rank, *operators.iter().find(|operator| *operator == token)?))
            })
    }

    fn prefix(&mut self) -> Result<Node, String> {
        for (word, operator, rank) in [
            ("not", "!", COMPARISON),
            ("!", "!", POWER),
            ("-", "-", POWER),
            ("+", "+", POWER),
        ] {
            if self.accept(word) {
                return Ok(Node::Prefix(operator, Box::new(self.infix(rank)?)));
            }
        }
        let mut node = self.operand()?;
        while self.accept("[") {
            self.descend()?;
            node = infix("[", node, self.choice()?);
            self.expect("]")?;
        }
        Ok(node)
    }

    fn operand(&mut self) -> Result<Node, String> {
        Ok(match self.next()? {
            "(" => {
                let first = self.choice()?;
                match self.accept(")") {
                    true => first,
                    false => Node::List(self.items(vec![first], ")")?),
                }
            }
            "[" => self.list()?,
            "True" | "true" => Node::Literal(true.into()),
            "False" | "false" => Node::Literal(false.into()),
            word @ ("sizeof" | "defined") => {
                let mut words = vec![word];
                if self.accept("(") {
                    while !self.accept(")") {
                        words.push(self.next()?);
                    }
                } else {
                    words.push(self.next()?);
                }
                Node::Name(words.join(" "))
            }
            name if name.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_') => {
                match self.accept("(") {
                    true => Node::Call(name.into(), self.items(Vec::new(), ")")?),
                    false => Node::Name(name.into()),
                }
            }
            quoted if quoted.len() > 1 && quoted.starts_with(['\'', '"']) => {
                Node::Literal(Value::Text(quoted[1..quoted.len() - 1].into()))
            }
            other => Node::Literal(Value::of_number(other).ok_or_else(|| out_of_place(other))?),
        })
    }

    fn list(&mut self) -> Result<Node, String> {
        if self.accept("]") {
            return Ok(Node::List(Vec::new()));
        }
        let first = self.choice()?;
        if !self.accept("for") {
            return Ok(Node::List(self.items(vec![first], "]")?));
        }
        let variable = self.next()?.to_owned();
        self.expect("in")?;
        let list = self.infix(0)?;
        let filter = if self.accept("if") {
            self.infix(0)?
        } else {
            Node::Literal(true.into())
        };
        self.expect("]")?;
        Ok(Node::Comprehension(
            variable,
            Box::new([first, list, filter]),
        ))
    }

    /// Reads the rest of a list, whose last item may have a comma too.
    fn items(&mut self, mut items: Vec<Node>, close: &str) -> Result<Vec<Node>, String> {
        while !self.accept(close) {
            if !items.is_empty() {
                self.expect(",")?;
                if self.accept(close) {
                    break;
                }
            }
            items.push(self.choice()?);
        }
        Ok(items)
    }
}

fn infix(operator: &'static str, left: Node, right: Node) -> Node {
    Node::Infix(operator, Box::new([left, right]))
}
