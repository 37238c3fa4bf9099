/** Lines the hints up in a column, and tints the lines whose hint sums up a kernel or a loop. */

import * as vscode from "vscode";

import type { Server } from "./server";

/** Further right, hints would leave the window. */
const LAST_COLUMN = 40;
const SAMPLED_LINES = 1000;

/** Lines this far outside the view get their room early, so that scrolling shows no jump. */
const MARGIN_LINES = 100;

export function alignHints(context: vscode.ExtensionContext, server: Server): void {
  const room = vscode.window.createTextEditorDecorationType({});
  const tint = vscode.window.createTextEditorDecorationType({
    isWholeLine: true,
    backgroundColor: new vscode.ThemeColor("kernelLens.headlineBackground"),
  });
  const update = () => {
    for (const editor of vscode.window.visibleTextEditors) {
      const isShown = server.showsHintsIn(editor.document);
      const headlines = isShown ? server.headlines.of(editor.document) : new Set<number>();
      editor.setDecorations(room, isShown ? spacers(editor, headlines) : []);
      editor.setDecorations(
        tint,
        [...headlines].map((line) => new vscode.Range(line, 0, line, 0)),
      );
    }
  };
  context.subscriptions.push(
    room,
    tint,
    server.onDidChange(update),
    vscode.window.onDidChangeTextEditorVisibleRanges(update),
  );
}

/** A headline gets no room, so that it stands out from the column and stays in view. */
function spacers({ document, options, visibleRanges }: vscode.TextEditor, headlines: Set<number>) {
  const tabSize = Number(options.tabSize);
  const linesFrom = (start: number, end: number) =>
    Array.from({ length: Math.min(end, document.lineCount) - start }, (_, offset) =>
      document.lineAt(start + offset),
    ).filter((line) => !line.isEmptyOrWhitespace);
  const column = hintColumn(linesFrom(0, SAMPLED_LINES).map(({ text }) => width(text, tabSize)));
  const nearView = visibleRanges.flatMap(({ start, end }) =>
    linesFrom(Math.max(start.line - MARGIN_LINES, 0), end.line + MARGIN_LINES),
  );
  const once = new Map(nearView.map((line) => [line.lineNumber, line]));
  for (const line of headlines) once.delete(line);
  return [...once.values()].map(({ range, text }): vscode.DecorationOptions => {
    const margin = `0 0 0 ${Math.max(column - width(text, tabSize), 1)}ch`;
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
