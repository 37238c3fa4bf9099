/** A profile: the file's hottest lines, against time where the tool keeps times. */

import type { ProfileReport } from "../protocol";
import { type Html, markup } from "./html";

export function profileSection(profile: ProfileReport, revealCommand: string): Html {
  const rows = profile.rows.map(
    ({ line, text, summary, overTime }) => markup`<tr>
      <td class="figure"><a href="command:${revealCommand}?%5B${line}%5D">${line + 1}</a></td>
      <td>${summary}</td>
      <td><div class="timeline">${overTime.map(stretch)}</div></td>
      <td class="code" title="${text}">${text}</td>
    </tr>`,
  );
  const hasTimes = profile.rows.some((row) => row.overTime.length > 0);
  const axis = hasTimes ? "Share over time" : "";
  return markup`<section>
    <h1>${profile.title}</h1>
    <table class="profile">
      <thead><tr><th></th><th></th><th class="quiet">${axis}</th><th></th></tr></thead>
      <tbody>${rows}</tbody>
    </table>
    <ul>${profile.notes.map((note) => markup`<li>${note}</li>`)}</ul>
  </section>`;
}

function stretch(share: number): Html {
  const percent = Math.round(100 * share);
  return markup`<span style="--heat: ${percent}%" title="${percent}%"></span>`;
}
