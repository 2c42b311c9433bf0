// The page's one Python, in a worker that starts when it is first wanted. Runs take turns.

import { scripts } from "./site.js";

/** @import { Output, Request, WorkerMessage } from "./types" */

/**
 * @typedef {object} Job
 * @property {Request} request
 * @property {(output: Output) => void} show
 * @property {(solved: boolean) => void} end Called once, however the run ends.
 */

const FROM_DISK =
  "A page that is opened from the disk cannot start Python. Run “make serve” in the book’s folder, and open the address that it prints. “Export all my work” will carry your code there.";

/** @type {Worker | null} */
let worker = null;
let hasTried = false;
let isReady = false;
let loading = { loaded: 0, total: 0 };

/** @type {Job[]} The first is running, if the worker is ready. */
const jobs = [];

/** @type {(() => void)[]} */
const listeners = [];
const announce = () => listeners.forEach((listener) => listener());

/**
 * Call `listener` whenever `progress` or `running` may have changed.
 * @param {() => void} listener
 */
export const watch = (listener) => listeners.push(listener);

/** How many bytes have come, or null if Python is not on its way. */
export const progress = () => (worker && !isReady ? loading : null);

export const running = () => (isReady && jobs.length ? jobs[0] : null);

/** Start Python ahead of the first run. If that fails, only a run tries again. */
export function warmOnce() {
  if (!hasTried) start();
}

function start() {
  if (worker || location.protocol === "file:") return;
  hasTried = true;
  loading = { loaded: 0, total: 0 };
  try {
    worker = new Worker(new URL(`worker.js?v=${WORKER_VERSION}`, scripts), { type: "module" });
  } catch (error) {
    return fail(String(error));
  }
  worker.onmessage = ({ data }) => receive(data);
  worker.onerror = (error) => fail(error.message || "its script did not load");
  announce();
}

/** @param {Job} job */
export function submit(job) {
  if (location.protocol === "file:") return abandon(job, FROM_DISK);
  jobs.push(job);
  if (jobs.length === 1) next();
  start();
  announce();
}

/**
 * A static host cannot send the headers that an interrupt needs, so this replaces the worker.
 * @param {Job} job
 */
export function stop(job) {
  if (!jobs.includes(job)) return;
  const wasRunning = running() === job;
  jobs.splice(jobs.indexOf(job), 1);
  job.show({ kind: "note", text: "Stopped." });
  job.end(false);
  if (wasRunning) restart();
}

/** @param {WorkerMessage} message */
function receive(message) {
  if (message.type === "output") return running()?.show(message.output);
  if (message.type === "failed") return fail(message.reason);
  if (message.type === "progress") loading = message;
  else if (message.type === "ready") {
    isReady = true;
    next();
  } else {
    jobs.shift()?.end(message.solved);
    if (message.spent) restart();
    else next();
  }
  announce();
}

function next() {
  if (running()) worker?.postMessage(jobs[0].request);
}

/** @param {string} reason */
function fail(reason) {
  if (isReady) {
    const text = `Python crashed (${reason}), and has been started again. Your code is kept.`;
    for (const job of jobs.splice(0, 1)) abandon(job, text);
    return restart();
  }
  discard();
  const text = `Python could not start (${reason}). Check your connection and try again. It needs a recent Chrome, Edge, Firefox or Safari.`;
  for (const job of jobs.splice(0)) abandon(job, text);
  announce();
}

/**
 * @param {Job} job
 * @param {string} text
 */
function abandon(job, text) {
  job.show({ kind: "error", text });
  job.end(false);
}

function discard() {
  if (worker) {
    worker.onmessage = worker.onerror = null;
    worker.terminate();
  }
  [worker, isReady] = [null, false];
}

function restart() {
  discard();
  start();
}
