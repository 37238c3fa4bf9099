/** The settings that the user has made. Defaults stay here, or they would hide the config file. */

import * as os from "node:os";
import * as vscode from "vscode";

export const SECTION = "kernelLens";

interface Manifest {
  contributes: { configuration: { properties: Record<string, { scope: string }> } };
}

/** Paths of programs, which only the user's own settings can hold and the server reads at start. */
export function programSettings(context: vscode.ExtensionContext): Record<string, unknown> {
  // Cargo runs a project's build scripts and macros, which trusting the workspace allows.
  const isTrusted = vscode.workspace.isTrusted && vscode.workspace.workspaceFolders !== undefined;
  return {
    ...(isTrusted ? { "tools.cargo": "cargo" } : {}),
    ...madeSettings(context, (scope) => scope === "machine"),
  };
}

export function otherSettings(context: vscode.ExtensionContext): Record<string, unknown> {
  return madeSettings(context, (scope) => scope !== "machine");
}

export function serverPath(context: vscode.ExtensionContext): string {
  const chosen = vscode.workspace.getConfiguration(SECTION).get<string>("server.path")?.trim();
  return chosen
    ? chosen.replace(/^~(?=\/)/, os.homedir())
    : context.asAbsolutePath("dist/kernel-lens");
}

function madeSettings(
  context: vscode.ExtensionContext,
  isWanted: (scope: string) => boolean,
): Record<string, unknown> {
  const { properties } = (context.extension.packageJSON as Manifest).contributes.configuration;
  const settings = vscode.workspace.getConfiguration();
  const isMade = (key: string) => {
    const values = settings.inspect(key);
    return values?.globalValue !== undefined || values?.workspaceValue !== undefined;
  };
  return Object.fromEntries(
    Object.entries(properties)
      .filter(([key, { scope }]) => isWanted(scope) && isMade(key))
      .map(([key]) => [key.slice(SECTION.length + 1), settings.get(key)]),
  );
}
