// An editor whose code is saved as it is typed, and which follows what other tabs save.

import { KEYS, codeEditor } from "./code-editor.js";
import { button, element, say } from "./dom.js";
import { codeOf } from "./request.js";
import { storageWarning } from "./storage-warning.js";
import * as store from "./store.js";
import { versions } from "./versions.js";
import { edited, replaced, untouched } from "./work.js";

/** @import { EditorPlan, Work } from "./types" */

const WORTH_KEEPING = 60; // characters, or about a line
const RESET = "Your code is kept under “Earlier versions”.";
const CHANGED =
  "The book’s starter has changed since you began. Your code is as you left it, and Reset gives the new starter.";

/**
 * @param {EditorPlan} editor
 * @param {{run: () => void, typed: () => void}} hooks
 */
export function savedEditor(editor, { run, typed }) {
  const { name, title, starter } = editor;
  let known = codeOf(editor); // what this tab last saw saved
  let wasReset = false;

  /** @returns {Work} */
  function current() {
    const work = store.read(name) ?? untouched(starter);
    return work.code === work.starter ? { ...work, code: starter, starter } : work;
  }

  /** @param {(work: Work) => Work} change */
  const update = (change) => store.write([[name, change(current())]]);

  const keys = element("span", { class: "rl-keys", id: `keys-${name}` }, KEYS);
  const code = codeEditor({
    code: known,
    attributes: { "aria-label": `Your code for ${title}`, "aria-describedby": keys.id },
    run,
    typed(text, removed) {
      const seen = known;
      [known, wasReset] = [text, false];
      // Undo does not outlive the page, so keep code that is pasted over or deleted at a stroke.
      const isWiped = removed >= Math.max(WORTH_KEEPING, seen.length / 2);
      // If another tab has saved something that this one has not shown, keep that too.
      update((work) => (work.code === seen && !isWiped ? edited : replaced)(work, text));
      typed();
    },
  });

  const earlier = versions({
    restore(version) {
      wasReset = false;
      update((work) => replaced(work, version.code));
      code.focus();
    },
    forget(version) {
      update((work) => ({ ...work, earlier: work.earlier.filter((v) => v.code !== version.code) }));
      code.focus();
    },
  });

  const reset = button("Reset", () => {
    if (known === starter) return;
    wasReset = Boolean(known.trim());
    update((work) => ({ ...replaced(work, starter), starter }));
  });

  const remark = element("p", { class: "rl-note", "aria-live": "polite" });
  store.watch(() => {
    const work = current();
    if (work.code !== known) code.set((known = work.code));
    earlier.set(work.earlier);
    say(remark, work.starter !== starter ? CHANGED : wasReset ? RESET : "");
  });

  const notices = element(
    "div",
    { class: "rl-notices" },
    storageWarning(),
    remark,
    earlier.element,
  );
  return { element: code.element, reset, keys, notices, update };
}
