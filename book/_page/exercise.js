// Put an editor, its buttons and its result in the place of a starter cell.

import { element, say } from "./dom.js";
import { codeOf, requestFor } from "./request.js";
import { runner } from "./runner.js";
import { savedEditor } from "./saved-editor.js";
import * as store from "./store.js";

/**
 * @param {HTMLElement} cell
 * @param {import("./types").EditorPlan} editor
 * @param {import("./types").Plan} plan
 */
export function exercise(cell, editor, plan) {
  let hasRun = false;
  const running = runner(() => requestFor(editor, plan), {
    began() {
      hasRun = true;
      refresh();
    },
    ended: (solved) => solved && saved.update((work) => ({ ...work, solved })),
  });
  const saved = savedEditor(editor, { run: running.run, typed: running.warm });
  saved.reset.addEventListener("click", () => {
    running.clear();
    hasRun = false;
    refresh();
  });
  const tick = element("span", { class: "rl-tick" });
  const printed = cell.querySelector(":scope > .cell_output");

  /** What the book printed for the starter stays only while it is true of the editor. */
  function refresh() {
    printed?.toggleAttribute("hidden", hasRun || codeOf(editor) !== editor.starter);
    say(tick, store.read(editor.name)?.solved ? "✓ Solved" : "");
  }

  cell.querySelector(":scope > .cell_input")?.remove();
  cell.prepend(
    saved.element,
    element(
      "div",
      { class: "rl-buttons" },
      ...running.buttons,
      saved.reset,
      running.activity,
      saved.keys,
      tick,
    ),
    saved.notices,
    running.status,
  );
  cell.classList.add("rl-work", "tex2jax_ignore", "mathjax_ignore");
  cell.dataset.exercise = editor.name;
  cell.setAttribute("role", "group");
  cell.setAttribute("aria-label", editor.title);
  store.watch(refresh);
}
