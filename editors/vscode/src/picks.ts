/**
 * The targets and the profile that the user has picked in this workspace. They are kept apart from
 * the settings, so that a pick works in an untrusted folder too, and leaves a configured list of
 * GPUs as it is.
 */

import type * as vscode from "vscode";

import type { Targets } from "./protocol";

/** As the server takes them, among the settings. */
interface Picks {
  cpu?: string;
  /** By language. */
  pickedGpus?: Record<string, string[]>;
  profile?: string;
}

const KEY = "picks";

export function picks(context: vscode.ExtensionContext): Picks {
  return context.workspaceState.get<Picks>(KEY, {});
}

/** No name takes the pick back. */
export async function pick(
  context: vscode.ExtensionContext,
  { setting, language }: Targets,
  name: string | undefined,
): Promise<void> {
  const earlier = picks(context);
  const pickedGpus = { ...earlier.pickedGpus, [language]: name ? [name] : [] };
  await save(context, { ...earlier, ...(setting === "cpu" ? { cpu: name } : { pickedGpus }) });
}

/** An empty path unloads the profile, even one that the editor's settings name. */
export async function pickProfile(context: vscode.ExtensionContext, path: string): Promise<void> {
  await save(context, { ...picks(context), profile: path });
}

/** A change of the setting itself is the user's later word. */
export async function forgetPicks(
  context: vscode.ExtensionContext,
  setting: Targets["setting"] | "profile",
): Promise<void> {
  await save(context, {
    ...picks(context),
    [setting === "gpu" ? "pickedGpus" : setting]: undefined,
  });
}

async function save(context: vscode.ExtensionContext, changed: Picks): Promise<void> {
  const made = Object.entries(changed).filter(([, value]) => value !== undefined);
  await context.workspaceState.update(KEY, Object.fromEntries(made));
}
