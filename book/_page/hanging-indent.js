// A line that wraps carries on to the right of its own indent, so Python's blocks stay visible.

import { Decoration, EditorView } from "@codemirror/view";

const HANG = 2;
const MOST = 16; // a phone has room for little more

export const hangingIndent = EditorView.decorations.compute(["doc"], ({ doc }) => {
  const lines = [];
  for (let number = 1; number <= doc.lines; number++) {
    const { from, text } = doc.line(number);
    const width = Math.min(text.length - text.trimStart().length + HANG, MOST);
    const style = `margin-left: ${width}ch; text-indent: -${width}ch`;
    lines.push(Decoration.line({ attributes: { style } }).range(from));
  }
  return Decoration.set(lines);
});
