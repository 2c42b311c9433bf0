// The fold from which a reader gets back code that was replaced.

import { button, element } from "./dom.js";

/** @import { Version } from "./types" */

/** @param {{restore: (version: Version) => void, forget: (version: Version) => void}} actions */
export function versions({ restore, forget }) {
  const summary = element("summary");
  const fold = element("details", { class: "rl-versions", hidden: "" }, summary);
  let shown = "[]";

  /** @param {Version} version */
  function entry(version) {
    const when = new Date(version.saved).toLocaleString([], {
      dateStyle: "medium",
      timeStyle: "short",
    });
    const remove = () => confirm("Delete this version for good?") && forget(version);
    const buttons = [button("Restore", () => restore(version)), button("Delete", remove)];
    return element(
      "div",
      { role: "group", "aria-label": `Version of ${when}` },
      element("pre", {}, version.code),
      element("div", { class: "rl-buttons" }, ...buttons, when),
    );
  }

  /** @param {Version[]} earlier */
  function set(earlier) {
    if (shown === JSON.stringify(earlier)) return;
    shown = JSON.stringify(earlier);
    fold.hidden = earlier.length === 0;
    summary.textContent = `Earlier versions (${earlier.length})`;
    fold.replaceChildren(summary, ...earlier.map(entry));
  }

  return { element: fold, set };
}
