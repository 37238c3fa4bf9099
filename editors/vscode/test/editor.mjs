// A real VS Code with the packaged extension: code-server in Chromium, on loopback.

import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

import { chromium } from "playwright-core";

export const repository = path.resolve(import.meta.dirname, "../../..");

/** Only a hang takes this long, however loaded the machine. */
const PATIENCE_MS = 180_000;

const prefix =
  process.env.KERNEL_LENS_EDITORS ??
  path.join(process.env.XDG_CACHE_HOME ?? `${os.homedir()}/.cache`, "kernel-lens-dev/editors");

const QUIET_WORKBENCH = {
  "chat.disableAIFeatures": true,
  "editor.minimap.enabled": false,
  "files.autoSave": "off",
  "git.enabled": false,
  // The workspace starts untrusted, as a freshly cloned one does.
  "security.workspace.trust.startupPrompt": "never",
  "security.workspace.trust.banner": "never",
  "workbench.secondarySideBar.defaultVisibility": "hidden",
  "workbench.startupEditor": "none",
  "workbench.tips.enabled": false,
};

function write(file, content) {
  fs.mkdirSync(path.dirname(file), { recursive: true });
  fs.writeFileSync(file, typeof content === "string" ? content : JSON.stringify(content));
}

function findChromium() {
  const folders = process.env.PATH.split(path.delimiter);
  const names = ["chromium", "chromium-browser", "google-chrome"];
  const found = names
    .flatMap((name) => folders.map((it) => path.join(it, name)))
    .find(fs.existsSync);
  if (!found) throw new Error("chromium is not on PATH: run scripts/test");
  return found;
}

export class Editor {
  folder = fs.mkdtempSync(path.join(os.tmpdir(), "kernel-lens-vscode-"));
  workspace = path.join(this.folder, "workspace");

  /** `files` maps names in the workspace to their text. */
  async start({ files, settings = {}, viewport = { width: 1400, height: 900 }, scale = 1 }) {
    for (const [name, content] of Object.entries(files)) this.write(name, content);
    write(`${this.folder}/data/User/settings.json`, { ...QUIET_WORKBENCH, ...settings });
    this.setMachineSettings({});
    const address = await this.#startCodeServer();
    this.browser = await chromium.launch({
      executablePath: findChromium(),
      args: [
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
        "--disable-quic",
      ],
    });
    this.page = await this.browser.newPage({ viewport, deviceScaleFactor: scale });
    this.page.setDefaultTimeout(PATIENCE_MS);
    await this.page.route(
      (url) => url.protocol.startsWith("http") && url.origin !== address,
      (route) => route.abort(),
    );
    await this.page.goto(`${address}/?folder=${encodeURIComponent(this.workspace)}`);
    await this.page.locator(".explorer-item").first().waitFor();
  }

  async stop() {
    await this.browser?.close();
    if (this.server?.exitCode === null) {
      process.kill(-this.server.pid, "SIGKILL");
      await once(this.server, "exit");
    }
    fs.rmSync(this.folder, { recursive: true, force: true, maxRetries: 10 });
  }

  write(name, content) {
    write(path.join(this.workspace, name), content);
  }

  /** Where a user of a remote VS Code names programs. */
  setMachineSettings(settings) {
    write(`${this.folder}/data/Machine/settings.json`, settings);
  }

  async open(name) {
    await this.page.locator(".explorer-item").getByText(name, { exact: true }).dblclick();
    await this.page.locator(`.monaco-editor.focused[data-uri$="${name}"]`).waitFor();
  }

  async command(title) {
    await this.page.keyboard.press("F1");
    await this.pick(title, `>${title}`);
  }

  async pick(label, typed = label) {
    await this.page.locator(".quick-input-box input").fill(typed);
    await this.page.locator(".quick-input-list .label-name", { hasText: label }).first().click();
  }

  /** The first line of an editor that holds the text, hints included. */
  line(text) {
    return this.page.locator(".view-line", { hasText: text }).first();
  }

  /** Waits until an element's text matches. Editors draw blanks as no-break spaces. */
  async expect(locator, pattern) {
    const deadline = Date.now() + PATIENCE_MS;
    for (;;) {
      // A panel replaces its frame as it is drawn again.
      const texts = await locator.allTextContents().catch((error) => [String(error)]);
      const text = texts.join("\n").replaceAll("\u00a0", " ");
      if (pattern.test(text)) return;
      if (Date.now() > deadline) throw new Error(`wanted ${pattern} in ${JSON.stringify(text)}`);
      await sleep(100);
    }
  }

  /** Puts the cursor at the start of a line. */
  async goTo(text) {
    await this.line(text).click({ position: { x: 1, y: 5 }, force: true });
  }

  get report() {
    return this.page.frameLocator("iframe.webview").frameLocator("#active-frame");
  }

  async #startCodeServer() {
    const vsix = path.join(this.folder, "kernel-lens.vsix");
    execFileSync(process.execPath, [`${repository}/editors/vscode/scripts/package.mjs`, vsix]);
    const node = path.join(prefix, "bin/node");
    const common = [
      path.join(prefix, "share/code-server/out/node/entry.js"),
      `--config=${this.folder}/config.yaml`,
      `--user-data-dir=${this.folder}/data`,
      `--extensions-dir=${this.folder}/extensions`,
    ];
    const env = { ...process.env, EXTENSIONS_GALLERY: "{}", TMPDIR: this.folder };
    execFileSync(node, [...common, "--install-extension", vsix], { env });
    const flags = ["--bind-addr=127.0.0.1:0", "--auth=none"].concat(
      ["telemetry", "update-check", "proxy"].map((it) => `--disable-${it}`),
    );
    const stdio = ["ignore", "pipe", "inherit"];
    this.server = spawn(node, [...common, ...flags], { env, stdio, detached: true });
    return new Promise((resolve, reject) => {
      let printed = "";
      this.server.on("exit", () => reject(new Error(`code-server ended: ${printed}`)));
      this.server.stdout.on("data", (data) => {
        const address = (printed += data).match(/(http:\/\/127\.0\.0\.1:\d+)\//);
        if (address) resolve(address[1]);
      });
    });
  }
}
