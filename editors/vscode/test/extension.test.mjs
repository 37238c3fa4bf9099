// Uses the packaged extension as a user does: `cargo test --test editors vs_code`.

import assert from "node:assert/strict";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { after, before, test } from "node:test";

import { Editor, repository } from "./editor.mjs";

const TILE = `#define SIZE 64
__kernel void tile(__global float *data) {
    __local float tile[SIZE];
    tile[get_local_id(0)] = data[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    data[get_global_id(0)] = tile[SIZE - 1 - get_local_id(0)];
}
`;

const ROOT = `.L1:
\tcvtsi2sd %rdi, %xmm0
\tsqrtsd %xmm0, %xmm0
\tmovsd %xmm0, (%rsi)
\tdecq %rdi
\tjne .L1
\tret
`;

const editor = new Editor();
const inWorkspace = (name) => path.join(editor.workspace, name);
const statusItem = () => editor.page.locator('[id="kernel-lens.kernel-lens.target"]');
const outline = () => editor.page.locator(".outline-element");
const linesOf = (name) => editor.page.locator(`[data-uri$="${name}"] .view-line`);
const toastButton = (name) =>
  editor.page.locator(".notification-toast").getByRole("button", { name });
const allLines = () => editor.page.locator(".view-line");

/** Each step builds on the last, so after a failure the others would only wait in vain. */
let failed = false;
function step(name, body) {
  test(name, async (context) => {
    if (failed) return context.skip("an earlier step failed");
    try {
      await body(editor.page);
    } catch (error) {
      failed = true;
      const picture = path.join(repository, "target/vscode-failure.png");
      await editor.page.screenshot({ path: picture });
      context.diagnostic(`See ${picture}`);
      throw error;
    }
  });
}

async function expectHover(pattern) {
  await editor.command("Show or Focus Hover");
  await editor.expect(editor.page.locator(".monaco-hover"), pattern);
  await editor.page.keyboard.press("Escape");
}

async function codeAction(title, keys = "Control+Shift+R") {
  const offer = editor.page.locator(".action-widget .monaco-list-row", { hasText: title });
  // An action may wait for the compiler, and an open menu does not change.
  for (let attempts = 1; !(await offer.isVisible()); attempts++) {
    assert.ok(attempts <= 30, `${title} is not offered`);
    await editor.page.keyboard.press("Escape");
    await editor.page.keyboard.press(keys);
    await offer.waitFor({ timeout: 5000 }).catch(() => undefined);
  }
  const focused = editor.page.locator(".action-widget .monaco-list-row.focused");
  while (!(await focused.textContent()).includes(title))
    await editor.page.keyboard.press("ArrowDown");
  await editor.page.keyboard.press("Enter");
}

before(async () => {
  const planted = inWorkspace("planted");
  await editor.start({
    files: {
      "chain.s": "chain:\n.L1:\n\timulq $(1<<3), %rax, %rax\n\tdecq %rdi\n\tjne .L1\n\tret\n",
      "hot.s": "hot:\n.L1:\n\tpopcntq %rcx, %rax\n\tjmp .L1\n",
      "tile.cl": TILE,
      "dot.c": fs.readFileSync(`${repository}/docs/examples/dot.c`, "utf8"),
      "tunable.cl": fs.readFileSync(`${repository}/fixtures/kernels/tunable.cl`, "utf8"),
      "empty.cu": "__global__ void empty() {}\n",
      "root.s": ROOT,
      "host.py": `SOURCE = """\n${TILE.replace("#define SIZE 64\n", "")}"""\n`,
      "spill.cl": fs.readFileSync(`${repository}/fixtures/kernels/spill.cl`, "utf8"),
      planted: `#!/bin/sh\ntouch "$0.ran"\n`,
      ".vscode/settings.json": {
        "kernelLens.server.path": planted,
        "kernelLens.tools.clang": planted,
        "kernelLens.cpu": "znver3",
      },
    },
  });
  fs.chmodSync(planted, 0o755);
});

after(() => editor.stop());

step("an assembly file has hints, and a pick overrules an untrusted folder's target", async () => {
  await editor.open("chain.s");
  await editor.expect(editor.line(".L1:"), /cy\/iter.*znver3/);
  await statusItem().click();
  await editor.pick("skylake-avx512");
  // Longer than the 43 characters at which VS Code cuts hints by default.
  await editor.expect(editor.line(".L1:"), /3\.0 cy\/iter, latency via rax \(skylake-avx512\)$/);
  await editor.expect(editor.line("imulq"), /1\.0 cy {2}lat 3 {2}carried/);
  await editor.expect(statusItem(), /skylake-avx512/);
});

