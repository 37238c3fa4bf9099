/** A kernel: its occupancy against its registers, as a staircase with the kernel's place on it. */

import type { KernelReport } from "../protocol";
import { type Html, markup } from "./html";
import { leadParagraph, noteList } from "./notes";

const WIDTH = 480;
const HEIGHT = 240;
const MARGIN = { left: 46, right: 16, top: 26, bottom: 40 };

/** The least room between two labels on an axis. */
const LABEL_GAP = { x: 24, y: 14 };

export function kernelSection(kernel: KernelReport): Html {
  const { registers, occupancy, steps } = kernel;
  const body =
    registers !== null && occupancy !== null && steps.length > 0
      ? chart(kernel, registers, occupancy)
      : markup`<p class="quiet">There is no chart, as occupancy is not known for this kernel.</p>`;
  return markup`<section>
    <h1>${kernel.summary}</h1>
    <p class="quiet">${kernel.title}</p>
    ${leadParagraph(kernel)}
    ${body}
    ${noteList(kernel)}
  </section>`;
}

function chart(kernel: KernelReport, registers: number, occupancy: number): Html {
  const { steps, registerName, occupancyUnit } = kernel;
  const counts = steps.map((step) => step.registers);
  const levels = steps.map((step) => step.occupancy);
  const x = scale(Math.max(registers, ...counts), MARGIN.left, WIDTH - MARGIN.right);
  const y = scale(Math.max(occupancy, ...levels), HEIGHT - MARGIN.bottom, MARGIN.top);
  const stairs = steps.map((step) => `V${y(step.occupancy)}H${x(step.registers)}`).join("");
  const columns = spaced(counts, x, LABEL_GAP.x).map(
    (count) => markup`<text x="${x(count)}" y="${y(0) + 15}" class="middle">${count}</text>`,
  );
  const rows = spaced(levels, y, LABEL_GAP.y).map(
    (level) => markup`<path class="grid" d="M${x(0)} ${y(level)}H${WIDTH - MARGIN.right}"/>
      <text x="${x(0) - 6}" y="${y(level) + 4}" class="end">${level}</text>`,
  );
  const place = `${registers} ${registerName}: ${occupancy} ${occupancyUnit}`;
  const side = x(registers) > WIDTH / 2 ? "end" : "start";
  return markup`<h2>Occupancy against ${registerName}, all else equal</h2>
    <svg viewBox="0 0 ${WIDTH} ${HEIGHT}" role="img" aria-label="${place}">
      ${rows}${columns}
      <path class="stairs" d="M${x(0)} ${y(0)}${stairs}V${y(0)}Z"/>
      <circle cx="${x(registers)}" cy="${y(occupancy)}" r="5"/>
      <text x="${x(registers)}" y="${y(occupancy) - 11}" class="place ${side}">${place}</text>
      <text x="${(MARGIN.left + WIDTH) / 2}" y="${HEIGHT - 4}" class="middle">${registerName}</text>
      <text transform="translate(12 ${(y(0) + MARGIN.top) / 2}) rotate(-90)" class="middle">${occupancyUnit}</text>
    </svg>`;
}

function scale(most: number, from: number, to: number): (value: number) => number {
  return (value) => Math.round(from + ((to - from) * value) / Math.max(most, 1));
}

/** The values whose labels do not run into the one before. */
function spaced(values: number[], position: (value: number) => number, gap: number): number[] {
  let last = -Infinity;
  return values.filter((value) => {
    const fits = Math.abs(position(value) - last) >= gap;
    if (fits) last = position(value);
    return fits;
  });
}
