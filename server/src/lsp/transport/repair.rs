//! Mends what editors really send and tower-lsp would drop or die of.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde::Deserialize;
use serde_json::{Value, json};
use tower_lsp_server::jsonrpc::{Error, Id, Request, Response};

use crate::lsp::capabilities;
use crate::lsp::uri::{self, Aliases};

/// The message as tower-lsp can read it, or the answer that refuses it.
pub(super) fn message(body: &[u8], aliases: &Aliases) -> Result<Value, Box<Response>> {
    let text = String::from_utf8_lossy(body);
    let mut message: Value = serde_json::from_str(&text)
        .or_else(|_| serde_json::from_str(&without_lone_surrogates(&text)))
        .map_err(|_| Response::from_error(Id::Null, Error::parse_error()))?;
    let is_request = message["method"].is_string() && Request::deserialize(&message).is_ok();
    let is_response = || message.is_object() && Response::deserialize(&message).is_ok();
    if !is_request && !is_response() {
        let id = Id::deserialize(&message["id"]).unwrap_or_default();
        return Err(Response::from_error(id, Error::invalid_request()).into());
    }
    if message["method"] == "textDocument/didOpen"
        && let Some(uri) = message["params"]["textDocument"]["uri"].as_str()
    {
        aliases.note(uri);
    }
    if let Some(parameters) = message.get_mut("params") {
        mend_places(parameters);
    }
    mend_parameters(&mut message);
    Ok(message)
}

/// Editors write "no parameters" as nothing, `null`, `{}` or `[]`, and tower-lsp takes only one of
/// these for each method. It also fails on a value that it does not know, which must be ignored.
fn mend_parameters(message: &mut Value) {
    match message["method"].as_str() {
        Some("shutdown") => message["params"] = Value::Null,
        Some("initialized") => message["params"] = json!({}),
        Some("workspace/didChangeConfiguration") if message["params"].get("settings").is_none() => {
            message["params"] = json!({ "settings": null });
        }
        Some("initialize") if message["params"].is_object() => {
            let parameters = &mut message["params"];
            parameters["trace"] = Value::Null;
            parameters["capabilities"] = capabilities::wrapped(parameters["capabilities"].take());
        }
        _ => {}
    }
}

/// Half of a UTF-16 pair becomes U+FFFD, which is one code unit too, so positions hold.
fn without_lone_surrogates(json: &str) -> Cow<'_, str> {
    static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
        let pair = r"\\u[dD][89abAB][[:xdigit:]]{2}\\u[dD][c-fC-F][[:xdigit:]]{2}";
        let lone = r"\\u[dD][89a-fA-F][[:xdigit:]]{2}";
        Regex::new(&format!(r"\\\\|{pair}|({lone})")).expect("a valid pattern")
    });
    ESCAPE.replace_all(json, |escape: &Captures| match escape.get(1) {
        Some(_) => "\u{fffd}".to_owned(),
        None => escape[0].to_owned(),
    })
}

/// Makes URIs valid and brings positions into `u32`: one dropped edit would garble every later one.
fn mend_places(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(mend_places),
        Value::Object(fields) => {
            for (key, field) in fields {
                match (key.as_str(), &*field) {
                    ("uri" | "rootUri", Value::String(text)) => *field = uri::valid(text).into(),
                    ("line" | "character", Value::Number(number)) => {
                        *field = (number.as_f64().unwrap_or(0.0) as u32).into();
                    }
                    _ => mend_places(field),
                }
            }
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_lone_surrogates_are_replaced() {
        assert_eq!(
            without_lone_surrogates(r#""\ud83d \ude00 \ud83d\ude00 \\ud83d""#),
            "\"\u{fffd} \u{fffd} \\ud83d\\ude00 \\\\ud83d\""
        );
    }
}
