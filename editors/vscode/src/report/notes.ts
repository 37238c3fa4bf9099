/** The sentences of a section. The lead says what to do, so it stands above the figures. */

import { type Html, markup } from "./html";

interface Notes {
  lead: string | null;
  notes: string[];
}

export function leadParagraph({ lead }: Notes): Html {
  return lead === null ? markup`` : markup`<p class="lead">${lead}</p>`;
}

export function noteList({ lead, notes }: Notes): Html {
  const others = notes.filter((note) => note !== lead);
  return markup`<ul>${others.map((note) => markup`<li>${note}</li>`)}</ul>`;
}
