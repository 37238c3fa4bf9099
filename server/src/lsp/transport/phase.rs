//! The requests that the protocol refuses whatever their method. tower-lsp checks the phase only for
//! methods that it knows, and leaves a request that starts with `$/` without any reply.

use serde::Deserialize;
use serde_json::Value;
use tower_lsp_server::jsonrpc::{Error, ErrorCode, Id, Response};
use tower_lsp_server::ls_types::error_codes::SERVER_NOT_INITIALIZED;

#[derive(Clone, Copy, Default)]
pub(super) enum Phase {
    #[default]
    BeforeInitialize,
    Serving,
    ShutDown,
}

impl Phase {
    /// Gives the message back, or the answer that refuses it.
    pub fn admit(&mut self, message: Value) -> Result<Value, Box<Response>> {
        let (Some(method), Some(id)) = (message["method"].as_str(), message.get("id")) else {
            return Ok(message);
        };
        let error = match (*self, method) {
            (_, "exit") => None,
            (Phase::BeforeInitialize, "initialize") => {
                *self = Phase::Serving;
                None
            }
            (Phase::BeforeInitialize, _) => Some(Error {
                code: ErrorCode::ServerError(SERVER_NOT_INITIALIZED),
                message: "Server not initialized".into(),
                data: None,
            }),
            (Phase::Serving, "shutdown") => {
                *self = Phase::ShutDown;
                None
            }
            (Phase::Serving, _) => method.starts_with("$/").then(Error::method_not_found),
            (Phase::ShutDown, _) => Some(Error::invalid_request()),
        };
        match error {
            Some(error) => {
                let id = Id::deserialize(id).unwrap_or_default();
                Err(Response::from_error(id, error).into())
            }
            None => Ok(message),
        }
    }
}
