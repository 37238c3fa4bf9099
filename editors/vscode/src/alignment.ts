/** Lines the hints up in a column, and tints the lines whose hint sums up a kernel or a loop. */

import * as vscode from "vscode";

import { type Hints, isHeadline } from "./hintedLines";
import type { Server } from "./server";

/** Further right, hints would leave the window. */
const LAST_COLUMN = 40;
const SAMPLED_LINES = 1000;
const NO_HINTS: Hints = new Map();

export function alignHints(context: vscode.ExtensionContext, server: Server): void {
  const room = vscode.window.createTextEditorDecorationType({});
  const tint = vscode.window.createTextEditorDecorationType({
    isWholeLine: true,
    backgroundColor: new vscode.ThemeColor("kernelLens.headlineBackground"),
  });
  const update = () => {
    for (const editor of vscode.window.visibleTextEditors) {
      const hinted = server.showsHints ? server.hintedLines.of(editor.document) : NO_HINTS;
      // Until the hints for an edit arrive, the old decorations move along with the text.
      if (!hinted) continue;
      const hints = [...hinted.values()].filter(
        (it) => it.position.line < editor.document.lineCount,
      );
      const headlines = hints
        .filter(isHeadline)
        .map(({ position }) => new vscode.Range(position, position));
      editor.setDecorations(room, spacers(editor, hints));
      editor.setDecorations(tint, headlines);
    }
  };
  context.subscriptions.push(
    room,
    tint,
    server.onDidChange(update),
    vscode.window.onDidChangeVisibleTextEditors(update),
  );
}

/** A headline gets only one blank, so that it stands out from the column and stays in view. */
function spacers({ document, options }: vscode.TextEditor, hints: vscode.InlayHint[]) {
  const tabSize = Number(options.tabSize);
  const sample = document.getText(new vscode.Range(0, 0, SAMPLED_LINES, 0)).split(/\r?\n/);
  const column = hintColumn(sample.filter((it) => it.trim()).map((it) => width(it, tabSize)));
  return hints.map((hint): vscode.DecorationOptions => {
    const range = new vscode.Range(hint.position.with({ character: 0 }), hint.position);
    const room = isHeadline(hint) ? 0 : column - width(document.getText(range), tabSize);
    const margin = `0 0 0 ${Math.max(room, 1)}ch`;
    return { range, renderOptions: { after: { contentText: "", margin } } };
  });
}

/** Past nine lines in ten, in steps of 4 so that typing seldom moves it. */
function hintColumn(widths: number[]): number {
  const usual = widths.sort((a, b) => a - b)[Math.floor(widths.length * 0.9)] ?? 0;
  return Math.min(4 * Math.ceil((usual + 1) / 4), LAST_COLUMN);
}

function width(text: string, tabSize: number): number {
  const [first = "", ...afterTabs] = text.split("\t");
  const next = (column: number, part: string) =>
    column - (column % tabSize) + tabSize + part.length;
  return afterTabs.reduce(next, first.length);
}
