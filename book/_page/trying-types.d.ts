// The plans that tools/trying.py makes, and the figures that rlnotes/display sends.

import type { EditorPlan } from "./types";

export interface AgentPlan extends EditorPlan {
  /** The book's statements that the cells need. */
  setup: string;
  /** Each cell's position in the notebook, and its code. */
  shown: [number, string][];
}

export interface ScratchPlan extends EditorPlan {
  problems: string[];
}

export interface TextBoxPlan extends EditorPlan {
  /** The book's function, and its argument that takes the text. */
  call: { function: string; text: string };
  /** Its other argument. `start` is a position in `values`. */
  choice: { name: string; values: number[]; start: number };
}

/** An SVG element: its tag, its attributes and its text. */
export type Shape = [string, Record<string, string>, string];

export interface Drawing {
  title: string;
  size: [number, number];
  shapes: Shape[];
  description: string;
}

export interface Chart {
  kind: "chart";
  panels: (Drawing & { legend: { label: string; shapes: Shape[] }[] })[];
  caption: string;
  alt: string;
}

export interface Animation {
  kind: "animation";
  panels: (Drawing & { headings: string[]; ending: string })[];
  film: {
    steps: number[];
    rate: number;
    panels: { drawings: Shape[][]; trails: Shape[][]; shown: number[]; readings: string[][] }[];
  };
  caption: string;
  alt: string;
}
