// "Your agent at work": run a lab's later cells, and show each one's results in its own place.

import { element } from "./dom.js";
import { show } from "./outputs.js";
import { requestFor } from "./request.js";
import { runner } from "./runner.js";
import { root } from "./site.js";

/** @import { Output, Plan } from "./types" */

const CODE = "from rlnotes.browser.sections import run_section\nrun_section(globals(), **section)";
const INVITATION = "Run this section with your code, to see your own curve and agent below.";
const NOT_FETCHED = "The package’s runs could not be fetched. Check the connection, and run again.";

/**
 * @param {HTMLElement} cell
 * @param {import("./trying-types").AgentPlan} editor
 * @param {Plan} plan
 */
export function agent(cell, editor, plan) {
  const { setup, shown } = editor;
  let kept = "";
  /** @type {HTMLElement[]} The results of the last run. */
  let results = [];

  const request = () => ({
    ...requestFor(editor, plan),
    cell: { title: editor.title, code: CODE },
    inputs: { section: { setup, cells: shown, kept } },
  });
  const running = runner(request, { began, ended, draw, pressed });

  function began() {
    cell.querySelector(":scope > .cell_output")?.remove();
    for (const result of results) result.remove();
    results = [];
  }

  /**
   * @param {HTMLElement} status
   * @param {Output | {kind: "place", place: number}} output
   */
  function draw(status, output) {
    if (output.kind === "place") {
      const label = { role: "group", "aria-label": "From your run" };
      const result = element("div", { class: "rl-work rl-yours tex2jax_ignore", ...label });
      result.append(element("div", { class: "rl-result" }));
      document.getElementById(`work-place-${output.place}`)?.append(result);
      results.push(result);
    } else {
      const box = /** @type {HTMLElement | undefined} */ (results.at(-1)?.firstElementChild);
      show(box && !["error", "note"].includes(output.kind) ? box : status, output);
    }
  }

  /** Say where the figures are, since they may be out of sight. */
  function ended() {
    const links = Object.entries({ ".rl-chart": "your curve", ".rl-watch": "your agent" });
    const found = links.flatMap(([selector, text]) => {
      const place = results.find((result) => result.querySelector(selector))?.parentElement;
      return place ? [" and ", element("a", { href: `#${place.id}` }, text)] : [];
    });
    if (!found.length) return;
    running.status.append(element("p", { class: "rl-note" }, "See ", ...found.slice(1), " below."));
  }

  async function pressed() {
    running.warm();
    try {
      // From the disk nothing can be fetched, and the runner says what to do instead.
      if (!kept && location.protocol !== "file:") kept = await fetchRuns(editor.name);
    } catch {
      running.clear();
      show(running.status, { kind: "error", text: NOT_FETCHED });
      return;
    }
    running.run();
  }

  cell
    .querySelector(":scope > .cell_input")
    ?.after(
      element("p", { class: "rl-note" }, INVITATION),
      element("div", { class: "rl-buttons" }, ...running.buttons, running.activity),
      running.status,
    );
  cell.classList.add("rl-work", "tex2jax_ignore");
  cell.setAttribute("role", "group");
  cell.setAttribute("aria-label", editor.title);
}

/**
 * @param {string} name
 * @returns {Promise<string>} What tools/at_work.py has kept of the package's runs.
 */
async function fetchRuns(name) {
  const response = await fetch(new URL(`_static/runs/${name}.json`, root), { cache: "no-cache" });
  return (await response.json()).kept;
}
