// Start Pyodide from files that have been fetched already, and install the packages.

import { loadPyodide } from "pyodide";
import { unpacked } from "./download.js";

/** @param {Record<string, Blob>} files */
export async function start(files) {
  const script = await unpacked(files["pyodide.asm.mjs.packed"], "text/javascript").blob();
  const { default: createPyodideModule } = await import(URL.createObjectURL(script));

  // Pyodide takes addresses and not bytes. After this the worker has no use for the network.
  const wasm = unpacked(files["pyodide.asm.wasm.packed"], "application/wasm");
  self.fetch = async (address) => {
    if (String(address).endsWith("/pyodide.asm.wasm")) return wasm;
    if (String(address).endsWith("/python_stdlib.zip")) return new Response(files["library.zip"]);
    throw new TypeError("the page makes no requests");
  };

  const loading = loadPyodide({
    createPyodideModule,
    indexURL: new URL("python/", location.href).href,
    lockFileContents: { info: RUNTIME.info, packages: {} },
    stdin: () => null,
    stdout: () => {},
  });
  const pyodide = await Promise.race([failureToCompile(), loading]);
  for (const name of [RUNTIME.wheel, "packages.zip"]) {
    pyodide.unpackArchive(await files[name].arrayBuffer(), "zip", {
      extractDir: pyodide.runPython("__import__('sysconfig').get_path('purelib')"),
    });
  }
  return pyodide;
}

/**
 * If the browser is too old for its WebAssembly, Pyodide logs that and then waits for ever.
 * @returns {Promise<never>}
 */
function failureToCompile() {
  const instantiate = WebAssembly.instantiateStreaming;
  return new Promise((_, reject) => {
    WebAssembly.instantiateStreaming = (...given) => {
      const result = instantiate(...given);
      result.catch(reject);
      return result;
    };
  });
}
