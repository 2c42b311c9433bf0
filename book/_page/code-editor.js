// A CodeMirror editor for Python. Its colours are in book/_static/work.css.

import {
  defaultKeymap,
  history,
  historyKeymap,
  indentLess,
  indentMore,
  isolateHistory,
} from "@codemirror/commands";
import { pythonLanguage } from "@codemirror/lang-python";
import {
  bracketMatching,
  indentOnInput,
  indentUnit,
  syntaxHighlighting,
} from "@codemirror/language";
import { Annotation } from "@codemirror/state";
import { EditorView, keymap, lineNumbers } from "@codemirror/view";
import { classHighlighter } from "@lezer/highlight";
import { hangingIndent } from "./hanging-indent.js";

export const KEYS = "Shift+Enter runs. Esc and then Tab leaves the editor.";

/** Marks a change that the reader did not type here. */
const fromOutside = Annotation.define();

/**
 * @param {object} options
 * @param {string} options.code
 * @param {Record<string, string>} options.attributes Of the element whose role is textbox.
 * @param {(code: string, removed: number) => void} options.typed Told how many characters went.
 * @param {() => void} options.run
 */
export function codeEditor({ code, attributes, typed, run }) {
  // Tab indents only once the reader has begun here, so it passes through an editor on its way.
  let hasBegun = false;
  const runs = () => (run(), true);

  const view = new EditorView({
    doc: code,
    extensions: [
      EditorView.domEventObservers({
        blur: () => void (hasBegun = false),
        pointerdown: () => void (hasBegun = true),
        keydown: ({ key }) => {
          if (key !== "Tab" && key !== "Shift") hasBegun = key !== "Escape";
        },
      }),
      keymap.of([
        { key: "Shift-Enter", run: runs },
        { key: "Mod-Enter", run: runs },
        { key: "Tab", run: (view) => hasBegun && indentMore(view) },
        { key: "Shift-Tab", run: (view) => hasBegun && indentLess(view) },
        ...defaultKeymap,
        ...historyKeymap,
      ]),
      history(),
      lineNumbers(),
      pythonLanguage,
      indentUnit.of("    "),
      indentOnInput(),
      bracketMatching(),
      syntaxHighlighting(classHighlighter),
      EditorView.lineWrapping,
      hangingIndent,
      EditorView.contentAttributes.of(attributes),
      EditorView.updateListener.of(({ docChanged, transactions, changes, state }) => {
        const isTyped = transactions.some((change) => !change.annotation(fromOutside));
        let removed = 0;
        changes.iterChangedRanges((from, to) => (removed += to - from));
        if (docChanged && isTyped) typed(state.doc.toString(), removed);
      }),
    ],
  });

  /**
   * Replace the code, as one step that Undo takes back.
   * @param {string} insert
   */
  function set(insert) {
    if (insert === view.state.doc.toString()) return;
    view.dispatch({
      changes: { from: 0, to: view.state.doc.length, insert },
      annotations: [fromOutside.of(true), isolateHistory.of("full")],
    });
  }

  return { element: view.dom, set, focus: () => view.focus() };
}
