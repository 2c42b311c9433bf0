// What the build has told this page, and where the site's files are.

/** @type {import("./types").PageFacts} */
export const facts = JSON.parse(document.getElementById("rl-page")?.textContent ?? "");

/** The folder of these scripts. The site may be served below any path. */
export const scripts = new URL(".", /** @type {HTMLScriptElement} */ (document.currentScript).src);

export const root = new URL("../..", scripts);
