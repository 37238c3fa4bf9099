// Follows docs/tutorial.md in a real VS Code, and retakes its picture: `npm run screenshot:tutorial`.
// It needs what scripts/test installs.

import fs from "node:fs";

import { Editor, repository } from "../test/editor.mjs";

const editor = new Editor();
try {
  await editor.start({
    files: { "dot.c": fs.readFileSync(`${repository}/docs/examples/dot.c`, "utf8") },
    settings: {
      "kernelLens.cpu": "znver3",
      "workbench.colorTheme": "Dark Modern",
      "breadcrumbs.enabled": false,
      "editor.lightbulb.enabled": "off",
      "editor.hover.above": false,
    },
    viewport: { width: 900, height: 800 },
    scale: 1.5,
  });
  const { page } = editor;
  await editor.open("dot.c");
  await editor.command("View: Toggle Primary Side Bar Visibility");
  await editor.expect(editor.line("long i"), /3\.0 cy\/element/);
  const hover = page.locator(".monaco-hover", { hasText: "Cures" });
  // The cures are compiled after the hint has come.
  while (!(await hover.isVisible())) {
    await page.keyboard.press("Escape");
    await editor.goTo("long i");
    await page.keyboard.press("Home");
    await editor.command("Show or Focus Hover");
    await hover.waitFor({ timeout: 3000 }).catch(() => undefined);
  }
  const editors = await page.locator(".part.editor").boundingBox();
  const { y, height } = await hover.boundingBox();
  await page.screenshot({
    path: `${repository}/docs/images/tutorial.png`,
    clip: { ...editors, height: y + height + 12 - editors.y },
  });

  await page.keyboard.press("Escape");
  await page.keyboard.press("Control+.");
  await page.locator(".action-widget .monaco-list-row.focused", { hasText: "znver3" }).waitFor();
  await page.keyboard.press("Enter");
  await editor.expect(editor.line("long i"), /0\.13 cy\/element \(was 3\.0\), 8 lanes x4/);
} finally {
  await editor.stop();
}
