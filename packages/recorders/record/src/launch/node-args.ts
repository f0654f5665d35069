// What Node.js makes of its arguments, and of the files that they name.
import { readFileSync, statSync } from "node:fs";
import { resolve } from "node:path";
import util from "node:util";

/** The options whose value may be the next argument, which would otherwise pass for the script. */
const TAKES_VALUE = new RegExp(
  "^(-[Cepr]|-pe|--(" +
    "conditions|eval|import|print|require|run|title|allow-fs-(read|write)|build-sea|" +
    "disable-(proto|warning)|env-file(-if-exists)?|(experimental-)?(loader|policy)|" +
    "redirect-warnings|secure-heap(-min)?|trace-require-module|unhandled-rejections|" +
    "use-largepages|vfs-(load|mount)|(bench|heapsnapshot|test)-.+|" +
    ".+-(blob|categories|config|dir|directory|file|filename|integrity|interval|isolation|keylog|" +
    "list|map|name|order|path|pattern|percentage|port|signal|size|tag-filter|timeout|type|uid)" +
    "))$",
);
const PERMISSION =
  /(^|[\s"'=])--((experimental[-_])?permission(=true)?($|[\s"'])|experimental-policy)/;
export const CONFIG_FLAG: RegExp = /^--experimental-(default-)?config-file$/;

interface Config {
  readonly nodeOptions?: Readonly<Record<string, unknown>>;
  readonly permission?: { readonly permission?: boolean };
  readonly configs?: readonly { readonly nodeVersion: number; readonly config: Config }[];
}

/** What NODE_OPTIONS would hold if it were not set. Only the part of `envFile` goes to children. */
export interface FileOptions {
  readonly envFile: string;
  readonly config: string;
}

/** The names and values of the options before the script. */
export function optionsIn(args: readonly string[]): [name: string, value: string][] {
  const options: [string, string][] = [];
  for (let at = 0; /^--?[^-]/.test(args[at] ?? ""); at++) {
    const [spelling, ...value] = args[at].split("=");
    const name = spelling.replaceAll("_", "-");
    const isNext = value.length === 0 && TAKES_VALUE.test(name) && !args[at + 1]?.startsWith("-");
    options.push([name, isNext ? (args[++at] ?? "") : value.join("=")]);
  }
  return options;
}

/** Spaces part the words of `NODE_OPTIONS`, except in double quotes, where a backslash escapes. */
export function wordsOf(variable: string): string[] {
  return (variable.match(/(?:"(?:\\.|[^"\\])*"|[^ "])+/gs) ?? []).map((word) =>
    word.replace(/"((?:\\.|[^"\\])*)"/gs, (_, text: string) => text.replace(/\\(.)/gs, "$1")),
  );
}

export function fileOptions(args: readonly string[], cwd: string): FileOptions {
  const values = valuesOf(args, /^--env-file(-if-exists)?$/).map(
    (name) => util.parseEnv(textOf(resolve(cwd, name))).NODE_OPTIONS,
  );
  const flags = Object.entries(configOf(args, cwd).nodeOptions ?? {}).flatMap(([name, value]) =>
    typeof value === "boolean"
      ? [`--${value ? "" : "no-"}${name}`]
      : [value].flat().map((each) => `--${name}=${quote(String(each))}`),
  );
  return {
    envFile: values.filter((each) => each !== undefined).pop() ?? "",
    config: flags.join(" "),
  };
}

/** Whether these arguments, or these contents of NODE_OPTIONS, turn on the permission model. */
export function isRestricted(args: readonly string[], options: string, cwd: string): boolean {
  const flags = optionsIn(args).flatMap(([name, value]) => (value === "false" ? [] : name));
  const { permission } = configOf(args, cwd);
  if (permission && permission.permission !== false) return true;
  return PERMISSION.test([...flags, options].join(" "));
}

/** For NODE_OPTIONS. Node.js 10 knows no quotes there, so they are used only where needed. */
export function quote(value: string): string {
  return /[\s"]/.test(value) ? `"${value.replace(/["\\]/g, "\\$&")}"` : value;
}

/** Node.js looks for the flags that name files before it parses, and so after the script too. */
export function valuesOf(args: readonly string[], flag: RegExp): string[] {
  const searched = args.includes("--") ? args.slice(0, args.indexOf("--")) : args;
  return searched.flatMap((arg, i) => {
    const [name, ...value] = arg.split("=");
    if (!flag.test(name)) return [];
    return value.length > 0 ? value.join("=") : (searched[i + 1] ?? "");
  });
}

function configOf(args: readonly string[], cwd: string): Config {
  const name = valuesOf(args, CONFIG_FLAG).pop();
  if (name === undefined) return {};
  const isNamed = name.endsWith(".json") || args.includes(`--experimental-config-file=${name}`);
  const whole: Config = jsonOf(resolve(cwd, isNamed ? name : "node.config.json"));
  const version = parseInt(process.versions.node);
  return whole.configs?.find?.(({ nodeVersion }) => nodeVersion === version)?.config ?? whole;
}

/** Empty if the file is damaged, which Node.js itself will report. */
export function jsonOf(path: string): object {
  try {
    return Object(JSON.parse(textOf(path))) as object;
  } catch {
    return {};
  }
}

/** More than any script or file of settings has. */
const LARGEST_TEXT = 2 ** 20;

/** Empty for all but a small regular file, since reading a pipe would take the program's data. */
export function textOf(path: string, mostBytes: number = LARGEST_TEXT): string {
  try {
    const file = statSync(path);
    return file.isFile() && file.size <= mostBytes ? readFileSync(path, "utf8") : "";
  } catch {
    return "";
  }
}
