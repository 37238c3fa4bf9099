/** Offers a way out when a tool is missing, or a setting names the wrong one. */

import * as os from "node:os";
import * as vscode from "vscode";

import type { Server } from "./server";
import { SECTION, serverPath } from "./settings";

function offer(message: string, button: string): Thenable<string | undefined> {
  // Notifications turn [text](command:...) into a link, and the message can quote a path.
  return vscode.window.showWarningMessage(message.replaceAll("](", "] ("), button);
}

/** Each wrong value gets one message, however many files need the tool. */
export function offerToolSetting(context: vscode.ExtensionContext, server: Server): void {
  const told = new Set<string>();
  const listener = server.onDidReceiveStatus(async ({ wrongTool }) => {
    if (!wrongTool || told.has(wrongTool.message)) return;
    told.add(wrongTool.message);
    if (!(await offer(wrongTool.message, "Open Setting"))) return;
    const key = wrongTool.setting.replace(/-(\w)/g, (_, letter: string) => letter.toUpperCase());
    // In a remote window, the paths of programs belong to the remote machine's settings.
    const page = vscode.env.remoteName ? "openRemoteSettings" : "openSettings";
    await vscode.commands.executeCommand(`workbench.action.${page}`, {
      query: `@id:${SECTION}.${key}`,
    });
  });
  context.subscriptions.push(listener);
}

/** Offers once to install a missing toolchain. */
export function offerToolchain(context: vscode.ExtensionContext, server: Server): void {
  const listener = server.onDidChange(async () => {
    const statuses = [...server.statuses.values()];
    const missing = statuses.find((status) => status.missingToolchain)?.missingToolchain;
    if (!missing) return;
    listener.dispose();
    if (await offer(missing, "Install Toolchain")) {
      installToolchain(context, server);
    }
  });
  context.subscriptions.push(listener);
}

/** Runs `doctor --install` in a terminal, and restarts the server when it has succeeded. */
export function installToolchain(context: vscode.ExtensionContext, server: Server): void {
  // A plain terminal closes when its program ends, so a shell keeps a failure's message in view.
  const script =
    '"$0" doctor --install || { printf "\\nPress Enter to close. "; read -r _; exit 1; }';
  const terminal = vscode.window.createTerminal({
    name: "Kernel Lens toolchain",
    shellPath: "/bin/sh",
    shellArgs: ["-c", script, serverPath(context)],
    cwd: os.homedir(),
    isTransient: true,
  });
  terminal.show();
  const listener = vscode.window.onDidCloseTerminal(async (closed) => {
    if (closed !== terminal) return;
    listener.dispose();
    if (closed.exitStatus?.code === 0) await server.restart();
  });
  context.subscriptions.push(listener);
}
