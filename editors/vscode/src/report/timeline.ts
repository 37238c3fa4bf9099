/** Where a loop's instructions wait in the simulated core. */

import type { LoopReport } from "../protocol";
import { type Html, markup } from "./html";

/** A run of one of these marks in a row's chart gets the class of its colour. */
const CLASSES: Record<string, string> = { "=": "port-wait", E: "executes", L: "executes" };

export function timelineSection({ timeline }: LoopReport): Html[] {
  const [summary, header, ...rest] = timeline;
  if (summary === undefined || header === undefined) return [];
  // The ruler starts with a 0, above the chart's first cycle.
  const chartStart = header.indexOf("0");
  const row = (text: string) => {
    const runs = text.slice(chartStart).match(/(.)\1*/g) ?? [];
    const chart = runs.map(
      (run) => markup`<span class="${CLASSES[run.charAt(0)] ?? "quiet"}">${run}</span>`,
    );
    return markup`${text.slice(0, chartStart)}${chart}\n`;
  };
  return [
    markup`<h3>Timeline</h3>
      <p>${summary}</p>
      <pre class="pipeline">${header}\n${rest.slice(0, -1).map(row)}</pre>
      <p class="quiet key">${rest.at(-1) ?? ""}</p>`,
  ];
}
