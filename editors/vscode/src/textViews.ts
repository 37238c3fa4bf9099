/** Read-only editors for text that the server makes: a kernel's ISA, a sweep's table. */

import * as vscode from "vscode";

const SCHEME = "kernel-lens";

export class TextViews implements vscode.TextDocumentContentProvider {
  private readonly texts = new Map<string, string>();
  private readonly changed = new vscode.EventEmitter<vscode.Uri>();
  readonly onDidChange = this.changed.event;

  constructor(context: vscode.ExtensionContext) {
    context.subscriptions.push(
      this.changed,
      vscode.workspace.registerTextDocumentContentProvider(SCHEME, this),
    );
  }

  provideTextDocumentContent(uri: vscode.Uri): string {
    return this.texts.get(uri.path) ?? "";
  }

  /** The name's extension chooses the highlighting. Only a view of the same name is replaced. */
  async show(name: string, text: string): Promise<void> {
    this.update(name, text);
    await vscode.window.showTextDocument(uriOf(name), {
      viewColumn: vscode.ViewColumn.Beside,
      preserveFocus: true,
      preview: false,
    });
  }

  update(name: string, text: string): void {
    const uri = uriOf(name);
    this.texts.set(uri.path, text);
    this.changed.fire(uri);
  }

  isOpen(name: string): boolean {
    const uri = uriOf(name).toString();
    return vscode.workspace.textDocuments.some((document) => document.uri.toString() === uri);
  }
}

function uriOf(name: string): vscode.Uri {
  return vscode.Uri.from({ scheme: SCHEME, path: `/${name}` });
}
