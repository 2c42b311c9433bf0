// Say where to do a step that the page cannot run.

import { element } from "./dom.js";
import { facts, root } from "./site.js";

/**
 * @param {HTMLElement} cell
 * @param {import("./types").EditorPlan} editor
 */
export function jaxNote(cell, editor) {
  cell.dataset.needsJax = editor.name;
  cell.append(elsewhere("This step needs JAX, which cannot run in the page. "));
}

/** @param {string} why */
export function elsewhere(why) {
  const source = document.querySelector("a.btn-download-source-button")?.getAttribute("href") ?? "";
  const note = element("p", { class: "rl-elsewhere" }, why);
  if (facts.binder)
    note.append(element("a", { href: facts.binder }, "Open it on Binder"), ", or run ");
  else note.append("Run ");
  note.append(
    element("a", { href: source, download: "" }, "this page’s notebook"),
    " in JupyterLab ",
    element(
      "a",
      { href: new URL("book/intro.html#three-ways-to-read", root).href },
      "on your own machine",
    ),
    ".",
  );
  return note;
}
