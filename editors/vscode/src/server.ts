/** The language server's life: it starts with the first file that it can analyse. */

import * as os from "node:os";
import * as vscode from "vscode";
import {
  type ClientCapabilities,
  InlayHintRequest,
  type InitializeParams,
  LanguageClient,
  type LanguageClientOptions,
  RevealOutputChannelOn,
} from "vscode-languageclient/node";

import { HintedLines } from "./hintedLines";
import { forgetPicks, picks } from "./picks";
import { type Status, statusNotification } from "./protocol";
import { SECTION, otherSettings, programSettings, serverPath } from "./settings";
import type { TextViews } from "./textViews";
import type { TuningPanel } from "./tuning/panel";
import { type Place, TIME_COMMAND, TUNE_COMMAND } from "./tuning/protocol";

/** Files are chosen by name too, as another extension may have given them its own language. */
const ANALYSED = [
  {
    scheme: "file",
    pattern: "**/*.{cl,ocl,opencl,clcpp,cu,hip,ptx,s,S,sx,asm,ASM,nasm,cod,objdump,dis}",
  },
  { scheme: "file", pattern: "**/*.{c,cc,cp,cpp,cxx,c++,h,hh,hpp,hxx,cuh,clh,inl,rs,py,pyx}" },
  { scheme: "file", pattern: "**/*.{f,F,for,ftn,fpp,f77,f90,F90,f95,F95,f03,F03,f08,F08,f18}" },
  ...["opencl", "cuda-cpp", "hip", "ptx", "gas", "nasm", "asm"].flatMap((language) => [
    { scheme: "file", language },
    { scheme: "untitled", language },
  ]),
];

/** Their unsaved text counts for the files that include them. */
const HEADERS = { scheme: "file", pattern: "**/*.{inc,mac,def}" };

class Client extends LanguageClient {
  protected override fillInitializeParams(parameters: InitializeParams): void {
    super.fillInitializeParams(parameters);
    const ours: ClientCapabilities = { experimental: { kernelLens: true } };
    Object.assign(parameters.capabilities, ours);
  }
}

export class Server implements vscode.Disposable {
  readonly log = vscode.window.createOutputChannel("Kernel Lens", { log: true });
  private readonly changed = new vscode.EventEmitter<void>();
  /** Fires when a status or the figures may have changed. */
  readonly onDidChange = this.changed.event;
  private readonly received = new vscode.EventEmitter<Status>();
  /** Fires when a file's figures may have changed, or a compile for it starts or ends. */
  readonly onDidReceiveStatus = this.received.event;
  readonly hintedLines = new HintedLines();
  readonly statuses = new Map<string, Status>();
  showsHints = true;
  private started: Promise<Client | undefined> | undefined;
  private launchedWith = "";

  constructor(
    private readonly context: vscode.ExtensionContext,
    private readonly textViews: TextViews,
    private readonly tuning: TuningPanel,
  ) {
    context.subscriptions.push(
      vscode.workspace.onDidOpenTextDocument((document) => {
        this.startFor([document]);
      }),
      vscode.workspace.onDidCloseTextDocument(({ uri }) => this.statuses.delete(uri.toString())),
      vscode.workspace.onDidChangeConfiguration(async (change) => {
        for (const setting of ["cpu", "gpu", "profile"] as const) {
          if (change.affectsConfiguration(`${SECTION}.${setting}`))
            await forgetPicks(context, setting);
        }
        if (change.affectsConfiguration(SECTION)) await this.applySettings();
      }),
      vscode.workspace.onDidGrantWorkspaceTrust(() => this.applySettings()),
    );
    this.startFor(vscode.workspace.textDocuments);
  }

  /** The client, when it is running and analyses this document. */
  async clientFor(document: vscode.TextDocument): Promise<LanguageClient | undefined> {
    return isAnalysed(document) ? this.started : undefined;
  }

  async restart(): Promise<void> {
    const stopped = this.stop();
    this.started = stopped.then(() => this.start());
    await this.started;
  }

  async stop(): Promise<void> {
    const client = await this.started;
    // A server that does not answer is killed, and that is reported as an error.
    await client?.dispose().catch((error: unknown) => {
      this.log.warn(String(error));
    });
    this.statuses.clear();
    this.changed.fire();
  }

  async toggleHints(): Promise<void> {
    this.showsHints = !this.showsHints;
    const feature = (await this.started)?.getFeature(InlayHintRequest.method);
    for (const { document } of vscode.window.visibleTextEditors) {
      feature?.getProvider(document)?.onDidChangeInlayHints.fire();
    }
  }

  dispose(): void {
    this.changed.dispose();
    this.received.dispose();
    this.log.dispose();
  }

  private startFor(documents: readonly vscode.TextDocument[]): void {
    if (documents.some(isAnalysed)) this.started ??= this.start();
  }

  private async start(): Promise<Client | undefined> {
    const command = serverPath(this.context);
    this.launchedWith = JSON.stringify(programSettings(this.context));
    // Outside the workspace, so that a relative path cannot reach a program of the workspace's.
    const executable = { command, args: ["lsp"], options: { cwd: os.homedir() } };
    const client = new Client(SECTION, "Kernel Lens", executable, this.clientOptions());
    client.onNotification(statusNotification, (status) => {
      this.statuses.set(status.uri, status);
      this.received.fire(status);
      this.changed.fire();
    });
    try {
      await client.start();
      return client;
    } catch (error) {
      this.log.error(`Cannot start ${command}: ${String(error)}. Check ${SECTION}.server.path.`);
      return undefined;
    }
  }

  private clientOptions(): LanguageClientOptions {
    return {
      documentSelector: [...ANALYSED, HEADERS],
      initializationOptions: programSettings(this.context),
      outputChannel: this.log,
      revealOutputChannelOn: RevealOutputChannelOn.Never,
      middleware: {
        workspace: {
          configuration: ({ items }) =>
            items.map(() => ({ ...otherSettings(this.context), ...picks(this.context) })),
        },
        provideInlayHints: async (document, range, token, next) => {
          const hints = this.showsHints ? await next(document, range, token) : [];
          if (hints) this.hintedLines.note(document, range, hints);
          this.changed.fire();
          return hints;
        },
        executeCommand: async (command, parameters, next) => {
          const running = await this.started;
          if (running && [TIME_COMMAND, TUNE_COMMAND].includes(command)) {
            await this.tuning.run(running, command, parameters[0] as Place);
            return;
          }
          const table: unknown = await next(command, parameters);
          if (typeof table === "string") await this.textViews.show("Sweep.txt", table);
        },
      },
    };
  }

  async applySettings(): Promise<void> {
    if (!this.started) return;
    const client = await this.started;
    if (this.launchedWith !== JSON.stringify(programSettings(this.context))) {
      await this.restart();
    } else {
      await client?.sendNotification("workspace/didChangeConfiguration", { settings: null });
    }
  }
}

function isAnalysed(document: vscode.TextDocument): boolean {
  return vscode.languages.match(ANALYSED, document) > 0;
}
