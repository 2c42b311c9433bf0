// A text box of the book's, made to work: its function is called on what the reader types.

import { element } from "./dom.js";
import { codeOf, requestFor } from "./request.js";
import { runner } from "./runner.js";
import { savedEditor } from "./saved-editor.js";
import * as store from "./store.js";

const PAUSE = 500; // milliseconds without a key, before the text is read

/**
 * @param {HTMLElement} cell
 * @param {import("./trying-types").TextBoxPlan} editor
 * @param {import("./types").Plan} plan
 */
export function textBox(cell, editor, plan) {
  const { call, choice, title } = editor;
  const options = choice.values.map((value) => element("option", {}, String(value)));
  const select = element("select", { class: "rl-button" }, ...options);
  select.selectedIndex = choice.start;
  const chooser = element("label", {}, choice.name === "gamma" ? "γ " : `${choice.name} `, select);

  const code = `from rlnotes.browser.typed import show_parts\nshow_parts(${call.function}, values)`;
  const request = () => ({
    ...requestFor(editor, plan),
    cell: { title, code },
    inputs: { values: { [call.text]: codeOf(editor), [choice.name]: Number(select.value) } },
  });
  const running = runner(request, { began: takeOver });
  const saved = savedEditor(editor, { run: running.run, typed: runSoon });
  saved.element.querySelector("[role=textbox]")?.setAttribute("aria-label", title);

  let timer = 0;
  /** It waits for a run to end, since to stop one is to start Python again. */
  function runSoon() {
    running.warm();
    clearTimeout(timer);
    const isBusy = () => running.status.getAttribute("aria-busy") === "true";
    timer = setTimeout(() => (isBusy() ? runSoon() : running.run()), PAUSE);
  }
  select.addEventListener("change", runSoon);
  saved.reset.addEventListener("click", runSoon);
  running.buttons[1].addEventListener("click", () => clearTimeout(timer));

  // The book's own slider and results need no Python, so they stay until the text changes.
  const printed = cell.querySelector(":scope > .cell_output");
  printed?.querySelector("textarea")?.closest("label")?.remove();
  printed?.querySelector(".rl-hint")?.remove();
  chooser.hidden = Boolean(printed);
  function takeOver() {
    const slider = printed?.isConnected && printed.querySelector("input");
    if (slider) select.selectedIndex = slider.valueAsNumber;
    printed?.remove();
    chooser.hidden = false;
  }

  const box = element(
    "div",
    { class: "cell rl-work rl-text tex2jax_ignore", role: "group", "aria-label": title },
    element("p", { class: "rl-note" }, element("strong", {}, `${title}. `), "Type in the box."),
    saved.element,
    element(
      "div",
      { class: "rl-buttons" },
      ...running.buttons,
      saved.reset,
      chooser,
      running.activity,
      saved.keys,
    ),
    saved.notices,
    running.status,
  );
  cell.insertBefore(box, printed);
  store.watch(() => codeOf(editor) !== editor.starter && takeOver());
}
