// The data that passes between the build, the page, its storage and the worker.

/** A cell that the reader works in. tools/editors.py makes these. */
export interface EditorPlan {
  /** Which of working.js's makers builds it. */
  kind: string;
  name: string;
  title: string;
  starter: string;
  /** The editors whose code is run before this one's. */
  earlier: string[];
  /** Its position in `Plan.contexts`. */
  context: number;
  given: string[];
  /** The book's code to run between the earlier editors and this one. */
  preface?: string;
}

/** The book's code above an editor, and the statements that make each name. */
export interface Context {
  statements: string[];
  defines: Record<string, number[] | null>;
}

export interface NotebookCell {
  id: string;
  cell_type: string;
  source: string;
}

export interface Plan {
  editors: EditorPlan[];
  contexts: Context[];
  notebook: { cells: NotebookCell[] };
  filename: string;
}

/** What book/_ext/rlbook/working.py writes into every page. */
export interface PageFacts {
  /** Each page's exercises, by its address from the site's root. */
  contents: Record<string, string[]>;
  isFront: boolean;
  binder: string | null;
  plan: Plan | null;
}

/** Some code, and when it was last changed, as an ISO date. */
export interface Version {
  code: string;
  saved: string;
}

/** All that is kept for one editor. */
export interface Work extends Version {
  /** The starter from which the code was begun. */
  starter: string;
  solved: boolean;
  /** What a reset, an import or another tab has replaced, newest first. */
  earlier: Version[];
}

export interface Cell {
  title: string;
  code: string;
}

/** As `Request` in rlnotes/browser/runs.py. */
export interface Request extends Context {
  exercise: string;
  cell: Cell;
  earlier: Cell[];
  given: string[];
  preface?: string;
  inputs?: Record<string, unknown>;
}

/** As rlnotes/browser/outputs.py makes them. */
export type Output =
  | import("./trying-types").Chart
  | import("./trying-types").Animation
  | { kind: "print" | "value" | "note" | "error"; text: string }
  | { kind: "verdict"; text: string; right: boolean }
  | { kind: "table"; head: string[]; rows: string[][]; notes: string[] };

export type WorkerMessage =
  | { type: "progress"; loaded: number; total: number }
  | { type: "ready" }
  | { type: "output"; output: Output }
  | { type: "done"; solved: boolean; spent: boolean }
  | { type: "failed"; reason: string };

// esbuild fills these in.
declare global {
  const WORKER_VERSION: string;
  const RUNTIME: {
    files: Record<string, { bytes: number; version: string }>;
    wheel: string;
    info: import("pyodide").LockfileInfo;
  };
}
