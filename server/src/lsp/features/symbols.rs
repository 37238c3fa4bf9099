//! Document symbols, with their figures where the editor shows them.

use tower_lsp_server::jsonrpc::Result;
use tower_lsp_server::ls_types::{
    DocumentSymbol, DocumentSymbolResponse, Location, SymbolInformation, SymbolKind, Uri,
};

use super::answer;
use crate::ide::{self, Symbol};
use crate::lsp::capabilities::Capabilities;
use crate::lsp::convert::Converter;
use crate::lsp::workspace::Workspace;

pub(in crate::lsp) async fn list(
    workspace: &Workspace,
    uri: &Uri,
) -> Result<Option<DocumentSymbolResponse>> {
    let editor = workspace.editor().capabilities;
    // The protocol has no way to refresh symbols, so the answer waits for the compiler.
    let analysis = match workspace.document(uri).map(|it| it.settled_analysis()) {
        Some(settled) => settled.await,
        None => None,
    };
    answer(workspace, analysis, move |analysis, converter| {
        let symbols = ide::symbols(&analysis.snapshot, &analysis.report).into_iter();
        let symbols = symbols.map(|symbol| nested(symbol, editor, converter));
        if editor.nests_symbols {
            return DocumentSymbolResponse::Nested(symbols.collect());
        }
        let mut list = Vec::new();
        for symbol in symbols {
            flatten(symbol, converter.uri(), &mut list);
        }
        DocumentSymbolResponse::Flat(list)
    })
    .await
}

#[expect(deprecated, reason = "the protocol's type has no constructor")]
fn nested(symbol: Symbol, editor: Capabilities, converter: &Converter) -> DocumentSymbol {
    let (name, detail) = match symbol.figures {
        Some(figures) if !editor.shows_symbol_detail => {
            (format!("{}: {figures}", symbol.name), None)
        }
        figures => (symbol.name, figures),
    };
    let children = symbol.children.into_iter();
    let children = children.map(|child| nested(child, editor, converter));
    DocumentSymbol {
        name,
        detail,
        kind: match symbol.kind {
            ide::SymbolKind::Function => SymbolKind::FUNCTION,
            ide::SymbolKind::Loop if editor.knows_all_symbol_kinds => SymbolKind::EVENT,
            ide::SymbolKind::Loop => SymbolKind::NAMESPACE,
        },
        tags: None,
        deprecated: None,
        range: converter.range(symbol.range),
        selection_range: converter.range(symbol.name_range),
        children: Some(children.collect()),
    }
}

#[expect(deprecated, reason = "the protocol's type has no constructor")]
fn flatten(symbol: DocumentSymbol, uri: &Uri, list: &mut Vec<SymbolInformation>) {
    list.push(SymbolInformation {
        name: symbol.name,
        kind: symbol.kind,
        tags: None,
        deprecated: None,
        location: Location::new(uri.clone(), symbol.range),
        container_name: None,
    });
    for child in symbol.children.into_iter().flatten() {
        flatten(child, uri, list);
    }
}