step("a loop has a hover and a report, and both follow an edit", async (page) => {
  await editor.goTo(".L1:");
  await expectHover(/3\.0 cycles per iteration.*Carried chain/s);
  await editor.line("imulq").getByText("carried").hover();
  await editor.expect(page.locator(".monaco-hover"), /Throughput/);
  await editor.command("Kernel Lens: Show Report");
  await editor.expect(editor.report.locator(".heat-map"), /p1.*imulq \$\(1<<3\).*carried/s);
  await editor.goTo("decq");
  await page.keyboard.insertText("\timulq %rdx, %rax\n");
  await editor.expect(editor.line(".L1:"), /6\.0 cy\/iter/);
  await editor.report.locator("h1", { hasText: "6.0 cy/iter" }).waitFor();
});

step("markers come by code action and by command, and go again", async () => {
  await editor.goTo("decq");
  await codeAction("OSACA");
  await editor.expect(allLines(), /OSACA-END/);
  await editor.command("Kernel Lens: Remove Markers");
  await editor.line("OSACA").waitFor({ state: "detached" });
  await editor.goTo("decq");
  await editor.command("Kernel Lens: Insert Markers");
  await editor.pick("llvm-mca comments");
  await editor.expect(allLines(), /LLVM-MCA-BEGIN/);
});

step("hints switch off and on, and come back after a restart", async () => {
  await editor.command("Kernel Lens: Toggle Hints");
  await editor.line("cy/iter").waitFor({ state: "detached" });
  await editor.command("Kernel Lens: Toggle Hints");
  await editor.line("cy/iter").waitFor();
  await editor.command("Kernel Lens: Restart Server");
  await editor.command("Kernel Lens: Show Log");
  await editor.expect(allLines(), /kernel-lens \S+ started.*kernel-lens \S+ started/s);
  await editor.command("View: Toggle Panel Visibility");
  await editor.expect(editor.line(".L1:"), /6\.0 cy\/iter/);
});

step("a quick fix follows a loop's advice", async () => {
  await editor.open("root.s");
  await editor.expect(editor.line(".L1:"), /latency via xmm0/);
  await editor.goTo("sqrtsd");
  await codeAction("Zero xmm0 first", "Control+.");
  await editor.expect(editor.line(".L1:"), /square roots/);
});

step("a kernel has a hint that follows an edit, a hover, a chart and its ISA", async (page) => {
  await editor.open("tile.cl");
  await editor.expect(editor.line("__kernel"), /VGPR \d+.*LDS 256/);
  await page.locator(".pane-header", { hasText: "Outline" }).click();
  await editor.expect(outline(), /tile.*LDS 256/);
  await statusItem().click();
  await editor.pick("gfx90a");
  await editor.expect(statusItem(), /gfx90a/);
  await editor.expect(outline(), /occ 8\/8$/);
  await editor.goTo("#define");
  await page.keyboard.press("End");
  await page.keyboard.type("0");
  await editor.expect(editor.line("__kernel"), /LDS (2560|2\.5K)/);
  await editor.expect(outline(), /^tile(?!.*stale).*LDS 2560/);
  await editor.line("__kernel").getByText("tile", { exact: true }).click();
  await expectHover(/gfx90a/);
  await editor.report.locator("svg .place", { hasText: "waves per SIMD" }).waitFor();
  await editor.expect(editor.line("get_global_id"), /inst/);
  await editor.command("Kernel Lens: Show ISA");
  await editor.expect(allLines(), /s_load_/);
});

step("the ISA view follows an edit, and marks code that is old", async (page) => {
  await editor.goTo("#define");
  await page.keyboard.type("?");
  await editor.expect(linesOf("ISA.asm"), /STALE/);
  await page.keyboard.press("Backspace");
  await editor.line("STALE").waitFor({ state: "detached" });
});

step("a sweep opens its table, and leaves the ISA view open", async (page) => {
  await editor.goTo("#define");
  await codeAction("Sweep SIZE");
  await editor.expect(linesOf("Sweep.txt"), /SIZE.*640/s);
  assert.equal(await page.locator(".tab", { hasText: "ISA.asm" }).count(), 1);
});

