// Which programs a command will start, as far as its text and its shell scripts show.
import { basename, resolve } from "node:path";
import { jsonOf, textOf, valuesOf } from "./node-args.js";

export interface Command {
  readonly words: readonly string[];
  /** It stands in a script file, which may never come to it. */
  readonly isInScript: boolean;
}

const SHELL = /^(ba|da|a|k|z)?sh$/;
/** A comment, a separator of commands, or a word with its quotes. */
const TOKEN = /#.*|[;&|()`\n]|(?:[^\s;&|()`"'\\]|\\[^]|"(?:[^"\\]|\\[^])*"|'[^']*')+/g;
/** What may stand before a program's name. */
const PREFIX = /^(\w+=|-|[\d.]+[smh]?$|([{!]|do|else|env|exec|if|nice|nohup|then|time|timeout)$)/;

/** A word that is Node.js, or a variable that may be. */
export function isNode(word: string): boolean {
  return (
    /^(node(js)?([-\d][\w.-]*)?(\.exe)?$|\$)/.test(basename(word)) || word === process.execPath
  );
}

/** The program's name and its arguments, without `env`, assignments and the like. */
export function withoutPrefix(words: readonly string[]): readonly string[] {
  const at = words.findIndex((word) => !PREFIX.test(word) && !word.endsWith("/env"));
  return at < 0 ? [] : words.slice(at);
}

export function commandsOf(first: readonly string[], cwd: string): Command[] {
  const commands: Command[] = [{ words: first, isInScript: false }];
  const seen = new Set<string>();
  for (const { words, isInScript } of commands) {
    const add = (text: string, isFile: boolean): void => {
      if (seen.has(text)) return;
      seen.add(text);
      for (const words of split(text)) commands.push({ words, isInScript: isInScript || isFile });
    };
    const [program = "", ...args] = withoutPrefix(words);
    if (SHELL.test(basename(program))) {
      const at = args.findIndex((arg) => /^-[a-z]*c$/.test(arg));
      const operand = args.slice(at + 1).find((arg) => !arg.startsWith("-")) ?? "";
      add(at < 0 ? textOf(resolve(cwd, operand)) : operand, at < 0);
    } else if (isNode(program)) {
      for (const name of valuesOf(args, /^--run$/)) {
        const manifest: { scripts?: NodeJS.Dict<string> } = jsonOf(resolve(cwd, "package.json"));
        add(String(manifest.scripts?.[name] ?? ""), false);
      }
    } else if (program.includes("/")) {
      const text = textOf(resolve(cwd, program));
      const interpreter = /^#!(.*)/.exec(text)?.[1] ?? "";
      if (/\b(ba|da|a|k|z)?sh\b/.test(interpreter)) add(text, true);
      else add(interpreter, false);
    }
  }
  return commands;
}

function split(text: string): string[][] {
  const commands: string[][] = [[]];
  for (const token of text.replace(/\\\n/g, "").match(TOKEN) ?? []) {
    if (/^[#;&|()`\n]/.test(token)) commands.push([]);
    else commands[commands.length - 1].push(unquote(token));
  }
  return commands;
}

function unquote(word: string): string {
  return word.replace(/\\([^])|"((?:[^"\\]|\\[^])*)"|'([^']*)'/g, (_, ...parts: string[]) =>
    parts[1] ? parts[1].replace(/\\(["\\])/g, "$1") : (parts[0] ?? parts[2] ?? ""),
  );
}
