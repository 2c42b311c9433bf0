// Say that work cannot be saved, while there is still time to export it.

import { element, say } from "./dom.js";
import * as store from "./store.js";

const CAUSES = {
  full: "This browser’s storage is full",
  blocked: "This browser blocks storage for the site",
};

export function storageWarning() {
  const warning = element("p", { role: "alert", class: "rl-warning" });
  store.watch(() => {
    const trouble = store.trouble();
    const advice = "so new work is not being saved. Use “Export all my work” before you leave the page.";
    say(warning, trouble ? `${CAUSES[trouble]}, ${advice}` : "");
  });
  return warning;
}
