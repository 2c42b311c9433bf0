import js from "@eslint/js";
import globals from "globals";

export default [
  js.configs.recommended,
  {
    // Browsers refuse modules on a page that is opened from the disk, so these are plain scripts.
    files: ["**/*.js"],
    languageOptions: { sourceType: "script", globals: globals.browser },
    rules: { eqeqeq: "error", "no-var": "error", "prefer-const": "error" },
  },
  {
    // These are modules. esbuild bundles them, and fills in the two constants.
    files: ["book/_page/**/*.js"],
    languageOptions: {
      sourceType: "module",
      globals: { RUNTIME: "readonly", WORKER_VERSION: "readonly" },
    },
  },
  { files: ["book/_page/packing/*.mjs"], languageOptions: { globals: globals.node } },
];
