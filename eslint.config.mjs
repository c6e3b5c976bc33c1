import js from "@eslint/js";

const browser = ["window", "document", "requestAnimationFrame", "cancelAnimationFrame"];

export default [
  { ignores: ["site/", "dist/", ".venv/"] },
  js.configs.recommended,
  {
    languageOptions: { globals: Object.fromEntries(browser.map((name) => [name, "readonly"])) },
    rules: { eqeqeq: "error", "no-eval": "error", "no-var": "error", "prefer-const": "error" },
  },
];
