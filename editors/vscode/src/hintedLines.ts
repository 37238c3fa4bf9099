/** The lines that have a hint of ours. A file can have other extensions' hints as well. */

import * as vscode from "vscode";

/** The first hint of each line. */
export type Hints = Map<number, vscode.InlayHint>;

/** The server gives a kind only to the hints that sum up a whole kernel or loop. */
export function isHeadline(hint: vscode.InlayHint): boolean {
  return hint.kind === vscode.InlayHintKind.Type;
}

export class HintedLines {
  private readonly known = new WeakMap<vscode.TextDocument, { version: number; at: Hints }>();

  /** Gives nothing between an edit and the hints for it. */
  of(document: vscode.TextDocument): Hints | undefined {
    const known = this.known.get(document);
    return known?.version === document.version ? known.at : undefined;
  }

  /** The editor asks for one range at a time, so what is known of the others stays. */
  note(document: vscode.TextDocument, range: vscode.Range, hints: vscode.InlayHint[]): void {
    const isOutside = (line: number) => line < range.start.line || line > range.end.line;
    const at = new Map([...(this.of(document) ?? [])].filter(([line]) => isOutside(line)));
    for (const hint of hints) if (!at.has(hint.position.line)) at.set(hint.position.line, hint);
    this.known.set(document, { version: document.version, at });
  }
}
