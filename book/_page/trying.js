// The places where the reader runs code that no check judges. tools/trying.py plans them.

import { agent } from "./agent.js";
import { element } from "./dom.js";
import { exercise } from "./exercise.js";
import { elsewhere } from "./jax-note.js";
import { textBox } from "./text-box.js";

/** @import { EditorPlan, Plan } from "./types" */

/**
 * An exercise's editor, which is neither ticked nor counted.
 * @param {HTMLElement} cell
 * @param {EditorPlan} editor
 * @param {Plan} plan
 */
function unchecked(cell, editor, plan) {
  exercise(cell, editor, plan);
  delete cell.dataset.exercise;
}

/**
 * An editor that stands for no cell of the notebook.
 * @param {EditorPlan} editor
 * @param {Plan} plan
 * @param {(Node | string)[]} invitation
 */
function tryIt(editor, plan, ...invitation) {
  const box = element("div", { class: "cell" });
  unchecked(box, editor, plan);
  const title = element("strong", {}, "Try it. ");
  box.prepend(element("p", { class: "rl-note" }, title, ...invitation));
  return box;
}

/** @param {string[]} names */
function listed(names) {
  const parts = new Intl.ListFormat("en-GB").formatToParts(names);
  return parts.map(({ type, value }) => (type === "element" ? element("code", {}, value) : value));
}

/** @type {Record<string, (cell: HTMLElement, editor: any, plan: Plan) => void>} */
export const TRYING = {
  agent,
  textBox,
  investigation: unchecked,

  gymnasium(cell) {
    cell.before(elsewhere("This section needs Gymnasium, and so a notebook. "));
  },

  table(cell, editor, plan) {
    const invitation = `${editor.title} is yours to edit. Change a number or add a row, and run it to see the new model solved.`;
    cell.after(tryIt(editor, plan, invitation));
  },

  scratch(_, /** @type {import("./trying-types").ScratchPlan} */ editor, plan) {
    const several = editor.problems.length > 1;
    const box = tryIt(
      editor,
      plan,
      `This cell is for your own experiments. It has this page’s problem${several ? "s" : ""} `,
      ...listed(editor.problems),
      ", as the text last defined ",
      several ? "them, and also " : "it, and also ",
      ...listed(["np", "rl"]),
      ".",
    );
    document.querySelector("section#exercises")?.before(box);
  },
};
