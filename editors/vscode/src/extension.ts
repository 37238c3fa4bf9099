import * as vscode from "vscode";

import { alignHints } from "./alignment";
import { insertMarkers, onActiveFile, removeMarkers, selectTarget, timeLoop } from "./commands";
import { IsaView } from "./isaView";
import { refreshOutline } from "./outline";
import { loadProfile, showHottestLines, unloadProfile } from "./profile";
import { ReportPanel } from "./report/panel";
import { Server } from "./server";
import { showStatusItem } from "./statusItem";
import { TextViews } from "./textViews";
import { installToolchain, offerToolSetting, offerToolchain } from "./toolchain";
import { TuningPanel } from "./tuning/panel";
import { TIME_COMMAND, TUNE_COMMAND } from "./tuning/protocol";

let running: Server | undefined;

export function activate(context: vscode.ExtensionContext): void {
  const textViews = new TextViews(context);
  const tuning = new TuningPanel(context);
  const server = (running = new Server(context, textViews, tuning));
  const report = new ReportPanel(context, server);
  const isa = new IsaView(context, server, textViews);
  refreshOutline(context, server);
  offerToolSetting(context, server);
  showStatusItem(context, server);
  alignHints(context, server);
  offerToolchain(context, server);

  const commands: Record<string, () => unknown> = {
    showReport: () => onActiveFile(server, (_, editor) => report.show(editor)),
    showIsa: () => onActiveFile(server, (client, editor) => isa.show(client, editor)),
    timeKernel: () => onActiveFile(server, tuning.atCursor(TIME_COMMAND)),
    tune: () => onActiveFile(server, tuning.atCursor(TUNE_COMMAND)),
    insertMarkers: () => onActiveFile(server, insertMarkers),
    removeMarkers: () => onActiveFile(server, removeMarkers),
    selectTarget: () => onActiveFile(server, selectTarget(context, server)),
    loadProfile: () => loadProfile(context, server),
    unloadProfile: () => unloadProfile(context, server),
    showHottestLines: () => onActiveFile(server, showHottestLines),
    timeLoop: () => onActiveFile(server, timeLoop),
    toggleHints: () => server.toggleHints(),
    restart: () => server.restart(),
    installToolchain: () => {
      installToolchain(context, server);
    },
    showLog: () => {
      server.log.show();
    },
  };
  for (const [name, command] of Object.entries(commands)) {
    context.subscriptions.push(vscode.commands.registerCommand(`kernelLens.${name}`, command));
  }
  context.subscriptions.push(server);
}

export async function deactivate(): Promise<void> {
  await running?.stop();
}
