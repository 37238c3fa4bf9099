// Builds the .vsix for this platform, with the server inside: `npm run package [-- OUTPUT]`.
// KERNEL_LENS_BINARY names a server to pack in place of a fresh release build, and
// KERNEL_LENS_PLATFORM the platform that it is for, such as `darwin-arm64`.

import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";

import { createVSIX } from "@vscode/vsce";
import { build } from "esbuild";

const extension = path.resolve(import.meta.dirname, "..");
const root = path.resolve(extension, "../..");
const dist = path.join(extension, "dist");

function buildServer() {
  const messages = execFileSync(
    "cargo",
    ["build", "--release", "--message-format=json-render-diagnostics"],
    { cwd: root, encoding: "utf8", maxBuffer: Infinity, stdio: ["ignore", "pipe", "inherit"] },
  );
  const artifacts = messages.trim().split("\n").map(JSON.parse);
  return artifacts.findLast((artifact) => artifact.executable).executable;
}

const server = process.env.KERNEL_LENS_BINARY ?? buildServer();
fs.rmSync(dist, { recursive: true, force: true });
await build({
  entryPoints: [path.join(extension, "src/extension.ts")],
  outdir: dist,
  bundle: true,
  minify: true,
  platform: "node",
  external: ["vscode"],
  loader: { ".css": "text" },
});
fs.copyFileSync(server, path.join(dist, "kernel-lens"));
// A release has the licences of its crates beside the binary.
for (const folder of [root, path.dirname(server)]) {
  for (const name of fs.readdirSync(folder).filter((name) => /^(LICENSE|NOTICE)/.test(name))) {
    fs.copyFileSync(path.join(folder, name), path.join(dist, name));
  }
}
await createVSIX({
  cwd: extension,
  packagePath: path.resolve(process.argv[2] ?? path.join(extension, "kernel-lens.vsix")),
  target: process.env.KERNEL_LENS_PLATFORM ?? `${process.platform}-${process.arch}`,
  dependencies: false,
  allowMissingRepository: true,
  skipLicense: true,
});
