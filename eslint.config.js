import js from "@eslint/js";
import globals from "globals";

const markup = ["innerHTML", "outerHTML", "insertAdjacentHTML", "setHTMLUnsafe"];

export default [{
  files: ["handlers/internal/page/assets/**/*.js"],
  languageOptions: { globals: globals.browser },
  rules: {
    ...js.configs.recommended.rules,
    eqeqeq: "error",
    "no-console": "error",
    "no-eval": "error",
    "no-var": "error",
    "prefer-const": "error",
    "no-restricted-properties": ["error", ...markup.map((property) => ({ property, message: "Names stay text: build elements with h." }))],
  },
}];
