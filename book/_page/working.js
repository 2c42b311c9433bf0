// The script of a page that has editors.

import { countInContents } from "./contents.js";
import { button } from "./dom.js";
import { exercise } from "./exercise.js";
import { jaxNote } from "./jax-note.js";
import { downloadNotebook } from "./notebook.js";
import { panel } from "./panel.js";
import { facts } from "./site.js";
import { TRYING } from "./trying.js";

/** @import { EditorPlan, Plan } from "./types" */

/**
 * What each kind of editor does to the cell that the build has marked for it.
 * @type {Record<string, (cell: HTMLElement, editor: EditorPlan, plan: Plan) => void>}
 */
const MAKERS = { exercise, jax: jaxNote, ...TRYING };

const plan = /** @type {Plan} */ (facts.plan);
const cellOf = (/** @type {EditorPlan} */ { name }) =>
  /** @type {HTMLElement} */ (document.getElementById(`work-${name}`));

countInContents();
for (const editor of plan.editors) MAKERS[editor.kind](cellOf(editor), editor, plan);

const exercises = plan.editors.filter(({ kind }) => kind === "exercise");
if (exercises.length) {
  const download = button("Download as a notebook", () => downloadNotebook(plan));
  const section = cellOf(exercises[exercises.length - 1]).closest("section");
  section?.append(
    panel(
      exercises.map(({ name }) => name),
      download,
    ),
  );
}
