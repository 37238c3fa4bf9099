/** The messages of a timed sweep. docs/editors.md describes them. */

import { NotificationType } from "vscode-languageclient/node";

export const TIME_COMMAND = "kernel-lens.time";
export const TUNE_COMMAND = "kernel-lens.tune";
export const APPLY_COMMAND = "kernel-lens.applyFastest";

export interface Place {
  uri: string;
  line: number;
}

export interface TuningRow {
  cells: string[];
  label: string;
  timeMs: number | null;
  isBest: boolean;
}

export interface TuningView {
  title: string;
  done: number;
  total: number;
  header: string[];
  rows: TuningRow[];
  notes: string[];
  winner: { label: string; values: [string, string][] } | null;
}

export const tuningNotification = new NotificationType<{ run: number; view: TuningView }>(
  "kernelLens/tuning",
);
