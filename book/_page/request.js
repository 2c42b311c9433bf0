// What to send to Python for an editor.

import * as store from "./store.js";

/** @import { EditorPlan, Plan, Request } from "./types" */

/**
 * What an editor holds. A starter that the reader has left alone follows the book's.
 * @param {EditorPlan} editor
 */
export function codeOf({ name, starter }) {
  const work = store.read(name);
  return work && work.code !== work.starter ? work.code : starter;
}

/**
 * @param {EditorPlan} editor
 * @param {Plan} plan
 * @returns {Request}
 */
export function requestFor(editor, plan) {
  const cell = (/** @type {EditorPlan} */ one) => ({ title: one.title, code: codeOf(one) });
  return {
    ...plan.contexts[editor.context],
    exercise: editor.kind === "exercise" ? editor.name : "",
    cell: cell(editor),
    earlier: plan.editors.filter(({ name }) => editor.earlier.includes(name)).map(cell),
    given: editor.given,
    preface: editor.preface,
  };
}
