/** The ISA view. It follows its kernel through edits and changes of target. */

import * as path from "node:path";
import * as vscode from "vscode";
import { type LanguageClient, ResponseError } from "vscode-languageclient/node";

import { isaRequest } from "./protocol";
import type { Server } from "./server";
import type { TextViews } from "./textViews";

interface Followed {
  document: vscode.TextDocument;
  /** A line of the kernel. */
  line: number;
}

export class IsaView {
  /** By the name of the view. */
  private readonly followed = new Map<string, Followed>();

  constructor(
    context: vscode.ExtensionContext,
    private readonly server: Server,
    private readonly textViews: TextViews,
  ) {
    context.subscriptions.push(
      server.onDidReceiveStatus(({ uri }) => this.refresh(uri)),
      vscode.workspace.onDidChangeTextDocument((edit) => {
        this.move(edit);
      }),
    );
  }

  async show(client: LanguageClient, { document, selection }: vscode.TextEditor): Promise<void> {
    const kernel = { document, line: selection.active.line };
    const name = `${path.basename(document.fileName)} ISA.asm`;
    await this.textViews.show(name, await isaOf(client, kernel));
    this.followed.set(name, kernel);
  }

  private move({ document, contentChanges }: vscode.TextDocumentChangeEvent): void {
    for (const kernel of this.followed.values()) {
      for (const { range, text } of kernel.document === document ? contentChanges : []) {
        const gained = text.split("\n").length - 1 - (range.end.line - range.start.line);
        if (range.end.line <= kernel.line) kernel.line = Math.max(kernel.line + gained, 0);
      }
    }
  }

  private async refresh(uri: string): Promise<void> {
    for (const [name, kernel] of this.followed) {
      if (kernel.document.uri.toString() !== uri || !this.textViews.isOpen(name)) continue;
      const client = await this.server.clientFor(kernel.document);
      const text = await (client && isaOf(client, kernel).catch(refusal));
      if (text !== undefined) this.textViews.update(name, text);
    }
  }
}

function isaOf(client: LanguageClient, { document, line }: Followed): Promise<string> {
  const converter = client.code2ProtocolConverter;
  const place = converter.asTextDocumentPositionParams(document, new vscode.Position(line, 0));
  return client.sendRequest(isaRequest, place);
}

/** The reason takes the place of the old code. */
function refusal(error: unknown): string {
  if (error instanceof ResponseError) return `; ${error.message}\n`;
  throw error;
}
