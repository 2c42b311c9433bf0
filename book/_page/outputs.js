// Draw what a run sends. It is data, and is only ever set as text.

import { element } from "./dom.js";
import { animation, chart } from "./figures.js";

/** @import { Output } from "./types" */

/** @param {{kind: string, text: string}} output */
const preformatted = ({ kind, text }) => element("pre", { class: `rl-${kind}` }, text);

/** @type {{[Kind in Output["kind"]]: (output: Output & {kind: Kind}) => HTMLElement}} */
const DRAW = {
  print: preformatted,
  value: preformatted,
  error: preformatted,
  note: ({ text }) => element("p", { class: "rl-note" }, text),
  verdict: ({ text, right }) =>
    element("pre", { class: `rl-verdict ${right ? "rl-right" : "rl-wrong"}` }, text),
  table,
  chart,
  animation,
};

/**
 * Add an output to the end of `box`.
 * @param {HTMLElement} box
 * @param {Output} output
 */
export function show(box, output) {
  const last = box.lastElementChild;
  if (output.kind === "print" && last?.className === "rl-print") {
    /** @type {Text} */ (last.firstChild).appendData(output.text);
  } else if (Object.hasOwn(DRAW, output.kind)) {
    box.append(/** @type {(output: Output) => HTMLElement} */ (DRAW[output.kind])(output));
  }
}

/** @param {{head: string[], rows: string[][], notes: string[]}} output */
function table({ head, rows, notes }) {
  const headings = head.map((text) =>
    text ? element("th", { scope: "col" }, text) : element("td"),
  );
  const body = rows.map(([label, ...cells]) =>
    element(
      "tr",
      {},
      element("th", { scope: "row" }, label),
      ...cells.map((text) => element("td", {}, text)),
    ),
  );
  return element(
    "div",
    { class: "rl-table", tabindex: "0", role: "group", "aria-label": "Table" },
    element(
      "table",
      {},
      element("thead", {}, element("tr", {}, ...headings)),
      element("tbody", {}, ...body),
    ),
    ...notes.map((text) => element("p", {}, text)),
  );
}
