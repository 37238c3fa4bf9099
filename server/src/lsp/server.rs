//! The protocol's methods. A notification takes effect before its handler first yields: after an
//! `.await`, tower-lsp would let later messages overtake it.

use std::sync::Arc;

use serde_json::Value;
use tower_lsp_server::jsonrpc::{Error, Result};
use tower_lsp_server::ls_types::*;
use tower_lsp_server::{Client, ClientSocket, LanguageServer, LspService};

use super::capabilities::Capabilities;
use super::document::Analyze;
use super::editor::Editor;
use super::features::text_files::TextFiles;
use super::features::{self, actions, sweep, tuning};
use super::workspace::Workspace;
use crate::config::Layers;

pub(super) struct Server {
    client: Client,
    workspace: Arc<Workspace>,
    text_files: TextFiles,
}

impl Server {
    pub fn service(layers: Layers, analyze: Analyze) -> (LspService<Server>, ClientSocket) {
        let server = |client| Server {
            client,
            workspace: Arc::new(Workspace::new(layers, analyze)),
            text_files: TextFiles::default(),
        };
        LspService::build(server)
            .custom_method("kernelLens/hottest", Server::hottest)
            .custom_method("kernelLens/isa", Server::isa)
            .custom_method("kernelLens/markers", Server::markers)
            .custom_method("kernelLens/report", Server::report)
            .custom_method("kernelLens/targets", Server::targets)
            .finish()
    }

    pub fn workspace(&self) -> Arc<Workspace> {
        self.workspace.clone()
    }

    async fn hottest(&self, parameters: features::commands::DocumentParams) -> Result<Value> {
        features::profile::hottest(&self.workspace, parameters).await
    }

    async fn isa(&self, place: TextDocumentPositionParams) -> Result<String> {
        features::commands::isa(&self.workspace, place).await
    }

    async fn markers(&self, parameters: features::commands::MarkerParams) -> Result<Value> {
        features::commands::markers(&self.workspace, parameters).await
    }

    async fn report(&self, place: TextDocumentPositionParams) -> Result<Value> {
        features::commands::report(&self.workspace, place).await
    }

    async fn targets(&self, parameters: features::commands::DocumentParams) -> Result<Value> {
        features::commands::targets(&self.workspace, parameters).await
    }
}

impl LanguageServer for Server {
    async fn initialize(&self, parameters: InitializeParams) -> Result<InitializeResult> {
        let editor = Editor::new(self.client.clone(), Capabilities::of(&parameters));
        let capabilities = capabilities(&editor.capabilities);
        self.workspace.initialize(editor, &parameters);
        Ok(InitializeResult {
            capabilities,
            server_info: Some(ServerInfo {
                name: env!("CARGO_PKG_NAME").into(),
                version: Some(env!("CARGO_PKG_VERSION").into()),
            }),
            ..InitializeResult::default()
        })
    }

    async fn initialized(&self, _: InitializedParams) {
        self.workspace.initialized();
    }

    async fn shutdown(&self) -> Result<()> {
        self.workspace.shut_down();
        Ok(())
    }

    async fn did_open(&self, parameters: DidOpenTextDocumentParams) {
        self.workspace.open(parameters.text_document);
    }

    async fn did_change(&self, parameters: DidChangeTextDocumentParams) {
        let VersionedTextDocumentIdentifier { uri, version } = parameters.text_document;
        (self.workspace).edit(&uri, version, &parameters.content_changes);
    }

    async fn did_save(&self, parameters: DidSaveTextDocumentParams) {
        self.workspace.saved(&parameters.text_document.uri);
    }

    async fn did_close(&self, parameters: DidCloseTextDocumentParams) {
        self.workspace.close(&parameters.text_document.uri);
    }

    async fn did_change_configuration(&self, parameters: DidChangeConfigurationParams) {
        self.workspace.settings_changed(&parameters.settings);
    }

    async fn did_change_workspace_folders(&self, parameters: DidChangeWorkspaceFoldersParams) {
        self.workspace.folders_changed(&parameters.event);
    }

