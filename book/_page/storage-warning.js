// Say that work cannot be saved, while there is still time to export it.

import { element, say } from "./dom.js";
import * as store from "./store.js";

const CAUSES = {
  full: "This browser’s storage is full",
  blocked: "This browser blocks storage for the site",
};

/** @param {Record<string, string>} attributes */
export function storageWarning(attributes = {}) {
  const warning = element("p", { class: "rl-warning", ...attributes });
  store.watch(() => {
    const trouble = store.trouble();
    const advice =
      "so new work is not being saved. Before you leave the page, use “Export all my work” below.";
    say(warning, trouble ? `${CAUSES[trouble]}, ${advice}` : "");
  });
  return warning;
}
