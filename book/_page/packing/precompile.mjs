// Run precompile.py in Pyodide itself, since bytecode must come from the Python that will read it.
// Usage: node precompile.mjs <folder> <NumPy's wheel> <our wheel>

import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { loadPyodide } from "pyodide";

const [folder, ...wheels] = process.argv.slice(2);
const pyodide = await loadPyodide();
pyodide.FS.mkdir("/packed");
pyodide.FS.writeFile("/numpy.whl", readFileSync(wheels[0]));
pyodide.FS.writeFile("/rlnotes.whl", readFileSync(wheels[1]));
pyodide.runPython(readFileSync(new URL("precompile.py", import.meta.url), "utf-8"));
for (const name of pyodide.FS.readdir("/packed").filter((name) => name.endsWith(".zip"))) {
  writeFileSync(join(folder, name), pyodide.FS.readFile(`/packed/${name}`));
}
