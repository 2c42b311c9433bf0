// "Your work": how much is solved, and the buttons that take the work elsewhere.

import { countSolved } from "./contents.js";
import { button, element, say } from "./dom.js";
import { facts } from "./site.js";
import { storageWarning } from "./storage-warning.js";
import * as store from "./store.js";
import { exportWork, importWork } from "./work-file.js";

const WHERE =
  "Your code is saved as you type, in this browser alone. Export it to keep a copy, or to carry on in another browser.";

/**
 * @param {string[]} names This page's exercises.
 * @param {HTMLElement[]} buttons To come before those that every panel has.
 */
export function panel(names = [], ...buttons) {
  const tally = element("span");
  const all = Object.values(facts.contents).flat();
  store.watch(() => {
    const here = names.length ? `${countSolved(names)} of ${names.length} on this page, and ` : "";
    say(tally, `You have solved ${here}${countSolved(all)} of ${all.length} in the book.`);
  });

  const outcome = element("p", { "aria-live": "polite", class: "rl-imported" });
  const chooser = element("input", { type: "file", hidden: "" });
  chooser.addEventListener("change", async () => {
    const [file] = chooser.files ?? [];
    if (!file) return;
    say(outcome, "");
    const refused = (/** @type {Error} */ error) =>
      `${file.name} was not imported. ${error.message}`;
    say(outcome, await importWork(file).catch(refused));
    chooser.value = "";
  });

  buttons.push(
    button("Export all my work", exportWork),
    button("Import work", () => chooser.click()),
  );
  return element(
    "div",
    {
      class: "rl-your-work tex2jax_ignore mathjax_ignore",
      role: "group",
      "aria-label": "Your work",
    },
    element("p", {}, element("strong", {}, "Your work. "), tally, ` ${WHERE}`),
    storageWarning({ role: "alert" }), // each editor shows it too, but it is read out only once
    element("div", { class: "rl-buttons" }, ...buttons, chooser),
    outcome,
  );
}
