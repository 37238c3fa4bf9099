/** What the server speaks beyond LSP. docs/editors.md describes each message. */

import {
  NotificationType,
  type Range,
  RequestType,
  type TextDocumentIdentifier,
  type TextDocumentPositionParams,
  type WorkspaceEdit,
} from "vscode-languageclient/node";

export interface Status {
  uri: string;
  targets: string[];
  busy: boolean;
  missingToolchain: string | null;
  wrongTool: { setting: string; message: string } | null;
}

export interface Targets {
  setting: "cpu" | "gpu";
  language: string;
  current: string[];
  choices: { name: string; description: string }[];
  pinned: boolean;
}

export type MarkerStyle = "llvm-mca" | "osaca" | "bytes" | "none";

export interface Report {
  loop: LoopReport | null;
  kernels: KernelReport[];
  profile: ProfileReport | null;
}

export interface LoopReport {
  title: string;
  summary: string;
  bounds: { name: string; cycles: number; limits: boolean }[];
  /** It is also the first of the notes. */
  lead: string | null;
  notes: string[];
  table: {
    ports: Port[];
    otherPorts: Port[];
    rows: { line: number; text: string; cycles: number[]; note: string }[];
    leftOut: number;
  };
  /** Lines for a fixed-width font. The first is a sentence, and the last a key. */
  timeline: string[];
}

export interface Port {
  name: string;
  kind: "vector" | "integer" | "load" | "store" | "memory";
  total: number;
  busiest: boolean;
}

export interface KernelReport {
  title: string;
  summary: string;
  /** It is also the first of the notes. */
  lead: string | null;
  notes: string[];
  registerName: string;
  occupancyUnit: string;
  registers: number | null;
  occupancy: number | null;
  steps: { registers: number; occupancy: number }[];
}

export interface ProfileReport {
  title: string;
  notes: string[];
  rows: { line: number; text: string; summary: string; overTime: number[] }[];
}

export interface HotLine {
  uri: string;
  line: number;
  share: number;
  summary: string;
  text: string;
}

interface DocumentParams {
  textDocument: TextDocumentIdentifier;
}

export const statusNotification = new NotificationType<Status>("kernelLens/status");

export const isaRequest = new RequestType<TextDocumentPositionParams, string, void>(
  "kernelLens/isa",
);

export const reportRequest = new RequestType<TextDocumentPositionParams, Report, void>(
  "kernelLens/report",
);

export const targetsRequest = new RequestType<DocumentParams, Targets, void>("kernelLens/targets");

export const hottestRequest = new RequestType<DocumentParams, HotLine[], void>(
  "kernelLens/hottest",
);

export const markersRequest = new RequestType<
  DocumentParams & { range: Range; style: MarkerStyle },
  { edit: WorkspaceEdit; warning: string | null },
  void
>("kernelLens/markers");
