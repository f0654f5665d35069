// Counts in Node.js, by JavaScript function.
import { existsSync, readFileSync } from "node:fs";
import { readdir } from "node:fs/promises";
import { join } from "node:path";
import type { FrameInit } from "@profpipe/core";
import type { Part } from "@profpipe/importer-callgrind";
import { CALLERS, hoistCollections } from "./collections.js";
import type { CountedProcess } from "./count-files.js";
import { type Counted, flagNames, RETURNED_TO, shortName, triggerOf } from "./counted.js";
import { factsPath, type NodeFacts } from "./node-flags.js";
import { type Code, V8Log } from "./v8-log.js";

export const NODE_PRELOAD: string = "record-count.cjs";
const END_OF_STARTUP = "uv_uptime";
const FREES_CODE = "CompactCollector::CollectGarbage(";
const LOGS_LINE = "MessageBuilder::WriteToLogFile(";

/**
 * These keep each call from JavaScript into V8 apart by its caller, so that the caller is known and
 * not inferred. Valgrind drops an option whose pattern another has too, so each begins otherwise.
 */
export const NODE_VALGRIND_FLAGS: readonly string[] = [
  "--separate-callers2=*iltins_*",
  "--separate-callers1=v8::internal:*",
  ...["void", "bool", "int", "std"].map((start) => `--separate-callers1=${start}*v8::internal::*`),
  // A pattern that begins with a wildcard overrides those that do not.
  ...["*ap::CollectGarbage(*", "*rking::Step(*"].map(
    (name) => `--separate-callers${CALLERS}=${name}`,
  ),
  // Node.js 20 enters all its C++ through these, which would hide the caller.
  ...["*_BuiltinExit", "*tin_HandleApiCall*"].map((name) => `--fn-skip=${name}`),
  ...["*ltins_*", "*::internal::*"].map((name) => `--separate-recs1=${name}`),
  // What is called within a group counts for the function by which the group was entered.
  ...["Builtins_*", "v8::internal::*", "void v8::*", "bool v8::*"].map(
    (name) => `--fn-group1=${name}`,
  ),
  ...["*Heap::CollectGarbage(*", "*Marking::Step(*", "*nal::Compiler::*"].map(
    (name) => `--fn-group2=${name}`,
  ),
  "--fn-group3=*Logger::CodeCreateEvent(*",
  `--fn-group4=*${LOGS_LINE}*`,
  ...["*s_Call*", "*s_CEntry*", "*s_Interpreter*", "*Handler"].map((name) => `--fn-group5=${name}`),
  `--dump-before=${END_OF_STARTUP}`,
  // Only a full collection frees code, so within a part an address has one owner.
  `--fn-group6=*Mark${FREES_CODE}*`,
  `--dump-after=*${FREES_CODE}*`,
];

const COLLECTOR = /Heap::CollectGarbage\(|Marking::Step\(/;
const COLLECTS = /Heap::CollectGarbage\(|Marking::Step\(|Scaveng|MarkCompact|Sweeper::/;
const COMPILES = /internal::Compiler::|Logger::|LogFile::|ScriptCompiler::|wasm::.*Compil/;
const INTERPRETS = /^(Builtins_)?(\w+Handler|Interpreter\w+)$/;

function factsOf(folder: string, pid: number): NodeFacts | undefined {
  const path = factsPath(folder, pid);
  return existsSync(path) ? (JSON.parse(readFileSync(path, "utf8")) as NodeFacts) : undefined;
}

/** A process that only restarted Node.js is no part of the program, nor is its child that watches for signals. */
export function withoutRestarters(
  processes: readonly CountedProcess[],
  folder: string,
): CountedProcess[] {
  const isRestarter = (pid: number): boolean => factsOf(folder, pid)?.isRestarted === true;
  const isWatcher = (log: string): boolean =>
    isRestarter(Number(/Parent PID: (\d+)/.exec(log)?.[1])) && !log.includes("--logfile=");
  return processes.filter(({ pid, log }) => !isRestarter(pid) && !isWatcher(log));
}

/** Undefined for another program. */
export async function countedNode(folder: string, pid: number): Promise<Counted | undefined> {
  const facts = factsOf(folder, pid);
  if (!facts) return undefined;
  const { version, flags } = facts;

  const log = new V8Log();
  const logs = (await readdir(folder)).filter((name) => name.endsWith(`-${pid}-v8.log`));
  for (const name of logs) await log.read(join(folder, name));
  let isStarting = true;
  let logged = 0;
  let seesCollections = false;

  /** Valgrind's count of the lines that V8 has logged says which code there was by a part's end. */
  function framesAt(address: number, entry: number): FrameInit[] {
    const all = log.code.at(address);
    const isInStep = logs.length === 1 && logged > 0;
    const made = isInStep ? all.filter(({ ordinal }) => ordinal <= logged) : all;
    const entered = made.filter(({ start }) => start === entry);
    const likely = entered.length > 0 ? entered : made;
    const owners = isInStep && seesCollections ? made.slice(-1) : likely;
    return eitherOf(owners, (code) => log.framesAt(code, address));
  }

  return {
    runtime: `Node.js ${version}`,
    flags: flagNames(flags),
    scripts: log.mappedScripts,
    describe(part) {
      const phase = isStarting ? "startup" : "work";
      isStarting &&= !triggerOf(part).endsWith(END_OF_STARTUP);
      logged += linesLoggedIn(part);
      seesCollections ||= triggerOf(part).includes(FREES_CODE);
      if (phase === "startup") return { phase };
      return {
        phase,
        places: hoistCollections(part.places, COLLECTOR, /^0x/),
        symbolize(entry, address) {
          const [outer] = framesAt(entry, entry);
          const frames = framesAt(address, entry);
          // Code may jump into other code, which Valgrind does not take for a call.
          if (outer && outer.func !== frames.at(0)?.func) frames.unshift(outer);
          const isReturn = !log.code.at(entry).some(({ start }) => start === entry);
          return isReturn && outer
            ? frames.with(0, { ...frames[0], address: RETURNED_TO })
            : frames;
        },
      };
    },
    roleOf(frame) {
      const { name, file, line } = frame.func;
      if (file.endsWith(NODE_PRELOAD)) return "startup";
      if (line > 0 || file.endsWith(".node")) return frame;
      if (COLLECTS.test(name)) return "gc";
      if (COMPILES.test(name)) return "compile";
      if (INTERPRETS.test(name)) return { builtin: "(interpreter)" };
      return {
        builtin: shortName(frame)
          .replace(/^Builtins_/, "")
          .replace(/^(Call|CEntry).*/, "(call)"),
      };
    },
  };
}

function linesLoggedIn({ places }: Part): number {
  const logs = ({ name }: { name: string }): boolean => name.split("'")[0].includes(LOGS_LINE);
  const calls = places.filter(({ routine, callee }) => callee && logs(callee) && !logs(routine));
  return calls.reduce((sum, place) => sum + place.calls, 0);
}

/** Where it is not known which of several functions had an address, the frame names them all. */
function eitherOf(owners: readonly Code[], framesOf: (code: Code) => FrameInit[]): FrameInit[] {
  const all = owners.map(framesOf);
  const funcs = all.map(([{ func }]) => func);
  // Each thread logs the built-ins that they share.
  if (new Set(funcs.map((func) => JSON.stringify(func))).size <= 1) return all.at(-1) ?? [];
  const names = new Set(funcs.map(({ name }) => name || "(anonymous)"));
  return [{ func: { ...funcs[0], line: funcs[0].line ?? 1, name: [...names].join(" or ") } }];
}
