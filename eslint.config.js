import js from "@eslint/js";
import { defineConfig } from "eslint/config";
import typescript from "typescript-eslint";

export default defineConfig(
  { ignores: [".venv", "tasks", "extension/src/protocol.ts"] },
  js.configs.recommended,
  {
    files: ["**/*.ts"],
    extends: [typescript.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    // The probe's job is to wrap the browser's methods, which means taking them off their objects.
    rules: { "@typescript-eslint/unbound-method": "off" },
  },
);
