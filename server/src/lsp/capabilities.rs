//! What the editor says that it can do. Whatever it leaves out, it cannot.

use serde::Deserialize;
use serde_json::{Value, json};
use tower_lsp_server::ls_types::InitializeParams;

use super::encoding::Encoding;

#[derive(Clone, Copy)]
pub(super) struct Capabilities {
    pub encoding: Encoding,
    pub refreshes_hints: bool,
    pub resolves_hints: bool,
    pub answers_configuration: bool,
    pub applies_edits: bool,
    /// A code action may hold its edit. Without this, an action can only be a command.
    pub takes_action_literals: bool,
    pub shows_markdown: bool,
    pub shows_related_places: bool,
    pub shows_documents: bool,
    pub shows_progress: bool,
    pub nests_symbols: bool,
    pub shows_symbol_detail: bool,
    /// Without this, it knows only the kinds of the protocol's first version.
    pub knows_all_symbol_kinds: bool,
    pub watches_files: bool,
    pub watches_settings: bool,
    /// One of our plugins, which takes status notifications and shows commands' results itself.
    pub is_plugin: bool,
}

/// tower-lsp refuses `initialize` for one capability that it cannot decode, such as a markup kind
/// of a later version. So the transport moves them all into the one field that takes any JSON.
pub(super) fn wrapped(offered: Value) -> Value {
    json!({ "experimental": offered })
}

impl Capabilities {
    pub fn of(parameters: &InitializeParams) -> Capabilities {
        let offered = parameters.capabilities.experimental.as_ref();
        let at = |pointer| offered?.pointer(pointer).filter(|value| !value.is_null());
        let has = |pointer| at(pointer) == Some(&Value::Bool(true));
        let list = |pointer| at(pointer).and_then(Value::as_array).into_iter().flatten();
        let encodings = list("/general/positionEncodings").flat_map(Deserialize::deserialize);
        let preferred_markup = list("/textDocument/hover/contentFormat")
            .find(|kind| *kind == "markdown" || *kind == "plaintext");
        let nests_symbols = has("/textDocument/documentSymbol/hierarchicalDocumentSymbolSupport");
        // No capability tells that these list symbols by name alone.
        let hides_detail = (parameters.client_info.as_ref())
            .is_some_and(|client| matches!(client.name.as_str(), "Neovim" | "helix"));
        Capabilities {
            encoding: Encoding::negotiate(&Vec::from_iter(encodings)),
            refreshes_hints: has("/workspace/inlayHint/refreshSupport"),
            resolves_hints: list("/textDocument/inlayHint/resolveSupport/properties")
                .any(|property| property == "tooltip"),
            answers_configuration: has("/workspace/configuration"),
            applies_edits: has("/workspace/applyEdit"),
            takes_action_literals: at("/textDocument/codeAction/codeActionLiteralSupport")
                .is_some(),
            shows_markdown: preferred_markup.is_some_and(|kind| kind == "markdown"),
            shows_related_places: has("/textDocument/publishDiagnostics/relatedInformation"),
            shows_documents: has("/window/showDocument/support"),
            shows_progress: has("/window/workDoneProgress"),
            nests_symbols,
            shows_symbol_detail: nests_symbols && !hides_detail,
            knows_all_symbol_kinds: at("/textDocument/documentSymbol/symbolKind/valueSet")
                .is_some(),
            watches_files: has("/workspace/didChangeWatchedFiles/dynamicRegistration"),
            watches_settings: has("/workspace/didChangeConfiguration/dynamicRegistration"),
            is_plugin: has("/experimental/kernelLens"),
        }
    }
}
