/** The commands that load a profile and list its hottest lines. */

import * as vscode from "vscode";
import type { LanguageClient } from "vscode-languageclient/node";

import { pickProfile } from "./picks";
import { hottestRequest } from "./protocol";
import type { Server } from "./server";

export async function loadProfile(context: vscode.ExtensionContext, server: Server): Promise<void> {
  const [file] =
    (await vscode.window.showOpenDialog({
      title: "Load a profile from perf, callgrind, Nsight Compute, rocprofv3 or GPGPU-Sim",
      defaultUri: vscode.workspace.workspaceFolders?.[0]?.uri,
    })) ?? [];
  if (!file) return;
  await pickProfile(context, file.fsPath);
  await server.applySettings();
}

export async function unloadProfile(
  context: vscode.ExtensionContext,
  server: Server,
): Promise<void> {
  await pickProfile(context, "");
  await server.applySettings();
}

export async function showHottestLines(
  client: LanguageClient,
  { document }: vscode.TextEditor,
): Promise<void> {
  const textDocument = client.code2ProtocolConverter.asTextDocumentIdentifier(document);
  const lines = await client.sendRequest(hottestRequest, { textDocument });
  const items = lines.map(({ uri, line, summary, text }) => {
    const file = client.protocol2CodeConverter.asUri(uri);
    const description = `${vscode.workspace.asRelativePath(file)}:${line + 1}`;
    // A quick pick would draw `$(name)` as an icon.
    return { label: summary, description, detail: text.replaceAll("$(", "\\$("), file, line };
  });
  const picked = await vscode.window.showQuickPick(items, {
    placeHolder: "The hottest lines of the profile",
    matchOnDescription: true,
    matchOnDetail: true,
  });
  if (!picked) return;
  const selection = new vscode.Range(picked.line, 0, picked.line, 0);
  await vscode.window.showTextDocument(picked.file, { selection });
}