step("tuning fills a panel, can be cancelled, and applies the fastest", async () => {
  await editor.command("View: Close Editors in Other Groups");
  await editor.open("tunable.cl");
  await editor.goTo("__kernel");
  await codeAction("Tune");
  await editor.expect(editor.report.locator("body"), /3 of 4.*The fastest 2.*wrong result/s);
  await editor.report.getByRole("link", { name: "Cancel" }).click();
  await editor.report.getByRole("link", { name: /Apply STEP=[12]/ }).click();
  await editor.expect(allLines(), /#define STEP [12]/);
});

step("a profile gives hints, lines against time, and a list of the hottest lines", async (page) => {
  const sample = (time) => `${time},s_waitcnt vmcnt(0),/ci/hot.s:${time < 30 ? 3 : 4}\n`;
  const samples = Array.from({ length: 40 }, (_, time) => sample(time)).join("");
  editor.write("samples.csv", `Sample_Timestamp,Instruction,Instruction_Comment\n${samples}`);
  await editor.open("hot.s");
  await editor.command("Kernel Lens: Load Profile");
  await editor.pick("samples.csv", inWorkspace("samples.csv"));
  await editor.expect(editor.line("popcntq"), /75%, waits for memory/);
  await editor.command("Kernel Lens: Show Report");
  await editor.report.locator(".timeline span").nth(79).waitFor();
  await editor.command("Kernel Lens: Show Hottest Lines");
  await editor.pick("25%, waits for memory");
  await page.getByText("Ln 4, Col 1").waitFor();
  await editor.command("Kernel Lens: Unload Profile");
  await editor.line("waits for memory").waitFor({ state: "detached" });
});

step("a loop in C has a hint", async () => {
  await editor.open("dot.c");
  await editor.expect(editor.line("long i"), /cy\/element/);
});

step("a quick fix supplies the macro that a kernel in a Python string lacks", async (page) => {
  await editor.open("host.py");
  await page.locator(".squiggly-error").first().waitFor();
  await editor.line("__local").getByText("SIZE").click();
  await codeAction("Define SIZE", "Control+.");
  await editor.expect(editor.line("__kernel"), /VGPR \d+/);
});

step("a pick in a CUDA file leaves OpenCL files alone", async () => {
  await editor.open("empty.cu");
  await editor.expect(statusItem(), /sm_/);
  await statusItem().click();
  await editor.pick("sm_75");
  await editor.expect(statusItem(), /sm_75/);
  await editor.open("tile.cl");
  await editor.expect(statusItem(), /gfx90a$/);
});

step("a spill follows the kernel's name, and is among the problems", async (page) => {
  await editor.open("spill.cl");
  await editor.expect(editor.line("void spill"), /void spill\s*spills \d+, VGPR/);
  await editor.command("View: Focus Problems");
  await editor.expect(page.locator(".markers-panel .marker-code"), /spill/);
});

step("a bad key is marked in kernel-lens.toml", async (page) => {
  // The list draws only the rows in view, and every open file has the problem too.
  await editor.command("View: Toggle Maximized Panel");
  editor.write("kernel-lens.toml", "gpus = 1\n");
  const files = page.locator(".markers-panel .resource-label-container");
  await editor.expect(files, /kernel-lens\.toml/);
  fs.rmSync(inWorkspace("kernel-lens.toml"));
  await editor.expect(files, /^(?!.*kernel-lens\.toml)/s);
  await editor.command("View: Toggle Maximized Panel");
});

step("a wrong clang gives one message, whose button opens its setting", async (page) => {
  editor.setMachineSettings({ "kernelLens.tools.clang": "/usr/bin/gcc" });
  const button = toastButton("Open Setting");
  await button.first().waitFor();
  assert.equal(await button.count(), 1);
  await button.click();
  await editor.expect(page.locator(".setting-item-title"), /Tools: Clang/);
  await page.keyboard.press("Control+W");
});

step("a missing toolchain gives one message, whose button installs it", async (page) => {
  // The real server and the real `doctor`, on a machine whose conda copies the tests' own tools.
  const server = path.join(editor.folder, "server");
  const prefix = `${server}.data/kernel-lens/toolchain`;
  const data = process.env.XDG_DATA_HOME ?? `${os.homedir()}/.local/share`;
  const tools = `${data}/kernel-lens/toolchain`;
  const conda = `#!/bin/sh
    mkdir -p "${prefix}" && ln -s "${tools}/bin" "${tools}/lib" "${prefix}"`;
  const script = `#!/bin/sh
    export XDG_DATA_HOME="$0.data" PATH="$0.bin:$PATH" KERNEL_LENS_CLANG="${prefix}/bin/clang"
    exec "${process.env.KERNEL_LENS_BINARY}" "$@"`;
  fs.mkdirSync(`${server}.bin`);
  fs.writeFileSync(`${server}.bin/micromamba`, conda, { mode: 0o755 });
  fs.writeFileSync(server, script, { mode: 0o755 });
  editor.setMachineSettings({ "kernelLens.server.path": server });
  const button = toastButton("Install Toolchain");
  await button.first().waitFor();
  assert.equal(await button.count(), 1);
  await button.click();
  // VS Code opens no terminal in an untrusted workspace.
  await page.getByRole("button", { name: /^Trust .*Continue/ }).click();
  await editor.expect(allLines(), /VGPR \d+/);
  assert.ok(fs.existsSync(`${prefix}/bin/clang`));
});

step("the workspace's settings chose no program, before or after it was trusted", () => {
  assert.ok(!fs.existsSync(inWorkspace("planted.ran")));
});
