// The options that a Node.js process started with, read from the places that Node.js reads.
import { readFileSync, statSync } from "node:fs";
import { isAbsolute } from "node:path";
import { parseEnv } from "node:util";
import { attempt, read, variableOf } from "./target.js";

export interface InspectorOptions {
  readonly host: string;
  readonly opensAtStart: boolean;
  /** Whether it tells over HTTP the id that a connection needs. */
  readonly publishesId: boolean;
}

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

/** A process that has set its title has no command line left, and its code can move the inspector. */
export function inspectorOptions(pid: number): InspectorOptions {
  const [, ...args] = read(pid, "cmdline").split("\0");
  const variable = variableOf(pid, "NODE_OPTIONS") ?? fromEnvFiles(pid, args);
  const options = { host: "127.0.0.1", opensAtStart: false, publishesId: true };
  for (const [name, value] of [fromConfig(pid, args), wordsOf(variable), args].flatMap(optionsIn)) {
    if (/^--inspect(-brk(-node)?|-wait)?$/.test(name)) options.opensAtStart = true;
    if (name === "--inspect-publish-uid") options.publishesId = value.split(",").includes("http");
    else if (/^--(inspect(-brk(-node)?|-wait|-port)?|debug-port)$/.test(name)) {
      // It is PORT, HOST or HOST:PORT.
      options.host = value.replace(/(^|:)\d*$/, "") || options.host;
    }
  }
  return options;
}

/** The names and values of the options before the script. */
function optionsIn(args: readonly string[]): [name: string, value: string][] {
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
function wordsOf(variable: string): string[] {
  return (variable.match(/(?:"(?:\\.|[^"\\])*"|[^ "])+/gs) ?? []).map((word) =>
    word.replace(/"((?:\\.|[^"\\])*)"/gs, (_, text: string) => text.replace(/\\(.)/gs, "$1")),
  );
}

/** Node.js looks for the options that name files among the script's arguments too. */
function beforeDashes(args: readonly string[]): readonly string[] {
  return args.includes("--") ? args.slice(0, args.indexOf("--")) : args;
}

function fromEnvFiles(pid: number, args: readonly string[]): string {
  const values = beforeDashes(args).flatMap((arg, at) => {
    const match = /^--env-file(?:-if-exists)?(?:=(.*))?$/s.exec(arg);
    if (!match) return [];
    const text = textOf(pid, match[1] ?? args[at + 1] ?? "");
    return parseEnv(text).NODE_OPTIONS ?? [];
  });
  return values.at(-1) ?? "";
}

function fromConfig(pid: number, args: readonly string[]): string[] {
  return beforeDashes(args).flatMap((arg, at) => {
    const match = /^--experimental-(?:default-)?config-file(?:=(.*))?$/s.exec(arg);
    if (!match) return [];
    // Whether the next argument is the path depends on the version.
    const next = args[at + 1]?.endsWith(".json") ? args[at + 1] : "node.config.json";
    return attempt(() => {
      const { nodeOptions } = JSON.parse(textOf(pid, match[1] ?? next)) as { nodeOptions: object };
      return Object.entries(nodeOptions).map(([name, value]) => `--${name}=${String(value)}`);
    }, []);
  });
}

/** A file as the process would find it. If it has changed its folder, `PWD` may be the earlier one. */
function textOf(pid: number, path: string): string {
  const folders = isAbsolute(path) ? ["root"] : ["cwd", `root${variableOf(pid, "PWD") ?? ""}`];
  const file = folders
    .map((folder) => `/proc/${pid}/${folder}/${path}`)
    .find((each) => attempt(() => statSync(each).isFile(), false));
  return file === undefined ? "" : attempt(() => readFileSync(file, "utf8"), "");
}
