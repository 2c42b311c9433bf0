// Bound Python's memory, so that greedy code gets a MemoryError before the browser ends the tab.

const PAGE = 2 ** 16;
const MOST = 2 ** 29;
let size = 0;

export function boundMemory() {
  const { grow } = WebAssembly.Memory.prototype;
  WebAssembly.Memory.prototype.grow = function (pages) {
    const wanted = this.buffer.byteLength + Number(pages) * PAGE;
    if (wanted > MOST) throw new RangeError("out of memory");
    size = wanted;
    return grow.call(this, pages);
  };
}

/** WebAssembly never gives memory back, so a worker that has taken much should be replaced. */
export function isSpent() {
  return size > MOST / 2;
}
