// Bundle the page's scripts, and gather the licences of all that the site ships with them.
// Usage: node bundle.mjs <folder> <JSON that describes Python's files>

import { createHash } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";

const [outdir, runtime] = process.argv.slice(2);
const read = (path) => readFileSync(path, "utf-8");
const shared = {
  outdir,
  bundle: true,
  minify: true,
  metafile: true,
  logLevel: "warning",
  target: ["chrome110", "firefox115", "safari16.4"],
};

const { info } = JSON.parse(read("node_modules/pyodide/pyodide-lock.json"));
await build({
  ...shared,
  entryPoints: { worker: "book/_page/worker/main.js" },
  format: "esm",
  external: ["node:*", "ws"],
  define: { RUNTIME: JSON.stringify({ ...JSON.parse(runtime), info }) },
});

// A page that is opened from the disk may not load a module, so these are plain scripts.
const version = createHash("sha256")
  .update(read(join(outdir, "worker.js")))
  .digest("hex");
const { metafile } = await build({
  ...shared,
  entryPoints: ["book/_page/reading.js", "book/_page/working.js"],
  format: "iife",
  define: { WORKER_VERSION: JSON.stringify(version.slice(0, 16)) },
});

const folders = Object.keys(metafile.inputs).map((path) =>
  /^.*node_modules\/(@.+?\/)?.+?\//.exec(path),
);
const notices = [...new Set(folders.flatMap((match) => match?.[0] ?? []))].sort().map((folder) => {
  const { name, version } = JSON.parse(read(`${folder}package.json`));
  return `${name} ${version}\n\n${read(`${folder}LICENSE`)}`;
});
const pyodide = JSON.parse(read("node_modules/pyodide/package.json"));
const licence = (name) => read(`book/_page/licences/${name}.txt`);
const licences = [
  `Pyodide ${pyodide.version}. Its source is at ${pyodide.homepage}\n\n${licence("pyodide")}`,
  `Python ${info.python}, some of whose library is shipped as bytecode\n\n${licence("python")}`,
  `Emscripten and musl, parts of which are in Pyodide\n\n${licence("emscripten")}`,
  "NumPy's licences are with it, in the folder numpy-*.dist-info of python/packages.zip.\n",
  ...notices,
];
writeFileSync(join(outdir, "LICENCES.txt"), licences.join(`\n${"-".repeat(80)}\n\n`));
