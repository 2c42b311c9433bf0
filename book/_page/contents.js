// Count the solved exercises beside each page in the contents.

import { element } from "./dom.js";
import { facts, root } from "./site.js";
import * as store from "./store.js";

/** @param {string[]} names */
export const countSolved = (names) => names.filter((name) => store.read(name)?.solved).length;

export function countInContents() {
  for (const link of document.querySelectorAll(".bd-docs-nav a")) {
    const { pathname } = /** @type {HTMLAnchorElement} */ (link);
    // A host may serve a page without its suffix, and the link to this page is just "#".
    const page = pathname.slice(root.pathname.length).replace(/(\.html)?$/, ".html");
    const names = facts.contents[page];
    if (!names) continue;
    const badge = element("span", { class: "rl-count", role: "img" });
    link.append(badge);
    store.watch(() => {
      const solved = countSolved(names);
      badge.hidden = solved === 0;
      badge.textContent = solved
        ? `${solved === names.length ? "✓ " : ""}${solved}/${names.length}`
        : "";
      badge.setAttribute("aria-label", `${solved} of ${names.length} solved`);
    });
  }
}
