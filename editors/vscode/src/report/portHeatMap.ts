/** A loop: its bounds as bars, and its cycles by instruction and port as a heat map. */

import type { LoopReport, Port } from "../protocol";
import { type Html, markup } from "./html";
import { leadParagraph, noteList } from "./notes";

export function loopSection(loop: LoopReport, revealCommand: string): Html {
  return markup`<section>
    <h1>${loop.summary}</h1>
    <p class="quiet">${loop.title}</p>
    ${leadParagraph(loop)}
    <h2>Bounds, in cycles per iteration</h2>
    ${boundBars(loop.bounds)}
    <h2>Ports, in cycles per iteration</h2>
    ${heatMap(loop.table, revealCommand)}
    ${otherPorts(loop.table.otherPorts)}
    ${noteList(loop)}
  </section>`;
}

function boundBars(bounds: LoopReport["bounds"]): Html {
  const highest = Math.max(...bounds.map((bound) => bound.cycles));
  const rows = bounds.map(
    ({ name, cycles, limits }) => markup`<tr class="${limits ? "limit" : ""}">
      <td>${name}</td>
      <td class="figure">${figure(cycles)}</td>
      <td class="track"><div class="bar" style="width: ${share(cycles, highest)}%"></div></td>
    </tr>`,
  );
  return markup`<table class="bounds">${rows}</table>`;
}

function heatMap({ ports, rows, leftOut }: LoopReport["table"], revealCommand: string): Html {
  const hottest = Math.max(0, ...rows.flatMap((row) => row.cycles));
  const highestTotal = Math.max(0, ...ports.map((port) => port.total));
  const body = rows.map(
    ({ line, text, cycles, note }) => markup`<tr>
      <td class="figure"><a href="command:${revealCommand}?%5B${line}%5D">${line + 1}</a></td>
      <td class="code" title="${text}">${text}</td>
      ${cycles.map((value) => cell(value, hottest))}
      <td class="note">${note}</td>
    </tr>`,
  );
  const names = ports.map(
    ({ name, busiest }) =>
      markup`<th class="${busiest ? "busiest" : ""}"><span>${name}</span></th>`,
  );
  const hasLongNames = ports.some(({ name }) => name.length > 3);
  const total = leftOut > 0 ? `Total, with ${leftOut} more instructions` : "Total";
  return markup`<table class="heat-map ${hasLongNames ? "upright" : ""}" style="--ports: ${ports.length}">
    <thead>
      <tr class="kinds"><td></td><td></td>${kinds(ports)}</tr>
      <tr><th></th><th></th>${names}</tr>
    </thead>
    <tbody>${body}</tbody>
    <tfoot>
      <tr><td></td><td>${total}</td>${ports.map((port) => cell(port.total, highestTotal))}</tr>
    </tfoot>
  </table>`;
}

/** A heading over each run of ports that do one kind of work. */
function kinds(ports: Port[]): Html[] {
  return [...new Set(ports.map((port) => port.kind))].map((kind) => {
    const count = ports.filter((port) => port.kind === kind).length;
    return markup`<td colspan="${count}">${kind === "integer" ? "int" : kind}</td>`;
  });
}

function otherPorts(ports: Port[]): Html {
  const totals = ports.map(({ name, total }) => `${name} ${figure(total)}`).join(", ");
  return ports.length > 0 ? markup`<p class="quiet">Other ports: ${totals}.</p>` : markup``;
}

function cell(cycles: number, hottest: number): Html {
  const text = figure(cycles);
  return text === "0.0"
    ? markup`<td class="heat"></td>`
    : markup`<td class="heat" style="--heat: ${share(cycles, hottest)}%">${text.replace(/^0/, "")}</td>`;
}

function share(value: number, most: number): number {
  return most > 0 ? Math.round((100 * value) / most) : 0;
}

/** As the hints write it: 4.0, 0.33, 20.8. */
function figure(cycles: number): string {
  return cycles >= 10 ? cycles.toFixed(1) : cycles.toFixed(2).replace(/0$/, "");
}
