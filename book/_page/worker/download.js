// Fetch Python's files from the site, counting the bytes as they come.

/**
 * @param {(loaded: number, total: number) => void} report
 * @returns {Promise<Record<string, Blob>>} Each file, by name.
 */
export async function download(report) {
  const files = Object.entries(RUNTIME.files);
  const total = files.reduce((sum, [, { bytes }]) => sum + bytes, 0);
  let loaded = 0;

  const fetched = files.map(async ([name, { bytes, version }]) => {
    const response = await fetch(new URL(`python/${name}?v=${version}`, location.href));
    if (!response.ok || !response.body) throw new Error(`${name}: error ${response.status}`);
    const counter = new TransformStream({
      transform(chunk, stream) {
        report((loaded += chunk.length), total);
        stream.enqueue(chunk);
      },
    });
    const file = await new Response(response.body.pipeThrough(counter)).blob();
    if (file.size !== bytes) throw new Error("the book has changed, so reload the page");
    return [name, file];
  });
  return Object.fromEntries(await Promise.all(fetched));
}

/**
 * @param {Blob} file Compressed with gzip.
 * @param {string} type
 */
export function unpacked(file, type) {
  const stream = file.stream().pipeThrough(new DecompressionStream("gzip"));
  return new Response(stream, { headers: { "Content-Type": type } });
}
