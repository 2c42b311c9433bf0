// Keep the reader's work in the browser, with a key for each editor so that tabs do not collide.

import { asWork, merged, untouched } from "./work.js";

/** @import { Work } from "./types" */

const PREFIX = "rlnotes/work/1/";
const PROBE = "rlnotes/probe";

/**
 * Work that the browser refused to keep, and what storage held at the time.
 * @type {Map<string, {work: Work, over: string | null}>}
 */
const unsaved = new Map();

/** @type {(() => void)[]} */
const listeners = [];
const announce = () => listeners.forEach((listener) => listener());

/** @type {"full" | "blocked" | null} */
let refusal = put(PROBE, " ".repeat(2000));
if (!refusal) localStorage.removeItem(PROBE);

/** Why work cannot be saved, or null if it can. */
export const trouble = () => refusal;

/**
 * Call `listener` now, and whenever any work may have changed, in this tab or another.
 * @param {() => void} listener
 */
export function watch(listener) {
  listeners.push(listener);
  listener();
}

/**
 * @param {string} name
 * @returns {Work | null}
 */
export function read(name) {
  const text = get(name);
  const held = unsaved.get(name);
  if (text === null) return held?.work ?? null;
  if (!held) return parsed(text);
  return held.over === text ? held.work : merged(held.work, parsed(text));
}

/** All the work, by name, even for exercises that the book no longer has. */
export function readAll() {
  const names = new Set([...storedNames(), ...unsaved.keys()].sort());
  return new Map([...names].map((name) => [name, /** @type {Work} */ (read(name))]));
}

/** @param {Iterable<[string, Work]>} changes */
export function write(changes) {
  for (const [name, work] of changes) unsaved.set(name, { work, over: get(name) });
  refusal = null;
  for (const name of [...unsaved.keys()]) {
    const refused = put(PREFIX + name, JSON.stringify(read(name)));
    if (refused) refusal = refused;
    else unsaved.delete(name);
  }
  announce();
}

/**
 * A record that is damaged is shown as it is, in case the reader can rescue something from it.
 * @param {string} text
 */
function parsed(text) {
  const damaged = { ...untouched(""), code: text };
  try {
    return asWork(JSON.parse(text)) ?? damaged;
  } catch {
    return damaged;
  }
}

// Where storage is blocked, even to name `localStorage` throws.

/** @param {string} name */
function get(name) {
  try {
    return localStorage.getItem(PREFIX + name);
  } catch {
    return null;
  }
}

function storedNames() {
  try {
    const keys = Object.keys(localStorage).filter((key) => key.startsWith(PREFIX));
    return keys.map((key) => key.slice(PREFIX.length));
  } catch {
    return [];
  }
}

/**
 * @param {string} key
 * @param {string} text
 */
function put(key, text) {
  try {
    localStorage.setItem(key, text);
    return null;
  } catch (error) {
    return error instanceof DOMException && error.name === "QuotaExceededError"
      ? "full"
      : "blocked";
  }
}

addEventListener("storage", ({ key }) => key === PROBE || announce());
// A page that comes back by the Back button has missed those events.
addEventListener("pageshow", ({ persisted }) => persisted && announce());
addEventListener("beforeunload", (leaving) => unsaved.size > 0 && leaving.preventDefault());
