import { readFileSync } from "node:fs";
import ours from "../../package.json" with { type: "json" };
import { pluginTemplate } from "../plugin-template.js";
import type { PluginName } from "./name.js";

/** The releases of our packages that the template works with. */
const RANGE = ours.devDependencies["@profpipe/core"];

/** Where npm is to get our packages, if not from a registry. */
export interface Tarballs {
  readonly core: string;
  readonly testing: string;
}

const TSCONFIG = {
  compilerOptions: {
    target: "es2023",
    module: "nodenext",
    strict: true,
    declaration: true,
    skipLibCheck: true,
    types: [],
    rootDir: "src",
    outDir: "dist",
  },
  include: ["src"],
};

/** The text of each file of a new package, by path. */
export function packageFiles(name: PluginName, tarballs?: Tarballs): Map<string, string> {
  const json = (value: object): string => `${JSON.stringify(value, null, 2)}\n`;
  const { role, format } = name;
  const myOption = format.replace(/-(.)/g, (_, letter: string) => letter.toUpperCase());
  const words: Record<string, string> = {
    "my-format": format,
    "my-package": name.package,
    myOption,
  };
  function fill(template: string): string {
    const text = readFileSync(new URL(`${role}/${template}`, pluginTemplate), "utf8");
    return text.replace(/my-format|my-package|myOption/g, (word) => words[word]);
  }
  const files = new Map([
    ["package.json", json(manifest(name, tarballs))],
    ["tsconfig.json", json(TSCONFIG)],
    [".gitignore", "node_modules/\ndist/\n"],
    ["README.md", fill("README.md")],
    ["src/index.ts", fill("index.ts")],
    [`test/${role}.test.js`, fill(`${role}.test.js`)],
  ]);
  if (role !== "importer") return files;
  return files
    .set("fixtures/sample.txt", fill("sample.txt"))
    .set(".gitattributes", "fixtures/** -text\n");
}

function manifest(name: PluginName, tarballs: Tarballs | undefined): object {
  const usesRxjs = name.role === "operator" || name.role === "reducer";
  return {
    name: name.package,
    version: "0.1.0",
    description: `The profpipe ${name.role} ${name.format}`,
    keywords: ["profpipe", `profpipe-${name.role}`],
    type: "module",
    sideEffects: false,
    engines: { node: ">=20.19" },
    exports: { ".": { types: "./dist/index.d.ts", default: "./dist/index.js" } },
    files: ["dist"],
    scripts: { build: "tsc", test: "tsc && node --test", prepare: "tsc" },
    peerDependencies: { "@profpipe/core": RANGE, ...(usesRxjs && { rxjs: "^7.8.0" }) },
    devDependencies: {
      "@profpipe/core": tarballs ? `file:${tarballs.core}` : RANGE,
      "@profpipe/testing": tarballs ? `file:${tarballs.testing}` : RANGE,
      rxjs: "^7.8.0",
      typescript: "^6.0.0",
    },
  };
}
