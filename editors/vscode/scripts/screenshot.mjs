// Retakes the manual's pictures in a real VS Code: `npm run screenshot`. It needs what scripts/test
// installs.

import fs from "node:fs";

import { Editor, repository } from "../test/editor.mjs";

const EXAMPLES = ["dot.c", "dot.s", "reverse.cl"];

const editor = new Editor();

/** The editors, from their tabs down to an element. */
async function save(name, lowest) {
  await editor.page.mouse.move(0, 0);
  const editors = await editor.page.locator(".part.editor").boundingBox();
  const last = await lowest.boundingBox();
  await editor.page.screenshot({
    path: `${repository}/docs/images/${name}.png`,
    clip: { ...editors, height: last.y + last.height + 12 - editors.y },
  });
}

async function open(name) {
  await editor.page.keyboard.press("Control+P");
  await editor.pick(name);
}

try {
  const read = (name) => [name, fs.readFileSync(`${repository}/docs/examples/${name}`, "utf8")];
  await editor.start({
    files: Object.fromEntries(EXAMPLES.map(read)),
    settings: {
      "kernelLens.cpu": "znver3",
      "kernelLens.gpu": ["gfx90a"],
      "workbench.colorTheme": "Dark Modern",
      "breadcrumbs.enabled": false,
      "editor.lightbulb.enabled": "off",
      "editor.occurrencesHighlight": "off",
      "editor.scrollBeyondLastLine": false,
      "editor.renderLineHighlight": "none",
    },
    viewport: { width: 1300, height: 830 },
    scale: 1.5,
  });
  await editor.command("View: Toggle Primary Side Bar Visibility");

  await open("dot.s");
  await editor.line("cy/iter").waitFor();
  await editor.command("Kernel Lens: Show Report");
  await editor.report.locator(".heat-map").waitFor();
  await save("report", editor.report.locator(".heat-map"));
  await editor.command("View: Close All Editors");

  await editor.page.setViewportSize({ width: 900, height: 420 });
  await open("reverse.cl");
  await editor.line("peak").waitFor();
  await editor.command("View: New Editor Group Below");
  await open("dot.c");
  await editor.line("cy/element").waitFor();
  await save("hints", editor.line("return sum"));
} finally {
  await editor.stop();
}
