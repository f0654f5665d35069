// What counts depend on, beside the program.
import { execFile } from "node:child_process";
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { cpus } from "node:os";
import { basename } from "node:path";
import { promisify } from "node:util";
import type { Environment } from "@profpipe/core/internal";
import type { Ending } from "../options.js";
import { type Counted, flagNames } from "./counted.js";
import { pathOf } from "./program-path.js";

export async function environmentOf(
  processes: readonly Counted[],
  commands: ReadonlySet<string>,
  valgrind: string,
  ending: Ending,
): Promise<Environment> {
  const all: Pick<Counted, "runtime" | "flags">[] = [...processes];
  for (const command of commands) all.push(await runtimeOf(command.split(/ +/)));
  const distinct = (words: string[]): string[] => [...new Set(words)].sort();
  const { header } = process.report.getReport() as { header: { glibcVersionRuntime?: string } };
  const environment = {
    processor: cpus().at(0)?.model.trim() ?? process.arch,
    runtime: distinct(all.flatMap(({ runtime }) => runtime ?? [])).join(", "),
    flags: distinct(all.flatMap(({ flags = [] }) => flags)).join(" "),
    "glibc version": header.glibcVersionRuntime,
    "Valgrind version": valgrind,
    // A run that fails early has done less, and is no faster.
    "exit status": `${ending}`,
  };
  return Object.fromEntries(
    Object.entries(environment).filter(([, value]) => value),
  ) as Environment;
}

/** Only Node.js says from within what it is. */
async function runtimeOf([program, ...args]: readonly string[]): Promise<
  Pick<Counted, "runtime" | "flags">
> {
  const name = basename(program);
  const script = args.findIndex((arg) => arg === "--" || /\.(jl|luau?|hl)$/.test(arg));
  const flags = flagNames(script < 0 ? args : args.slice(0, script));
  if (name === "luau") return { runtime: `Luau build ${hashOf(program)}`, flags };
  if (!/^(julia(-?\d.*)?|hl)$/.test(name)) return {};
  const channel = args.slice(0, 1).filter((arg) => arg.startsWith("+"));
  const { stdout } = await promisify(execFile)(program, [...channel, "--version"]).catch(() => ({
    stdout: "",
  }));
  return {
    runtime: `${name === "hl" ? "HashLink" : "Julia"} ${/\d\S*/.exec(stdout)?.[0] ?? "of no known version"}`,
    flags,
  };
}

/** Luau has no flag for its version. */
function hashOf(program: string): string {
  const path = pathOf(program);
  return path
    ? createHash("sha256").update(readFileSync(path)).digest("hex").slice(0, 12)
    : "unknown";
}
