/** The report as a page with no script. Its colours are the theme's. */

import type { Report } from "../protocol";
import { Html, markup } from "./html";
import { kernelSection } from "./occupancyChart";
import { loopSection } from "./portHeatMap";
import { profileSection } from "./profileTimeline";
import style from "./style.css";
import { timelineSection } from "./timeline";

export function page(report: Report | undefined, revealCommand: string): string {
  const sections = [
    ...(report?.profile ? [profileSection(report.profile, revealCommand)] : []),
    ...(report?.loop
      ? [loopSection(report.loop, revealCommand), ...timelineSection(report.loop)]
      : []),
    ...(report?.kernels ?? []).map(kernelSection),
  ];
  const nothing = markup`<p class="quiet">No loop or kernel to report on in this file yet.</p>`;
  return wholePage(sections.length > 0 ? sections : nothing);
}

export function wholePage(body: Html | Html[]): string {
  return markup`<!doctype html>
    <html lang="en">
      <head>
        <meta charset="utf-8">
        <meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
        <style>${new Html(style)}</style>
      </head>
      <body>${body}</body>
    </html>`.markup;
}
