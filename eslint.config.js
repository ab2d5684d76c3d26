import js from "@eslint/js";
import globals from "globals";

const underNode = [
  "eslint.config.js",
  "cmd/crowdbench/**",
  "**/*.test.{js,mjs}",
  "**/{test,testdata}/**",
];

export default [
  js.configs.recommended,
  {
    rules: {
      eqeqeq: ["error", "smart"],
      "no-var": "error",
      "prefer-const": "error",
      "no-unused-vars": ["error", { argsIgnorePattern: "^_" }],
    },
  },
  { ignores: underNode, languageOptions: { globals: globals.browser } },
  { files: underNode, languageOptions: { globals: globals.node } },
];
