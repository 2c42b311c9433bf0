// The page's homework sheet, with the reader's code in place of the starters.

import { downloadJson } from "./dom.js";
import { codeOf } from "./request.js";

/** @import { EditorPlan, NotebookCell, Plan } from "./types" */

/** @param {Plan} plan */
export function downloadNotebook(plan) {
  const waiting = [...plan.editors];
  /** @type {NotebookCell[]} */
  const cells = [];
  for (const cell of plan.notebook.cells) {
    const at = waiting.findIndex(({ starter }) => starter === cell.source);
    if (at < 0) {
      cells.push(cell);
      continue;
    }
    const [editor] = waiting.splice(at, 1);
    const source = borrowed(editor, plan, cells);
    if (source)
      cells.push({ ...cell, id: `${cell.id}-given`, source: `# From the book\n${source}` });
    cells.push({ ...cell, source: codeOf(editor) });
  }
  // These have no cell in the sheet, so they follow it if the reader has changed them.
  const blank = { cell_type: "code", metadata: {}, outputs: [], execution_count: null };
  for (const editor of waiting.filter(({ kind }) => kind === "scratch" || kind === "table")) {
    if (codeOf(editor) === editor.starter) continue;
    const given = borrowed({ ...editor, starter: "" }, plan, []);
    const source = `# ${editor.title}\n${given}\n\n${codeOf(editor)}`;
    cells.push({ ...blank, id: editor.name, source });
  }
  downloadJson(plan.filename, { ...plan.notebook, cells });
}

/**
 * The statements for any names that the reader takes from the book, and that the sheet lacks.
 * @param {EditorPlan} editor
 * @param {Plan} plan
 * @param {NotebookCell[]} before
 */
function borrowed(editor, plan, before) {
  const { statements, defines } = plan.contexts[editor.context];
  const starters = wordsOf(editor.starter);
  const words = wordsOf(codeOf(editor));
  const used = Object.keys(defines).filter((name) => words.has(name) && !starters.has(name));
  const positions = new Set(used.flatMap((name) => defines[name] ?? []));
  const present = before
    .filter((cell) => cell.cell_type === "code")
    .map((cell) => `\n${cell.source}\n`);
  const isMissing = (/** @type {string} */ code) =>
    !present.some((cell) => cell.includes(`\n${code}\n`));
  return statements.filter((code, i) => positions.has(i) && isMissing(code)).join("\n");
}

/** @param {string} code */
const wordsOf = (code) => new Set(code.match(/[\p{L}_][\p{L}\d_]*/gu));
