/** "Time This Kernel" and "Tune": the panel that fills while a kernel runs. */

import * as vscode from "vscode";
import {
  ExecuteCommandRequest,
  type LanguageClient,
  ResponseError,
} from "vscode-languageclient/node";

import { wholePage } from "../report/page";
import { type Links, type State, tuningSection } from "./page";
import { APPLY_COMMAND, type Place, type TuningView, tuningNotification } from "./protocol";

const LINKS: Links = { cancel: "kernelLens.cancelTuning", apply: "kernelLens.applyFastest" };
const NO_ROWS = { done: 0, total: 0, header: [], rows: [], notes: [], winner: null };

interface Run {
  id: number;
  client: LanguageClient;
  uri: string;
  view: TuningView;
  cancellation: vscode.CancellationTokenSource;
}

export class TuningPanel {
  private panel: vscode.WebviewPanel | undefined;
  private latest: Run | undefined;

  constructor(private readonly context: vscode.ExtensionContext) {
    context.subscriptions.push(
      vscode.commands.registerCommand(LINKS.cancel, () => this.latest?.cancellation.cancel()),
      vscode.commands.registerCommand(LINKS.apply, () => this.applyFastest()),
    );
  }

  atCursor(command: string) {
    return (client: LanguageClient, { document, selection }: vscode.TextEditor): Promise<void> => {
      const uri = client.code2ProtocolConverter.asUri(document.uri);
      return this.run(client, command, { uri, line: selection.active.line });
    };
  }

  /** A new run ends the one before, as two would spoil each other's times. */
  async run(client: LanguageClient, command: string, place: Place): Promise<void> {
    this.latest?.cancellation.cancel();
    const run: Run = (this.latest = {
      id: (this.latest?.id ?? 0) + 1,
      client,
      uri: place.uri,
      view: { title: "Starting", ...NO_ROWS },
      cancellation: new vscode.CancellationTokenSource(),
    });
    const panel = (this.panel ??= this.create());
    panel.reveal(undefined, true);
    this.show(run, "running");
    // This takes the place of the last run's handler.
    client.onNotification(tuningNotification, ({ run: id, view }) => {
      if (id !== run.id || run.cancellation.token.isCancellationRequested) return;
      run.view = view;
      this.show(run, "running");
    });
    const { token } = run.cancellation;
    try {
      const parameters = { command, arguments: [{ ...place, run: run.id }] };
      run.view = await client.sendRequest<TuningView>(
        ExecuteCommandRequest.method,
        parameters,
        token,
      );
      this.show(run, "done");
    } catch (error) {
      if (token.isCancellationRequested) {
        this.show(run, "cancelled");
        return;
      }
      if (run === this.latest) panel.dispose();
      explain(error);
    }
  }

  private create(): vscode.WebviewPanel {
    const panel = vscode.window.createWebviewPanel(
      "kernelLens.tuning",
      "Kernel Lens Times",
      { viewColumn: vscode.ViewColumn.Beside, preserveFocus: true },
      { enableCommandUris: [LINKS.cancel, LINKS.apply], localResourceRoots: [] },
    );
    panel.onDidDispose(() => {
      this.panel = undefined;
      this.latest?.cancellation.cancel();
    });
    this.context.subscriptions.push(panel);
    return panel;
  }

  private show(run: Run, state: State): void {
    if (!this.panel || run !== this.latest) return;
    this.panel.webview.html = wholePage(tuningSection(run.view, state, LINKS));
  }

  private async applyFastest(): Promise<void> {
    if (!this.latest?.view.winner) return;
    const { client, uri } = this.latest;
    const { values } = this.latest.view.winner;
    const parameters = { command: APPLY_COMMAND, arguments: [{ uri, values }] };
    await client.sendRequest(ExecuteCommandRequest.type, parameters).catch(explain);
  }
}

/** The server's refusals say why, so they are shown as they are. */
function explain(error: unknown): void {
  if (!(error instanceof ResponseError)) throw error;
  void vscode.window.showInformationMessage(error.message);
}
