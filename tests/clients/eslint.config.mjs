import js from "@eslint/js";

const globals = { process: "readonly", Response: "readonly", URL: "readonly" };

export default [js.configs.recommended, { languageOptions: { globals } }];
