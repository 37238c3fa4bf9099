/** The lines whose hint sums up a whole kernel or loop. The server gives those hints a kind. */

import * as vscode from "vscode";

export class Headlines {
  private readonly lines = new WeakMap<vscode.TextDocument, { version: number; at: Set<number> }>();

  of(document: vscode.TextDocument): Set<number> {
    return this.lines.get(document)?.at ?? new Set();
  }

  /** The editor asks for one range at a time, so what is known of the others stays. */
  note(document: vscode.TextDocument, range: vscode.Range, hints: vscode.InlayHint[]): void {
    const known = this.lines.get(document);
    const isOutside = (line: number) => line < range.start.line || line > range.end.line;
    const kept = known?.version === document.version ? [...known.at].filter(isOutside) : [];
    const found = hints.filter((hint) => hint.kind === vscode.InlayHintKind.Type);
    const at = new Set([...kept, ...found.map((hint) => hint.position.line)]);
    this.lines.set(document, { version: document.version, at });
  }
}
