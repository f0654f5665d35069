import js from "@eslint/js";
import { defineConfig } from "eslint/config";
import globals from "globals";
import tseslint from "typescript-eslint";

const TESTS = ["**/*.test.ts", "**/*.test.js"];

export default defineConfig(
  { ignores: ["**/{dist,bundle,generated,fixtures,out}/**"] },
  js.configs.recommended,
  tseslint.configs.recommended,
  {
    languageOptions: { globals: globals.node },
    rules: {
      eqeqeq: "error",
      "@typescript-eslint/no-unused-vars": ["error", { ignoreRestSiblings: true }],
    },
  },
  {
    files: ["**/*.cjs"],
    languageOptions: { sourceType: "commonjs" },
    rules: { "@typescript-eslint/no-require-imports": "off" },
  },
  {
    files: ["packages/**/src/**/*.{ts,tsx}"],
    ignores: TESTS,
    extends: [tseslint.configs.recommendedTypeCheckedOnly],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      "no-console": "error",
      "@typescript-eslint/explicit-function-return-type": ["error", { allowExpressions: true }],
      // The plugin contracts are asynchronous, whether or not one plugin has anything to wait for.
      "@typescript-eslint/require-await": "off",
    },
  },
  {
    files: ["packages/**/src/**/*.{ts,tsx}"],
    ignores: [...TESTS, "packages/core/src/node/**", "packages/{cli,recorders,sources}/**"],
    rules: {
      "no-restricted-globals": ["error", "Buffer", "process"],
      "no-restricted-imports": [
        "error",
        {
          patterns: [
            { group: ["node:*"], message: "Only core's file input and output may use Node.js." },
            {
              group: ["@profpipe/*/*", "!@profpipe/core/internal"],
              message: "Import a package by its name alone.",
            },
            { group: ["@profpipe/testing"], message: "It is for tests." },
          ],
        },
      ],
    },
  },
);
