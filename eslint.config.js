import js from "@eslint/js";
import nx from "@nx/eslint-plugin";
import { defineConfig } from "eslint/config";
import globals from "globals";
import tseslint from "typescript-eslint";

const TESTS = ["**/*.test.ts", "**/*.test.js"];

export default defineConfig(
  { ignores: ["**/{dist,bundle,generated,fixtures,out,.nx}/**"] },
  js.configs.recommended,
  tseslint.configs.recommended,
  {
    languageOptions: { globals: globals.node },
    plugins: { "@nx": nx },
    rules: {
      eqeqeq: "error",
      "@nx/enforce-module-boundaries": [
        "error",
        {
          // The command line loads plugins lazily, and names their types statically.
          checkDynamicDependenciesExceptions: ["@profpipe/*"],
          depConstraints: [
            { sourceTag: "type:core", onlyDependOnLibsWithTags: [] },
            { sourceTag: "type:testing", onlyDependOnLibsWithTags: ["type:core"] },
            { sourceTag: "type:plugin", onlyDependOnLibsWithTags: ["type:core", "type:testing"] },
            {
              sourceTag: "type:recorder",
              onlyDependOnLibsWithTags: ["type:core", "type:testing", "decoders:v8"],
            },
            { sourceTag: "type:app", onlyDependOnLibsWithTags: ["*"] },
          ],
        },
      ],
    },
  },
  {
    files: ["**/*.cjs"],
    languageOptions: { sourceType: "commonjs" },
    rules: { "@typescript-eslint/no-require-imports": "off" },
  },
  {
    files: ["packages/**/src/**/*.ts"],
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
    files: ["packages/**/src/**/*.ts"],
    ignores: [...TESTS, "packages/core/src/node/**", "packages/{cli,recorder}/**"],
    rules: {
      "no-restricted-globals": ["error", "Buffer", "process"],
      "no-restricted-imports": [
        "error",
        {
          patterns: [
            { group: ["node:*"], message: "Only core's file input and output may use Node.js." },
            { group: ["@profpipe/*/*"], message: "Import a package by its name alone." },
            { group: ["@profpipe/testing"], message: "It is for tests." },
          ],
        },
      ],
    },
  },
);
