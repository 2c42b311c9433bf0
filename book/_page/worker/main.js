// The Web Worker in which Python runs. It takes requests, and answers with WorkerMessages.

import { download } from "./download.js";
import { boundMemory, isSpent } from "./memory.js";
import { start } from "./start.js";

/** @param {import("../types").WorkerMessage} message */
const tell = (message) => postMessage(message);

/** @param {unknown} error */
function fail(error) {
  const lines = String(error instanceof Error ? error.message : error)
    .trim()
    .split("\n");
  tell({ type: "failed", reason: lines[lines.length - 1] });
}

async function serve() {
  boundMemory();
  const files = await download((loaded, total) => tell({ type: "progress", loaded, total }));
  const { answer } = (await start(files)).pyimport("rlnotes.browser.runs");
  const send = (/** @type {string} */ json) => tell({ type: "output", output: JSON.parse(json) });

  addEventListener("message", ({ data: request }) => {
    try {
      const solved = answer(JSON.stringify(request), send);
      tell({ type: "done", solved, spent: isSpent() });
    } catch (error) {
      fail(error);
    }
  });
  tell({ type: "ready" });
}

serve().catch(fail);
