/** A timed sweep as a page with no script: its progress, a chart of the fastest, and every row. */

import { type Html, markup } from "../report/html";
import type { TuningRow, TuningView } from "./protocol";

export type State = "running" | "cancelled" | "done";

export interface Links {
  cancel: string;
  apply: string;
}

const MOST_BARS = 12;

export function tuningSection(view: TuningView, state: State, links: Links): Html {
  const count = `${view.done} of ${view.total}`;
  const progress =
    state === "running"
      ? markup`<progress value="${view.done}" max="${Math.max(view.total, 1)}"></progress>
          ${view.total > 0 ? count : "Building"} · <a href="command:${links.cancel}">Cancel</a>`
      : markup`${state === "done" ? `Finished ${view.done}` : `Cancelled after ${count}`}`;
  const apply =
    view.winner && state !== "running"
      ? markup` · <a href="command:${links.apply}">Apply ${view.winner.label}</a>`
      : "";
  return markup`<section>
    <h1>${view.title}</h1>
    <p>${progress}${apply}</p>
    ${view.notes.map((note) => markup`<p class="quiet">${note}</p>`)}
    ${chart(view.rows)}${table(view)}
  </section>`;
}

function chart(rows: TuningRow[]): Html | string {
  const timed = rows.flatMap(({ timeMs, ...row }) => (timeMs === null ? [] : [{ timeMs, ...row }]));
  const shown = timed.sort((one, other) => one.timeMs - other.timeMs).slice(0, MOST_BARS);
  const longest = shown.at(-1)?.timeMs;
  if (!longest || shown.length < 2) return "";
  const bars = shown.map(
    ({ label, timeMs, isBest }) => markup`<tr class="${isBest ? "limit" : ""}">
      <td>${label}</td>
      <td class="track"><div class="bar" style="width: ${(100 * timeMs) / longest}%"></div></td>
      <td class="figure">${Number(timeMs.toPrecision(4))} ms</td>
    </tr>`,
  );
  return markup`<h2>The fastest ${shown.length}</h2><table class="bounds">${bars}</table>`;
}

/** A row's note stands below it, as in a last column it would be beyond a narrow panel's edge. */
function table({ header, rows }: TuningView): Html | string {
  if (rows.length === 0) return "";
  const figures = header.filter((name) => name !== "notes");
  const line = ({ cells, isBest }: TuningRow) => {
    const note = cells[figures.length];
    return markup`<tr class="${isBest ? "limit" : ""}">
      ${cells.slice(0, figures.length).map((cell) => markup`<td class="figure">${cell}</td>`)}
    </tr>
    ${note ? markup`<tr><td class="note below" colspan="${figures.length}">↳ ${note}</td></tr>` : ""}`;
  };
  return markup`<h2>All rows</h2>
    <table class="rows">
      <tr>${figures.map((name) => markup`<th>${name}</th>`)}</tr>
      ${rows.map(line)}
    </table>`;
}
