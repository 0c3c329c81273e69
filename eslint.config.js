import js from "@eslint/js";
import { defineConfig } from "eslint/config";
import globals from "globals";
import typescript from "typescript-eslint";

export default defineConfig(
  { ignores: [".venv", "tasks", "extension/src/protocol.ts"] },
  js.configs.recommended,
  {
    files: ["bridge/pixelide/{recorder,viewer,web}/**/*.js"],
    languageOptions: { globals: globals.browser },
    rules: {
      // These pages show text from tasks, agents and people, which must never be read as markup.
      "no-restricted-properties": [
        "error",
        ...["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({ property })),
      ],
    },
  },
  {
    files: ["**/*.ts"],
    extends: [typescript.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    // The probe's job is to wrap the browser's methods, which means taking them off their objects.
    rules: { "@typescript-eslint/unbound-method": "off" },
  },
);
