// One editor's work, and the ways in which it changes. None of them drops any of the reader's code.

/** @import { Version, Work } from "./types" */

const NEVER = new Date(0).toISOString();

/**
 * @param {string} starter
 * @returns {Work}
 */
export function untouched(starter) {
  return { code: starter, saved: NEVER, starter, solved: false, earlier: [] };
}

/**
 * @param {Work} work
 * @param {string} code
 * @returns {Work}
 */
export function edited(work, code) {
  return { ...work, code, saved: new Date().toISOString() };
}

/**
 * As `edited`, but the code that it replaces is kept among the earlier versions.
 * @param {Work} work
 * @param {string} code
 */
export function replaced(work, code) {
  return keeping(edited(work, code), own(work));
}

/**
 * The work of two browsers or tabs. The later code is current, unless it is just the starter.
 * @param {Work} ours
 * @param {Work} theirs
 * @returns {Work}
 */
export function merged(ours, theirs) {
  const lead = own(theirs).length - own(ours).length || newestFirst(ours, theirs);
  const [current, other] = lead > 0 ? [theirs, ours] : [ours, theirs];
  const solved = ours.solved || theirs.solved;
  return keeping({ ...current, solved }, [...own(other), ...other.earlier]);
}

/**
 * The current code, if the reader has written any.
 * @param {Work} work
 * @returns {Version[]}
 */
function own({ code, saved, starter }) {
  return code === starter || !code.trim() ? [] : [{ code, saved }];
}

/**
 * @param {Work} work
 * @param {Version[]} versions
 * @returns {Work}
 */
function keeping(work, versions) {
  const seen = new Set([work.code]);
  const all = [...versions, ...work.earlier].sort(newestFirst);
  return { ...work, earlier: all.filter(({ code }) => !seen.has(code) && seen.add(code)) };
}

/**
 * @param {Version} a
 * @param {Version} b
 */
function newestFirst(a, b) {
  return Date.parse(b.saved) - Date.parse(a.saved);
}

/**
 * Work from data that came from outside, or null if it does not have the right form.
 * @param {any} data
 * @returns {Work | null}
 */
export function asWork(data) {
  const { starter, solved, earlier } = data ?? {};
  if (typeof starter !== "string" || typeof solved !== "boolean") return null;
  if (!Array.isArray(earlier) || ![data, ...earlier].every(isVersion)) return null;
  return { ...tidy(data), starter, solved, earlier: earlier.map(tidy) };
}

/** @param {any} data */
function isVersion(data) {
  return (
    typeof data?.code === "string" && typeof data.saved === "string" && Date.parse(data.saved) >= 0
  );
}

/**
 * An editor holds only plain line ends, and browsers agree on only one way to write a date.
 * @param {Version} version
 */
function tidy({ code, saved }) {
  return { code: code.replace(/\r\n?/g, "\n"), saved: new Date(saved).toISOString() };
}