    async fn did_change_watched_files(&self, parameters: DidChangeWatchedFilesParams) {
        let changes = parameters.changes.iter();
        (self.workspace).changed_on_disk(changes.map(|change| &change.uri));
    }

    async fn inlay_hint(&self, parameters: InlayHintParams) -> Result<Option<Vec<InlayHint>>> {
        features::hints::list(&self.workspace, parameters).await
    }

    async fn inlay_hint_resolve(&self, hint: InlayHint) -> Result<InlayHint> {
        features::hints::resolve(&self.workspace, hint).await
    }

    async fn hover(&self, parameters: HoverParams) -> Result<Option<Hover>> {
        let place = parameters.text_document_position_params;
        features::hover::at(&self.workspace, &place.text_document.uri, place.position).await
    }

    async fn code_action(
        &self,
        parameters: CodeActionParams,
    ) -> Result<Option<CodeActionResponse>> {
        actions::list(&self.workspace, parameters).await
    }

    async fn document_symbol(
        &self,
        parameters: DocumentSymbolParams,
    ) -> Result<Option<DocumentSymbolResponse>> {
        features::symbols::list(&self.workspace, &parameters.text_document.uri).await
    }

    async fn execute_command(&self, parameters: ExecuteCommandParams) -> Result<Option<Value>> {
        let (workspace, arguments) = (&self.workspace, &parameters.arguments);
        match parameters.command.as_str() {
            sweep::COMMAND => Ok(Some(
                sweep::run(workspace, &self.text_files, arguments)
                    .await?
                    .into(),
            )),
            command @ (tuning::TIME | tuning::TUNE) => {
                tuning::run(workspace, &self.text_files, command, arguments)
                    .await
                    .map(Some)
            }
            tuning::APPLY => tuning::apply(workspace, arguments).await.map(|()| None),
            features::time::COMMAND => Ok(Some(
                features::time::run(workspace, arguments).await?.into(),
            )),
            actions::COMMAND => actions::apply(workspace, arguments).await.map(|()| None),
            other => Err(Error::invalid_params(format!(
                "there is no command {other}"
            ))),
        }
    }
}

fn capabilities(editor: &Capabilities) -> ServerCapabilities {
    let sync = TextDocumentSyncOptions {
        open_close: Some(true),
        change: Some(TextDocumentSyncKind::INCREMENTAL),
        save: Some(TextDocumentSyncSaveOptions::Supported(true)),
        ..TextDocumentSyncOptions::default()
    };
    let hints = InlayHintServerCapabilities::Options(InlayHintOptions {
        resolve_provider: Some(true),
        ..InlayHintOptions::default()
    });
    let mut commands = Vec::from(
        [
            sweep::COMMAND,
            features::time::COMMAND,
            tuning::TIME,
            tuning::TUNE,
            tuning::APPLY,
        ]
        .map(String::from),
    );
    let actions = if editor.takes_action_literals {
        CodeActionProviderCapability::Options(CodeActionOptions {
            code_action_kinds: Some(actions::KINDS.to_vec()),
            ..CodeActionOptions::default()
        })
    } else {
        commands.push(actions::COMMAND.into());
        true.into()
    };
    let folders = WorkspaceFoldersServerCapabilities {
        supported: Some(true),
        change_notifications: Some(OneOf::Left(true)),
    };
    ServerCapabilities {
        position_encoding: Some(editor.encoding.kind()),
        text_document_sync: Some(sync.into()),
        inlay_hint_provider: Some(OneOf::Right(hints)),
        hover_provider: Some(true.into()),
        code_action_provider: Some(actions),
        document_symbol_provider: Some(OneOf::Left(true)),
        execute_command_provider: Some(ExecuteCommandOptions {
            commands,
            ..ExecuteCommandOptions::default()
        }),
        workspace: Some(WorkspaceServerCapabilities {
            workspace_folders: Some(folders),
            ..WorkspaceServerCapabilities::default()
        }),
        ..ServerCapabilities::default()
    }
}
