/** Keeps the figures in the outline current. */

import * as vscode from "vscode";

import type { Server } from "./server";

/** A burst of results, as from several targets, costs one refresh. */
const QUIET_MS = 300;

/**
 * VS Code asks for symbols only when the text or the set of providers changes, and figures also
 * change with the target and when a compile ends. So an empty provider is registered anew.
 */
export function refreshOutline(context: vscode.ExtensionContext, server: Server): void {
  let provider: vscode.Disposable | undefined;
  let timer: NodeJS.Timeout | undefined;
  const refresh = () => {
    provider?.dispose();
    const files = [...server.statuses.keys()].map((uri) => vscode.Uri.parse(uri));
    provider = vscode.languages.registerDocumentSymbolProvider(
      files.map(({ scheme, fsPath }) => (scheme === "file" ? { pattern: fsPath } : { scheme })),
      { provideDocumentSymbols: () => undefined },
    );
  };
  context.subscriptions.push(
    server.onDidReceiveStatus(({ busy, targets }) => {
      if (targets.length === 0) return;
      clearTimeout(timer);
      if (!busy) timer = setTimeout(refresh, QUIET_MS);
    }),
    new vscode.Disposable(() => {
      clearTimeout(timer);
      provider?.dispose();
    }),
  );
}
