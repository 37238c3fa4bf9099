/** The commands that act on the file in the active editor. */

import * as vscode from "vscode";
import {
  ExecuteCommandRequest,
  type LanguageClient,
  ResponseError,
} from "vscode-languageclient/node";

import { pick } from "./picks";
import { type MarkerStyle, markersRequest, targetsRequest } from "./protocol";
import type { Server } from "./server";

type FileCommand = (client: LanguageClient, editor: vscode.TextEditor) => Promise<void>;

const MARKER_STYLES: (vscode.QuickPickItem & { style: MarkerStyle })[] = [
  { style: "llvm-mca", label: "llvm-mca comments", description: "LLVM-MCA-BEGIN, LLVM-MCA-END" },
  { style: "osaca", label: "OSACA comments", description: "OSACA-BEGIN, OSACA-END" },
  { style: "bytes", label: "Byte markers", description: "instructions that overwrite ebx or x1" },
];

/** The server's refusals say why, so they are shown as they are. */
export async function onActiveFile(server: Server, command: FileCommand): Promise<void> {
  const editor = vscode.window.activeTextEditor;
  const client = editor && (await server.clientFor(editor.document));
  if (!editor || !client) {
    void vscode.window.showInformationMessage("Open a file with a GPU kernel or a loop first.");
    return;
  }
  try {
    await command(client, editor);
  } catch (error) {
    if (!(error instanceof ResponseError)) throw error;
    void vscode.window.showInformationMessage(error.message);
  }
}

export const insertMarkers: FileCommand = async (client, editor) => {
  const placeHolder = "Mark the loop at the cursor, or the selected lines, with";
  const picked = await vscode.window.showQuickPick(MARKER_STYLES, { placeHolder });
  if (picked) await setMarkers(client, editor, picked.style);
};

export const removeMarkers: FileCommand = (client, editor) => setMarkers(client, editor, "none");

/** The server shows the result itself. */
export const timeLoop: FileCommand = async (client, { document, selection }) => {
  const uri = client.code2ProtocolConverter.asUri(document.uri);
  await client.sendRequest(ExecuteCommandRequest.type, {
    command: "kernel-lens.timeLoop",
    arguments: [{ uri, line: selection.active.line }],
  });
};

export const selectTarget =
  (context: vscode.ExtensionContext, server: Server): FileCommand =>
  async (client, { document }) => {
    const textDocument = client.code2ProtocolConverter.asTextDocumentIdentifier(document);
    const targets = await client.sendRequest(targetsRequest, { textDocument });
    const { setting, current, choices, pinned } = targets;
    if (pinned) {
      void vscode.window.showInformationMessage(
        `A kernel-lens.toml or a comment in this file sets "${setting}". Change it there.`,
      );
      return;
    }
    const items = choices.map(({ name, description }) => ({ label: name, description }));
    const picked = await vscode.window.showQuickPick(
      [{ label: "Default", description: "from your settings, else this machine's" }, ...items],
      {
        placeHolder: `${setting.toUpperCase()}, now ${current.join(", ")}`,
        matchOnDescription: true,
      },
    );
    if (!picked) return;
    await pick(context, targets, items.includes(picked) ? picked.label : undefined);
    await server.applySettings();
  };

async function setMarkers(
  client: LanguageClient,
  { document, selection }: vscode.TextEditor,
  style: MarkerStyle,
): Promise<void> {
  const { edit, warning } = await client.sendRequest(markersRequest, {
    textDocument: client.code2ProtocolConverter.asTextDocumentIdentifier(document),
    range: client.code2ProtocolConverter.asRange(selection),
    style,
  });
  await vscode.workspace.applyEdit(await client.protocol2CodeConverter.asWorkspaceEdit(edit));
  if (warning) void vscode.window.showWarningMessage(warning);
}
