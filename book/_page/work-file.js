// The one file in which a reader moves all their work. tests/book/site/work-v1.json is a sample.

import { counted, downloadJson } from "./dom.js";
import * as store from "./store.js";
import { asWork, merged } from "./work.js";

/** @import { Work } from "./types" */

const FORMAT = "rlnotes-work";
const VERSION = 1;
const MOST_BYTES = 20e6;

export function exportWork() {
  const work = Object.fromEntries(store.readAll());
  const day = new Date().toISOString().slice(0, 10);
  downloadJson(`${FORMAT}-${day}.json`, { format: FORMAT, version: VERSION, work });
}

/**
 * Merge a file with the work that is here. If any of it is faulty, nothing changes.
 * @param {File} file
 * @returns {Promise<string>} What happened.
 */
export async function importWork(file) {
  if (file.size > MOST_BYTES) throw new Error("It is too large to be a file of work.");
  const arrived = parse(await file.text());
  let clashes = 0;
  store.write(
    arrived.map(([name, theirs]) => {
      const ours = store.read(name) ?? theirs;
      const both = merged(ours, theirs);
      if (ours.code !== theirs.code && both.earlier.length > ours.earlier.length) clashes += 1;
      return [name, both];
    }),
  );
  const done = `Imported your work on ${counted(arrived.length, "exercise")}.`;
  if (!clashes) return done;
  return `${done} For ${clashes} of them this browser had other code. The newer is in the editor, and the older is under “Earlier versions”.`;
}

/**
 * @param {string} text
 * @returns {[string, Work][]}
 */
function parse(text) {
  let data;
  try {
    data = JSON.parse(text);
  } catch (error) {
    const { message } = /** @type {Error} */ (error);
    throw new Error(`It is damaged, or was not made by “Export all my work”: ${message}`);
  }
  if (data?.format !== FORMAT) throw new Error("It was not made by “Export all my work”.");
  if (data.version > VERSION) throw new Error("It comes from a newer edition of the book.");
  if (data.version !== VERSION) throw new Error(`Its “version” should be the number ${VERSION}.`);
  if (Object(data.work) !== data.work || Array.isArray(data.work)) {
    throw new Error("Its “work” is missing or damaged.");
  }
  return Object.entries(data.work).map(([name, entry]) => {
    const work = asWork(entry);
    if (!work) throw new Error(`Its entry for “${name.slice(0, 60)}” is damaged.`);
    return [name, work];
  });
}
