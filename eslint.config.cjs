// scripts/lint runs this with the packages of scripts/packages/npm.txt on the NODE_PATH.
const { configs } = require("@eslint/js");

const NODE = ["Buffer", "Request", "Response", "URL", "WebAssembly", "console", "process", "setTimeout"];
const readable = (names) => ({ globals: Object.fromEntries(names.map((name) => [name, "readonly"])) });

module.exports = [
  configs.recommended,
  { rules: { "no-unused-vars": ["error", { argsIgnorePattern: "^_" }] } },
  { files: ["**/*.cjs"], languageOptions: readable(NODE) },
  { files: ["runner/report/page.js"], languageOptions: readable(["addEventListener", "document"]) },
];
