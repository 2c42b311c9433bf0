// Run and Stop, the progress bar, and the place where a run's outputs appear.

import { button, element, say } from "./dom.js";
import { show } from "./outputs.js";
import * as python from "./python.js";

/** @import { Request } from "./types" */

/** @type {object | null} The runner that shows Python's progress: the last that was used. */
let inUse = null;

/**
 * @param {() => Request} makeRequest
 * @param {object} hooks
 * @param {() => void} [hooks.began]
 * @param {(solved: boolean) => void} [hooks.ended]
 * @param {typeof show} [hooks.draw] For outputs that belong elsewhere.
 * @param {() => void} [hooks.pressed] What Run does, if something must come before the run.
 */
export function runner(makeRequest, { began, ended, draw = show, pressed } = {}) {
  /** @type {python.Job | null} */
  let job = null;
  const status = element("div", { role: "status", class: "rl-result" });
  const bar = element("progress", { "aria-label": "Loading Python" });
  const doing = element("span", { "aria-live": "polite" });
  const amount = element("span");
  const activity = element("span", { class: "rl-activity" }, bar, doing, amount);
  const runButton = button("Run", pressed ?? run);
  const stopButton = button("Stop", stop);
  runButton.classList.add("rl-primary");
  runButton.setAttribute("aria-keyshortcuts", "Shift+Enter");

  function run() {
    const request = makeRequest();
    if (job && JSON.stringify(job.request) === JSON.stringify(request)) return; // a second press
    clear();
    inUse = status;
    began?.();
    job = { request, show: (output) => draw(status, output), end };
    python.submit(job);
  }

  /** @param {boolean} solved */
  function end(solved) {
    job = null;
    if (!status.hasChildNodes()) show(status, { kind: "note", text: "Done. It printed nothing." });
    refresh();
    ended?.(solved);
  }

  function stop() {
    if (job) python.stop(job);
  }

  function clear() {
    stop();
    status.replaceChildren();
  }

  function refresh() {
    const progress = job || inUse === status ? python.progress() : null;
    bar.hidden = !progress;
    const { loaded, total } = progress ?? { loaded: 0, total: 0 };
    if (loaded < total) bar.value = loaded / total;
    else bar.removeAttribute("value");
    const stage = total && loaded === total ? "Starting Python…" : "Loading Python…";
    say(doing, progress ? stage : job ? turn(job) : "");
    say(amount, loaded < total ? `${megabytes(loaded)} of ${megabytes(total)} MB` : "");
    status.setAttribute("aria-busy", String(Boolean(job)));
    if (!job && document.activeElement === stopButton) runButton.focus();
    stopButton.disabled = !job;
  }

  /** Fetch Python while the reader is still typing. */
  function warm() {
    inUse = status;
    python.warmOnce();
  }

  python.watch(refresh);
  refresh();
  return { run, clear, warm, buttons: [runButton, stopButton], activity, status };
}

/** @param {number} bytes */
const megabytes = (bytes) => (bytes / 1e6).toFixed(1);

/** @param {python.Job} job */
function turn(job) {
  const running = python.running();
  if (!running || running === job) return "Running…";
  return `Waiting for ${running.request.cell.title}, which is still running…`;
}
