/** The status bar item that names the active file's target, and switches it on a click. */

import * as vscode from "vscode";

import type { Server } from "./server";

export function showStatusItem(context: vscode.ExtensionContext, server: Server): void {
  const item = vscode.window.createStatusBarItem("target", vscode.StatusBarAlignment.Right, 100);
  item.name = "Kernel Lens Target";
  item.command = "kernelLens.selectTarget";
  const update = () => {
    const uri = vscode.window.activeTextEditor?.document.uri.toString();
    const status = server.statuses.get(uri ?? "");
    const [first, ...others] = status?.targets ?? [];
    void vscode.commands.executeCommand("setContext", "kernelLens.hasFigures", first !== undefined);
    if (!status || first === undefined) {
      item.hide();
      return;
    }
    const icon =
      (status.missingToolchain ?? status.wrongTool)
        ? "warning"
        : status.busy
          ? "sync~spin"
          : "chip";
    item.text = `$(${icon}) ${first}${others.length > 0 ? ` +${others.length}` : ""}`;
    item.tooltip = `Kernel Lens shows figures for ${status.targets.join(", ")}. Click to switch.`;
    item.show();
  };
  context.subscriptions.push(
    item,
    server.onDidChange(update),
    vscode.window.onDidChangeActiveTextEditor(update),
  );
}
